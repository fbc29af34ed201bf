//! Decimal digits, with no sign and no padding.

use super::buffer::Text;
use super::hex::lanes;

/// The number of digits in `i64::MAX`. No number of this length overflows a `u64`.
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
    let (head, eights) = digits.as_rchunks();
    let head = head.iter().try_fold(0, |value, digit| {
        digit.is_ascii_digit().then(|| value * 10 + u64::from(digit - b'0'))
    })?;
    eights.iter().try_fold(head, |value, &eight| Some(value * 100_000_000 + decode_eight(eight)?))
}

/// Decodes eight digits at once, one in each byte of a `u64`. Each step combines neighbouring
/// numbers: eight of one digit become four of two digits, then two of four, then the result.
#[inline]
fn decode_eight(digits: [u8; 8]) -> Option<u64> {
    let ones = u64::from_be_bytes(digits) ^ lanes(b'0');
    // A byte was a digit if it is now 0 to 9, that is, if it stays below 16 when 6 is added.
    if (ones | ones.wrapping_add(lanes(6))) & lanes(0xf0) != 0 {
        return None;
    }
    let twos = ((ones >> 8) * 10 + ones) & 0x00ff_00ff_00ff_00ff;
    let fours = ((twos >> 16) * 100 + twos) & 0x0000_ffff_0000_ffff;
    Some((fours >> 32) * 10_000 + (fours & 0xffff))
}
