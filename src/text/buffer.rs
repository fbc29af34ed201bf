//! The text of an ID, on the stack.

use core::fmt;
use core::ops::Deref;

use crate::os::Ascii;

/// The text of an ID, stored inline so that making it allocates nothing.
///
/// [`Snowflake::encode`](crate::Snowflake::encode), [`ObjectId::to_hex`](crate::ObjectId::to_hex)
/// and each typed ID's [`to_text`](crate::Id::to_text) return a `Text`. It is `Copy`, and
/// dereferences to `str`, so you can use it wherever a `&str` is expected. Call `to_string` if you
/// need a `String`. `CAPACITY` is its room in bytes, which is larger where an ID can have a prefix.
///
/// ```
/// let text = coreflake::ObjectId::from_bytes([0xab; 12]).to_hex();
/// assert_eq!(text.as_str(), "abababababababababababab");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text<const CAPACITY: usize = 24>(pub(crate) Ascii<CAPACITY>);

impl<const CAPACITY: usize> Text<CAPACITY> {
    /// Returns the text as a string slice.
    #[inline]
    pub const fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl<const CAPACITY: usize> Deref for Text<CAPACITY> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl<const CAPACITY: usize> AsRef<str> for Text<CAPACITY> {
    #[inline]
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

impl<const CAPACITY: usize> fmt::Display for Text<CAPACITY> {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl<const CAPACITY: usize> fmt::Debug for Text<CAPACITY> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}
