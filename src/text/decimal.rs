//! Decimal digits, with no sign and no padding.

use super::buffer::Text;

/// The digits of `i64::MAX`. No number of this length overflows a `u64`.
const MAX_WIDTH: usize = 19;

#[inline]
pub(super) fn encode(value: u64) -> Text {
    Text::from_ascii(itoa::Buffer::new().format(value).as_bytes())
}

#[inline]
pub(super) fn decode(digits: &[u8]) -> Option<u64> {
    if matches!(digits, [] | [b'0', _, ..]) || digits.len() > MAX_WIDTH {
        return None;
    }
    digits.iter().try_fold(0, |value, digit| {
        digit.is_ascii_digit().then(|| value * 10 + u64::from(digit - b'0'))
    })
}
