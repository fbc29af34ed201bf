//! Hex encoding and decoding of eight digits at a time. Each byte of a `u64` holds one digit and is
//! called a lane, as in SIMD code.

/// A `u64` with `byte` in each of its eight lanes.
#[inline]
pub(super) const fn lanes(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// Eight lower-case digits.
#[inline]
pub(crate) const fn encode(value: u32) -> [u8; 8] {
    let halves = (value as u64 | (value as u64) << 16) & 0x0000_ffff_0000_ffff;
    let bytes = (halves | halves << 8) & 0x00ff_00ff_00ff_00ff;
    let nibbles = (bytes | bytes << 4) & lanes(0x0f);
    let is_letter = (nibbles + lanes(6)) >> 4 & lanes(1);
    (nibbles + lanes(b'0') + is_letter * (b'a' - b'0' - 10) as u64).to_be_bytes()
}

/// The value of eight digits in either case.
#[inline]
pub(crate) const fn decode(digits: [u8; 8]) -> Option<u32> {
    let text = u64::from_be_bytes(digits);
    let valid = within(text, b'0', b'9') | within(text | lanes(0x20), b'a', b'f');
    if valid & !text & lanes(0x80) != lanes(0x80) {
        return None;
    }
    // Only letters have bit 6 set. The low four bits of `a` or `A` are 1, so adding 9 gives 10.
    let nibbles = (text & lanes(0x0f)) + (text >> 6 & lanes(1)) * 9;
    let bytes = (nibbles | nibbles >> 4) & 0x00ff_00ff_00ff_00ff;
    let halves = (bytes | bytes >> 8) & 0x0000_ffff_0000_ffff;
    Some((halves | halves >> 16) as u32)
}

/// Sets the top bit of each lane whose byte is in `low..=high`. The result is valid only if every
/// byte is ASCII, because a larger one can carry into the next lane.
#[inline]
const fn within(text: u64, low: u8, high: u8) -> u64 {
    text.wrapping_add(lanes(0x80 - low)) & !text.wrapping_add(lanes(0x7f - high))
}
