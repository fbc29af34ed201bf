//! Crockford's base32, at TSID's width: one digit of four bits, then twelve of five.

pub(super) const WIDTH: usize = 13;
const DIGITS: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/// The two digits of every ten bits, which halves the look-ups.
static PAIRS: [[u8; 2]; 1024] = {
    let mut pairs = [[0; 2]; 1024];
    let mut bits = 0;
    while bits < pairs.len() {
        pairs[bits] = [DIGITS[bits >> 5], DIGITS[bits & 31]];
        bits += 1;
    }
    pairs
};

/// Stands for a byte that is no digit. It lies above the 20 bits of a group.
const INVALID: u32 = 1 << 31;

/// The value of each byte at each place in a group of four digits, already shifted there.
static VALUES: [[u32; 256]; 4] = [values(15), values(10), values(5), values(0)];

const fn values(shift: u32) -> [u32; 256] {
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

/// As Crockford asks, case is ignored, and the letters that look like 0 and 1 are read as such.
pub(super) const fn value_of(byte: u8) -> Option<u32> {
    let digit = match byte.to_ascii_uppercase() {
        b'O' => b'0',
        b'I' | b'L' => b'1',
        other => other,
    };
    let mut value = 0;
    while value < DIGITS.len() {
        if DIGITS[value] == digit {
            return Some(value as u32);
        }
        value += 1;
    }
    None
}

#[inline]
pub(super) fn encode(value: u64) -> [u8; WIDTH] {
    let mut digits = [DIGITS[value as usize & 31]; WIDTH];
    for (pair, shift) in digits.as_chunks_mut().0.iter_mut().zip([55, 45, 35, 25, 15, 5]) {
        *pair = PAIRS[(value >> shift) as usize & 1023];
    }
    digits
}

#[inline]
pub(super) fn decode(digits: &[u8; WIDTH]) -> Option<u64> {
    let at = |place: usize, index: usize| VALUES[place][usize::from(digits[index])];
    let group = |start| at(0, start) | at(1, start + 1) | at(2, start + 2) | at(3, start + 3);
    let groups = [at(3, 0), group(1), group(5), group(9)];
    let [top, high, middle, low] = groups.map(u64::from);
    let is_valid = top < 16 && high | middle | low < INVALID.into();
    is_valid.then_some(top << 60 | high << 40 | middle << 20 | low)
}
