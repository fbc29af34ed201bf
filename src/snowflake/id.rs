//! The ID itself, and its text, bare or behind a prefix.

use core::fmt;
use core::str::FromStr;

use crate::error::{Error, ErrorKind};
use crate::text::{Format, Prefix, Text, prefixed};

/// A 63-bit ID that sorts by the time at which it was made.
///
/// A [`Generator`](crate::Generator) makes them. The sign bit is always 0, so an ID fits a `u64`,
/// an `i64` and a database's `BIGINT` alike. It prints and parses in decimal, and
/// [`encode`](Self::encode) gives the other [text forms](crate::manual::formats#text).
///
/// The value is only a number. [`Layout::decode`](crate::Layout::decode) reads its
/// [time, node and sequence](crate::manual::formats#the-bits). For IDs that cannot be mixed up with each other, such as a user's
/// and an order's, see [`typed_id!`](crate::typed_id!).
///
/// ```
/// use coreflake::Snowflake;
///
/// const FIRST: Snowflake = Snowflake::from_u64(1741610183685046272).unwrap();
/// assert_eq!(i64::from(FIRST), 1741610183685046272);
/// assert!(Snowflake::try_from(-1_i64).is_err());
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "diesel-2",
    derive(diesel::expression::AsExpression, diesel::deserialize::FromSqlRow)
)]
#[cfg_attr(feature = "diesel-2", diesel(sql_type = diesel::sql_types::BigInt))]
#[cfg_attr(feature = "diesel-2", diesel(sql_type = diesel::sql_types::Unsigned<diesel::sql_types::BigInt>))]
#[repr(transparent)]
pub struct Snowflake(u64);

impl Snowflake {
    /// The least ID, 0. No generator issues it.
    pub const MIN: Self = Self(0);
    /// The greatest ID, `i64::MAX`.
    pub const MAX: Self = Self(i64::MAX as u64);

    /// The ID with this number, or `None` if the sign bit is set.
    #[inline]
    pub const fn from_u64(value: u64) -> Option<Self> {
        if value <= Self::MAX.0 { Some(Self(value)) } else { None }
    }

    /// The ID with this number, or `None` if it is negative.
    #[inline]
    pub const fn from_i64(value: i64) -> Option<Self> {
        Self::from_u64(value as u64)
    }

    /// The ID as an unsigned number.
    #[inline]
    pub const fn to_u64(self) -> u64 {
        self.0
    }

    /// The ID as a signed number, as a `BIGINT` column holds it. It is never negative.
    #[inline]
    pub const fn to_i64(self) -> i64 {
        self.0 as i64
    }

    /// The ID as eight big-endian bytes. They sort as the IDs do, so they suit the keys of an ordered
    /// store such as RocksDB.
    ///
    /// ```
    /// use coreflake::Snowflake;
    ///
    /// let id: Snowflake = "1741610183685074945".parse()?;
    /// assert_eq!(id.to_be_bytes(), [0x18, 0x2b, 0x71, 0x3c, 0x0f, 0xc0, 0x70, 0x01]);
    /// assert_eq!(Snowflake::from_be_bytes(id.to_be_bytes()), Some(id));
    /// # Ok::<(), coreflake::Error>(())
    /// ```
    #[inline]
    pub const fn to_be_bytes(self) -> [u8; 8] {
        self.0.to_be_bytes()
    }

    /// The inverse of [`to_be_bytes`](Self::to_be_bytes). It is `None` if the sign bit is set.
    #[inline]
    pub const fn from_be_bytes(bytes: [u8; 8]) -> Option<Self> {
        Self::from_u64(u64::from_be_bytes(bytes))
    }

    #[inline]
    pub(crate) const fn as_u64(&self) -> &u64 {
        &self.0
    }

    /// Wraps a number that was put together from the fields of a layout, and so has no sign bit.
    #[inline]
    pub(crate) const fn from_fields(bits: u64) -> Self {
        debug_assert!(bits <= Self::MAX.0);
        Self(bits)
    }
}

#[cold]
fn out_of_range(value: impl fmt::Display) -> Error {
    let max = Snowflake::MAX;
    Error::new(
        ErrorKind::InvalidId,
        format_args!("ID {value} is out of range: a Snowflake is 0 to {max}"),
    )
}

impl TryFrom<u64> for Snowflake {
    type Error = Error;

    #[inline]
    fn try_from(value: u64) -> Result<Self, Error> {
        Self::from_u64(value).ok_or_else(|| out_of_range(value))
    }
}

impl TryFrom<i64> for Snowflake {
    type Error = Error;

    #[inline]
    fn try_from(value: i64) -> Result<Self, Error> {
        Self::from_i64(value).ok_or_else(|| out_of_range(value))
    }
}

impl From<Snowflake> for u64 {
    #[inline]
    fn from(id: Snowflake) -> Self {
        id.to_u64()
    }
}

impl From<Snowflake> for i64 {
    #[inline]
    fn from(id: Snowflake) -> Self {
        id.to_i64()
    }
}

impl fmt::Display for Snowflake {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad_integral(true, "", &self.encode(Format::Decimal))
    }
}

/// As for a `u64`, so without leading zeroes. `{:016x}` gives the text of [`Format::Hex`].
impl fmt::LowerHex for Snowflake {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::LowerHex::fmt(&self.0, f)
    }
}

/// As for a `u64`, so without leading zeroes.
impl fmt::UpperHex for Snowflake {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::UpperHex::fmt(&self.0, f)
    }
}

impl fmt::Debug for Snowflake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Snowflake({self})")
    }
}

impl Snowflake {
    /// The ID's text in `format`, on the stack.
    #[inline(always)]
    pub fn encode(self, format: Format) -> Text {
        format.encode(self.to_u64())
    }

    /// Reads a text in `format`. [`str::parse`] does the same for decimal.
    ///
    /// ```
    /// use coreflake::{Format, Snowflake};
    ///
    /// assert_eq!(Snowflake::parse("7ZZZZZZZZZZZZ", Format::Base32)?, Snowflake::MAX);
    /// let error = Snowflake::parse("7ZZZZZZZZZZZU", Format::Base32).unwrap_err();
    /// assert_eq!(error.to_string(), "'U' at position 13 is not a base32 digit");
    /// # Ok::<(), coreflake::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `text` holds anything but the digits of an ID: nothing is trimmed or skipped.
    #[inline(always)]
    pub fn parse(text: &str, format: Format) -> Result<Self, Error> {
        Self::parse_from(text, 0, format)
    }

    /// Reads the digits that begin at the byte `start`, after any prefix.
    #[inline(always)]
    fn parse_from(text: &str, start: usize, format: Format) -> Result<Self, Error> {
        Self::from_digits(&text[start..], format).ok_or_else(|| format.explain(text, start))
    }

    #[inline(always)]
    fn from_digits(digits: &str, format: Format) -> Option<Self> {
        format.decode(digits.as_bytes()).and_then(Self::from_u64)
    }
}

impl FromStr for Snowflake {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text, Format::Decimal)
    }
}

impl Prefix {
    /// This prefix, an underscore and `id`. Printing it allocates nothing.
    #[inline]
    pub fn display(self, id: Snowflake, format: Format) -> impl fmt::Display + Copy {
        prefixed::join(&self.0, &id.encode(format).0)
    }

    /// Reads an ID that has this prefix.
    ///
    /// # Errors
    /// If the prefix is missing or is another one, or if the rest is not an ID in `format`.
    #[inline(always)]
    pub fn parse(self, text: &str, format: Format) -> Result<Snowflake, Error> {
        let digits = prefixed::digits_after(self.as_str(), text);
        let id = digits.and_then(|digits| Snowflake::from_digits(digits, format));
        id.ok_or_else(|| self.explain_snowflake(text, format))
    }

    #[cold]
    fn explain_snowflake(self, text: &str, format: Format) -> Error {
        match self.check(text) {
            Ok(start) => format.explain(text, start),
            Err(wrong_prefix) => wrong_prefix,
        }
    }

    /// Reads an ID whose prefix is not known beforehand. The last underscore divides the two.
    ///
    /// ```
    /// use coreflake::{Format, Prefix};
    ///
    /// let (prefix, id) = Prefix::split("LINE_ITEM_123", Format::Decimal)?;
    /// assert_eq!((prefix.as_str(), id.to_u64()), ("LINE_ITEM", 123));
    /// # Ok::<(), coreflake::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `text` has no valid prefix, or the rest is not an ID in `format`.
    #[inline]
    pub fn split(text: &str, format: Format) -> Result<(Self, Snowflake), Error> {
        let Some(prefix) = Self::of(text)? else {
            return Err(Error::fixed(ErrorKind::InvalidId, "the ID has no prefix and underscore"));
        };
        Ok((prefix, Snowflake::parse_from(text, prefix.as_str().len() + 1, format)?))
    }
}
