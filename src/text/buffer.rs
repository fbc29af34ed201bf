//! The text of an ID, on the stack.

use core::fmt;
use core::ops::Deref;

use crate::os;

/// The text of an ID, stored inline so that making it allocates nothing.
///
/// [`Snowflake::encode`](crate::Snowflake::encode) and
/// [`ObjectId::to_hex`](crate::ObjectId::to_hex) return a `Text`. It is `Copy`, holds up to 24
/// ASCII characters, and dereferences to `str`, so you can use it wherever a `&str` is expected.
/// Call `to_string` if you need a `String`.
///
/// ```
/// let text = coreflake::ObjectId::from_bytes([0xab; 12]).to_hex();
/// assert_eq!(text.as_str(), "abababababababababababab");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text {
    /// The unused bytes are zero, so the derived `Ord` compares as the strings do.
    ascii: [u8; Self::CAPACITY],
    len: u8,
}

impl Text {
    /// The length of the longest text, an ObjectId's 24 hex digits.
    pub(crate) const CAPACITY: usize = 24;

    #[inline]
    pub(crate) const fn from_ascii(text: &[u8]) -> Self {
        let mut ascii = [0; Self::CAPACITY];
        ascii.split_at_mut(text.len()).0.copy_from_slice(text);
        Self { ascii, len: text.len() as u8 }
    }

    /// Builds the text from words of eight ASCII bytes each, the first byte in the lowest bits.
    ///
    /// This is faster than `from_ascii`, for two reasons. `as_str` reads whole words, and a CPU
    /// stalls when it reads a word that was just written in smaller pieces. And masking off each
    /// byte's top bit proves that the text is ASCII, so the compiler removes that check from
    /// `as_str`.
    #[inline]
    pub(crate) fn from_words(words: [u64; 3], len: usize) -> Self {
        let mut ascii = [0; Self::CAPACITY];
        for (bytes, word) in ascii.as_chunks_mut().0.iter_mut().zip(words) {
            *bytes = (word & 0x7f7f_7f7f_7f7f_7f7f).to_le_bytes();
        }
        Self { ascii, len: len as u8 }
    }

    /// Returns the text as a string slice.
    #[inline]
    pub fn as_str(&self) -> &str {
        os::ascii_prefix(&self.ascii, self.len.into())
    }
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<str> for Text {
    #[inline]
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}
