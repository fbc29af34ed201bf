//! The value type of a public ID.

use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::str::FromStr;

use super::block::Hideable;
use super::hidden::Hidden;
use crate::error::Error;

/// The public form of the ID type `I`, such as `ORDER_177jdxn896asc75fn5cgj9nja60`.
///
/// It prints, parses and works in serde and in schemas without a key. Parsing checks only the
/// prefix and the digits; [`Keys::reveal`](super::Keys::reveal) checks that the ID is real.
///
/// Once keys have been rotated, one row has a public ID for each key, and they are not equal. So
/// compare and store the revealed IDs. For that reason this type is no database column:
///
/// ```compile_fail,E0277
/// fn store(id: impl Into<i64>) {}
/// let keys: coreflake::public_id::Keys = "1:000102030405060708090a0b0c0d0e0f".parse().unwrap();
/// store(keys.hide(coreflake::Snowflake::MAX));
/// ```
///
/// ```
/// fn store(id: impl Into<i64>) {}
/// let keys: coreflake::public_id::Keys = "1:000102030405060708090a0b0c0d0e0f".parse().unwrap();
/// store(keys.reveal(keys.hide(coreflake::Snowflake::MAX)).unwrap());
/// ```
pub struct Public<I>(pub(super) Hidden, PhantomData<fn() -> I>);

impl<I: Hideable> Public<I> {
    #[inline]
    pub(super) fn new(hidden: Hidden) -> Self {
        Self(hidden, PhantomData)
    }

    /// The number of the key that made this ID. It tells you whether an old key is still in use.
    pub fn key_number(self) -> u8 {
        self.0.key_number
    }

    #[inline]
    pub(crate) fn with_str<R>(self, read: impl FnOnce(&str) -> R) -> R {
        self.0.with_str(I::PREFIX, read)
    }
}

impl<I: Hideable> FromStr for Public<I> {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self, Error> {
        let start = I::PREFIX.map_or(Ok(0), |prefix| prefix.skip(text))?;
        Hidden::parse(text, start).map(Self::new)
    }
}

impl<I: Hideable> fmt::Display for Public<I> {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with_str(|text| f.pad(text))
    }
}

impl<I: Hideable> fmt::Debug for Public<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<I> Clone for Public<I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I> Copy for Public<I> {}

impl<I> PartialEq for Public<I> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<I> Eq for Public<I> {}

impl<I> Hash for Public<I> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}
