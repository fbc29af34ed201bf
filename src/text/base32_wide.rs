//! 128 bits as 26 digits of Crockford's base32, which is the text of ULIDs, TypeIDs and public IDs.
//!
//! The first digit holds three bits, so it is at most `7`. Unlike the base32 of Snowflakes, these
//! formats do not read `I`, `L` and `O` as digits.

use alloc::format;
use alloc::string::String;

use super::base32::DIGITS;

pub(crate) const WIDTH: usize = 26;

/// The case of the letters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Case {
    /// A TypeID is written and read in lower case only.
    Lower,
    /// A ULID is written in upper case, and read in either.
    Upper,
}

/// The value of each byte that is a digit in lower case.
static VALUES: [Option<u8>; 256] = {
    let mut values = [None; 256];
    let mut value = 0;
    while value < DIGITS.len() {
        values[DIGITS[value].to_ascii_lowercase() as usize] = Some(value as u8);
        value += 1;
    }
    values
};

#[inline]
pub(crate) fn value_of(byte: u8, case: Case) -> Option<u8> {
    VALUES[usize::from(if case == Case::Upper { byte.to_ascii_lowercase() } else { byte })]
}

/// The digit for the low five bits of `value`.
#[inline]
pub(crate) fn lower_digit(value: u8) -> u8 {
    DIGITS[usize::from(value & 31)].to_ascii_lowercase()
}

#[inline]
pub(crate) fn encode(value: u128, case: Case) -> [u8; WIDTH] {
    // This bit is set in lower-case letters, and already in all the decimal digits.
    let case_bit = if case == Case::Lower { 0x20 } else { 0 };
    core::array::from_fn(|place| {
        DIGITS[(value >> (5 * (WIDTH - 1 - place))) as usize & 31] | case_bit
    })
}

/// After a failure, [`explain`] finds the cause.
#[inline]
pub(crate) fn decode(digits: &str, case: Case) -> Option<u128> {
    let digits: &[u8; WIDTH] = digits.as_bytes().try_into().ok()?;
    let value = |sum: u128, &digit| Some(sum << 5 | u128::from(value_of(digit, case)?));
    digits.iter().try_fold(0, value).filter(|_| digits[0] <= b'7')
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
