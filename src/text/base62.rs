//! Base62 in 11 digits.

use crate::os::Ascii;

pub(super) const WIDTH: usize = 11;
/// They are in ASCII order, so that texts sort as their numbers do.
const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const FOUR_DIGITS: u64 = 62_u64.pow(4);

/// The table entry for a byte that is not a digit. No digit has this bit.
const INVALID: u8 = 0x80;

/// The value of each byte as a digit.
static VALUES: [u8; 256] = {
    let mut values = [INVALID; 256];
    let mut value = 0;
    while value < DIGITS.len() {
        values[DIGITS[value] as usize] = value as u8;
        value += 1;
    }
    values
};

/// The number is split into groups first, so that each division need not wait for the last.
#[inline]
pub(super) fn encode(value: u64) -> Ascii<24> {
    let digit = |value: u32| u64::from(DIGITS[value as usize]);
    let two = |value: u32| digit(value / 62) | digit(value % 62) << 8;
    let four = |unit: u64| {
        let group = (value / unit % FOUR_DIGITS) as u32;
        two(group / (62 * 62)) | two(group % (62 * 62)) << 16
    };
    // Three groups hold twelve digits, of which the first is always a zero.
    let head = four(FOUR_DIGITS.pow(2)) >> 8 | four(FOUR_DIGITS) << 24;
    let last = four(1);
    Ascii::from_words([head | last << 56, last >> 8], WIDTH)
}

/// Returns `None` if a byte is not a digit, or if the number overflows.
#[inline]
pub(super) fn decode(digits: &[u8; WIDTH]) -> Option<u64> {
    let value_of = |digit: &u8| VALUES[usize::from(*digit)];
    let group = |digits: &[u8]| digits.iter().fold(0, |sum, it| sum * 62 + u64::from(value_of(it)));
    if digits.iter().fold(0, |all, digit| all | value_of(digit)) & INVALID != 0 {
        return None;
    }
    let high = group(&digits[..3]) * FOUR_DIGITS + group(&digits[3..7]);
    high.checked_mul(FOUR_DIGITS)?.checked_add(group(&digits[7..]))
}
