//! Crockford's base32 in 13 digits, as the TSID libraries write it. The first digit holds four
//! bits, and each of the other twelve holds five.

use crate::os::Ascii;

pub(super) const WIDTH: usize = 13;
pub(super) const DIGITS: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/// The two digits for each 10-bit value. Encoding two digits at a time halves the table lookups.
pub(super) static PAIRS: [u16; 1024] = {
    let mut pairs = [0; 1024];
    let mut bits = 0;
    while bits < pairs.len() {
        pairs[bits] = u16::from_le_bytes([DIGITS[bits >> 5], DIGITS[bits & 31]]);
        bits += 1;
    }
    pairs
};

/// The table entry for a byte that is not a digit. All its bits are set, so after any left shift it
/// still sets the top bit of the result, which `decode` checks.
const INVALID: u64 = u64::MAX;

/// `VALUES[place][byte]` is the value of the digit `byte`, already shifted to its `place` in a
/// group of four digits.
static VALUES: [[u64; 256]; 4] = [values(15), values(10), values(5), values(0)];

const fn values(shift: u32) -> [u64; 256] {
    let mut values = [INVALID; 256];
    let mut byte = 0;
    while byte < values.len() {
        if let Some(value) = value_of(byte as u8) {
            values[byte] = value << shift;
        }
        byte += 1;
    }
    values
}

/// The value of one digit. As Crockford's specification requires, case is ignored, `O` is read as
/// 0, and `I` and `L` as 1.
pub(super) const fn value_of(byte: u8) -> Option<u64> {
    let digit = match byte.to_ascii_uppercase() {
        b'O' => b'0',
        b'I' | b'L' => b'1',
        other => other,
    };
    let mut value = 0;
    while value < DIGITS.len() {
        if DIGITS[value] == digit {
            return Some(value as u64);
        }
        value += 1;
    }
    None
}

#[inline]
pub(super) fn encode(value: u64) -> Ascii<24> {
    let pair = |shift: u32| u64::from(PAIRS[(value >> shift) as usize & 1023]);
    let last = u64::from(DIGITS[value as usize & 31]);
    let head = pair(55) | pair(45) << 16 | pair(35) << 32 | pair(25) << 48;
    let tail = pair(15) | pair(5) << 16 | last << 32;
    Ascii::from_words([head, tail], WIDTH)
}

/// Returns `None` if a byte is not a digit, or if the number is above `i64::MAX`.
#[inline]
pub(super) fn decode(digits: &[u8; WIDTH]) -> Option<u64> {
    let [first, rest @ ..] = digits;
    let [high, middle, low] = rest.as_chunks().0 else { return None };
    let top = VALUES[3][usize::from(*first)];
    let value =
        top << 60 | decode_group(high) << 40 | decode_group(middle) << 20 | decode_group(low);
    (top < 8 && value >> 63 == 0).then_some(value)
}

#[inline]
fn decode_group(digits: &[u8; 4]) -> u64 {
    // Memory loads are the bottleneck, so load all four digits at once and split them by shifting.
    let word = u32::from_le_bytes(*digits);
    let at = |place: usize| VALUES[place][(word >> (8 * place)) as usize & 0xff];
    at(0) | at(1) | at(2) | at(3)
}
