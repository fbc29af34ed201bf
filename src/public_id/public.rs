//! A public ID and its text: a prefix if there is one, the key's number, and the encrypted block.

use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::str::FromStr;

use super::block::{Block, Hideable};
use crate::error::{Error, ErrorKind};
use crate::os::Ascii;
use crate::text::base32_wide::{self, Case};
use crate::text::{Prefix, Text, prefixed};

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

    /// The text that `Display` prints, on the stack. This is the fastest way to a `&str`.
    #[inline]
    pub fn to_text(self) -> Text<96> {
        self.0.to_text(I::PREFIX)
    }
}

impl<I: Hideable> FromStr for Public<I> {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self, Error> {
        Hidden::parse(text, I::PREFIX).map(Self::new)
    }
}

impl<I: Hideable> fmt::Display for Public<I> {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_text())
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

/// A key's number is one base32 digit.
pub(super) const KEY_NUMBERS: usize = 32;

/// A public ID without its type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Hidden {
    /// It is below `KEY_NUMBERS`.
    pub(super) key_number: u8,
    pub(super) block: Block,
}

impl Hidden {
    #[inline(always)]
    pub(super) fn to_text(self, prefix: Option<Prefix>) -> Text<96> {
        let prefix = prefix.map_or(Ascii::EMPTY, |prefix| prefix.0);
        let mut digits = Ascii::<33>::from_bytes(&[base32_wide::lower_digit(self.key_number)]);
        digits.push(&base32_wide::encode(u128::from_be_bytes(self.block), Case::Lower));
        prefixed::join(&prefix, &digits)
    }

    /// Reads a text that must have this prefix, or none.
    #[inline(always)]
    pub(super) fn parse(text: &str, prefix: Option<Prefix>) -> Result<Self, Error> {
        let digits = prefixed::digits_after(prefix.as_ref().map_or("", Prefix::as_str), text);
        digits.and_then(Self::from_digits).ok_or_else(|| explain(text, prefix))
    }

    #[inline(always)]
    fn from_digits(digits: &str) -> Option<Self> {
        let (key, block) = digits.split_at_checked(1)?;
        Some(Self {
            key_number: base32_wide::value_of(key.as_bytes()[0], Case::Lower)?,
            block: base32_wide::decode(block, Case::Lower)?.to_be_bytes(),
        })
    }
}

#[cold]
fn explain(text: &str, prefix: Option<Prefix>) -> Error {
    prefix.and_then(|prefix| prefix.check(text).err()).unwrap_or(Error::fixed(
        ErrorKind::InvalidId,
        "this is not a public ID: it must end in 27 lower-case base32 digits, and the second of those must be 0 to 7",
    ))
}
