//! The text of an ID, on the stack.

use core::fmt;
use core::ops::Deref;

use crate::os;

/// The text of an ID, made without allocating. It dereferences to `str`.
///
/// ```
/// let text = coreflake::ObjectId::from_bytes([0xab; 12]).to_hex();
/// assert_eq!(text.as_str(), "abababababababababababab");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text {
    /// Zeroes follow the text, so the derived order is that of the strings.
    ascii: [u8; Self::CAPACITY],
    len: u8,
}

impl Text {
    /// An ObjectId's hex digits are the longest.
    pub(crate) const CAPACITY: usize = 24;

    #[inline]
    pub(crate) const fn from_ascii(text: &[u8]) -> Self {
        let mut ascii = [0; Self::CAPACITY];
        ascii.split_at_mut(text.len()).0.copy_from_slice(text);
        Self { ascii, len: text.len() as u8 }
    }

    /// From eight bytes a word, the first in the lowest bits.
    ///
    /// This is the faster way. Reading a word back just after narrower stores stalls the CPU, and
    /// the mask lets the compiler drop the check in `as_str`.
    #[inline]
    pub(crate) fn from_words(words: [u64; 3], len: usize) -> Self {
        let mut ascii = [0; Self::CAPACITY];
        for (bytes, word) in ascii.as_chunks_mut().0.iter_mut().zip(words) {
            *bytes = (word & 0x7f7f_7f7f_7f7f_7f7f).to_le_bytes();
        }
        Self { ascii, len: len as u8 }
    }

    /// The text.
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
