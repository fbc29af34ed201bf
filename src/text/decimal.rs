//! Decimal numbers, eight digits at a time. Each byte of a `u64` holds one digit.
//!
//! `itoa` and `Display` store their digits in small pieces, and copying those into a text takes
//! longer than making them.

use super::hex::lanes;
use crate::os::Ascii;

/// The number of digits in `i64::MAX`. No number of this length overflows a `u64`.
const MAX_WIDTH: usize = 19;
const EIGHT_DIGITS: u64 = 100_000_000;

/// The three digits of each number below 1,000, the first in the lowest byte. The table is a little
/// longer than that, so that ten bits can index it without a check.
static TRIPLES: [u32; 1024] = {
    let mut triples = [0; 1024];
    let mut value = 0;
    while value < 1000 {
        let digits = [(value / 100) as u8, (value / 10 % 10) as u8, (value % 10) as u8, 0];
        triples[value] = u32::from_le_bytes(digits) | u32::from_le_bytes(*b"000\0");
        value += 1;
    }
    triples
};

/// The digits of `value`, with no leading zero. It must have at most 19, as a Snowflake does.
#[inline(always)]
pub(super) fn encode(value: u64) -> Ascii<24> {
    let high = value / EIGHT_DIGITS;
    let top = value / EIGHT_DIGITS.pow(2);
    let last_eight = encode_eight(value - high * EIGHT_DIGITS);
    if top > 0 {
        let first_eight = triple(top) << 40 | lanes(b'0');
        trim_zeroes([first_eight, encode_eight(high - top * EIGHT_DIGITS), last_eight], 24)
    } else if high > 0 {
        trim_zeroes([encode_eight(high), last_eight, 0], 16)
    } else {
        trim_zeroes([last_eight, 0, 0], 8)
    }
}

/// Drops the leading zeroes of the first word, but never its last digit.
#[inline(always)]
fn trim_zeroes([first, second, third]: [u64; 3], len: usize) -> Ascii<24> {
    let zeroes = (first ^ lanes(b'0') | 1 << 56).trailing_zeros() / 8;
    let shifted =
        |word: u64, next: u64| ((u128::from(next) << 64 | u128::from(word)) >> (8 * zeroes)) as u64;
    let words = [shifted(first, second), shifted(second, third), shifted(third, 0)];
    Ascii::from_words(words, len - zeroes as usize)
}

/// The eight digits of a number below 10^8, the first in the lowest byte.
///
/// The number is divided by a million in fixed point, so the whole part is its first two digits.
/// Multiplying the fraction by 1,000 brings up the next three. The quotient is too high by less than
/// 10^8 in 2^54, which is under a millionth and so changes no digit.
#[inline(always)]
fn encode_eight(value: u64) -> u64 {
    const POINT: u32 = 54;
    const ONE: u64 = 1 << POINT;
    let first = value * ONE.div_ceil(1_000_000);
    let second = first % ONE * 1000;
    let third = second % ONE * 1000;
    triple(first >> POINT) >> 8 | triple(second >> POINT) << 16 | triple(third >> POINT) << 40
}

#[inline(always)]
fn triple(value: u64) -> u64 {
    TRIPLES[value as usize].into()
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
    eights.iter().try_fold(head, |value, &eight| Some(value * EIGHT_DIGITS + decode_eight(eight)?))
}

/// Each step combines neighbouring numbers: eight of one digit become four of two digits, then two
/// of four, then the result.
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
