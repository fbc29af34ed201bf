//! ASCII as a `str`, without the cost of checking for UTF-8.

/// The first `len` bytes; empty if the array is shorter or holds anything but ASCII.
#[inline]
pub(crate) fn ascii_prefix<const LEN: usize>(bytes: &[u8; LEN], len: usize) -> &str {
    const { assert!(LEN.is_multiple_of(8)) };
    let words = bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word));
    let is_ascii = words.fold(0, |all, word| all | word) & 0x8080_8080_8080_8080 == 0;
    match bytes.get(..len) {
        // SAFETY: every byte is ASCII, and so any prefix is valid UTF-8.
        Some(prefix) if is_ascii => unsafe { str::from_utf8_unchecked(prefix) },
        _ => "",
    }
}
