//! Snowflakes as text, bare or behind a prefix.

use core::fmt;
use core::str::FromStr;

use super::id::Snowflake;
use crate::error::{Error, ErrorKind};
use crate::text::{Format, Prefix, Prefixed, Text};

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
        match format.decode(&text.as_bytes()[start..]).and_then(Self::from_u64) {
            Some(id) => Ok(id),
            None => Err(format.explain(text, start)),
        }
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
        Prefixed { prefix: self, digits: id.encode(format) }
    }

    /// Reads an ID that has this prefix.
    ///
    /// # Errors
    /// If the prefix is missing or another, or the rest is not an ID in `format`.
    #[inline]
    pub fn parse(self, text: &str, format: Format) -> Result<Snowflake, Error> {
        Snowflake::parse_from(text, self.skip(text)?, format)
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
        Ok((prefix, Snowflake::parse_from(text, prefix.as_bytes().len() + 1, format)?))
    }
}
