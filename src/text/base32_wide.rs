//! 128 bits as 26 digits of Crockford's base32, which is the text of ULIDs, TypeIDs and public IDs.
//!
//! The first digit holds three bits, so it is at most `7`. Unlike the base32 of Snowflakes, these
//! formats do not read `I`, `L` and `O` as digits.

use alloc::format;
use alloc::string::String;

use super::base32::{DIGITS, PAIRS};
use crate::os::Ascii;

pub(crate) const WIDTH: usize = 26;

/// The case of the letters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Case {
    /// A TypeID is written and read in lower case only.
    Lower,
    /// A ULID is written in upper case, and read in either.
    Upper,
}

/// The table entry for a byte that is not a digit. Widened, it has every bit set.
const INVALID: i8 = -1;

/// The value of each byte as a digit, for each [`Case`].
static VALUES: [[i8; 256]; 2] = {
    let mut values = [[INVALID; 256]; 2];
    let mut value = 0;
    while value < DIGITS.len() {
        let lower = DIGITS[value].to_ascii_lowercase() as usize;
        let upper = DIGITS[value] as usize;
        values[Case::Lower as usize][lower] = value as i8;
        values[Case::Upper as usize][lower] = value as i8;
        values[Case::Upper as usize][upper] = value as i8;
        value += 1;
    }
    values
};

#[inline]
pub(crate) fn value_of(byte: u8, case: Case) -> Option<u8> {
    VALUES[case as usize][usize::from(byte)].try_into().ok()
}

/// The digit for the low five bits of `value`.
#[inline]
pub(crate) fn lower_digit(value: u8) -> u8 {
    DIGITS[usize::from(value & 31)].to_ascii_lowercase()
}

/// The digits are made two at a time, and stored eight at a time.
#[inline(always)]
pub(crate) fn encode(value: u128, case: Case) -> Ascii<32> {
    // This bit is set in lower-case letters, and already in all the decimal digits.
    let case_bits = if case == Case::Lower { 0x2020 } else { 0 };
    let pair = |shift: u32| u64::from(PAIRS[(value >> shift) as usize & 1023] | case_bits);
    let eight = |shift: u32| {
        pair(shift + 30) | pair(shift + 20) << 16 | pair(shift + 10) << 32 | pair(shift) << 48
    };
    Ascii::from_words([eight(90), eight(50), eight(10), pair(0)], WIDTH)
}

/// After a failure, [`explain`] finds the cause.
#[inline(always)]
pub(crate) fn decode(digits: &str, case: Case) -> Option<u128> {
    let digits: &[u8; WIDTH] = digits.as_bytes().try_into().ok()?;
    let group = |digits: &[u8]| {
        let value = |digit: u8| i64::from(VALUES[case as usize][usize::from(digit)]);
        digits.iter().fold(0, |sum, &digit| sum << 5 | value(digit))
    };
    // The groups do not wait for each other, and a byte that is not a digit makes its group negative.
    let top = group(&digits[..2]);
    let high = group(&digits[2..14]);
    let low = group(&digits[14..]);
    let is_valid = (top | high | low) >= 0 && top >> 8 == 0;
    is_valid.then_some((top as u128) << 120 | (high as u128) << 60 | low as u128)
}

/// Why `decode` refused `digits`, which have `start` characters before them.
#[cold]
pub(crate) fn explain(digits: &str, start: usize, case: Case) -> String {
    let is_digit =
        |found: char, case| u8::try_from(found).is_ok_and(|it| value_of(it, case).is_some());
    match digits.chars().zip(start + 1..).find(|&(found, _)| !is_digit(found, case)) {
        Some((found, position)) if is_digit(found, Case::Upper) => {
            format!("{found:?} at position {position} is not in lower case")
        }
        Some((found, position)) => {
            format!("{found:?} at position {position} is not a base32 digit")
        }
        None if digits.len() != WIDTH => format!("it has {} digits", digits.len()),
        None => {
            format!("its first digit is '{}', and any above 7 overflows 128 bits", &digits[..1])
        }
    }
}
