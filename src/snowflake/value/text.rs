//! Snowflakes as text, bare or behind a prefix.

use core::fmt;
use core::str::FromStr;

use super::id::Snowflake;
use crate::error::{Error, ErrorKind};
use crate::os;
use crate::text::{Format, Prefix, Text};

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
        match text.rsplit_once(Self::SEPARATOR) {
            Some((word, _)) if word == self.as_str() => {
                Snowflake::parse_from(text, word.len() + 1, format)
            }
            other => Err(self.mismatch(other.map(|(word, _)| word))),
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
        let Some((word, _)) = text.rsplit_once(Self::SEPARATOR) else {
            return Err(Error::fixed(ErrorKind::InvalidId, "the ID has no prefix and underscore"));
        };
        let prefix = Self::from_word(word.as_bytes())
            .ok_or_else(|| Error::new(ErrorKind::InvalidId, Self::explain(word)))?;
        Ok((prefix, Snowflake::parse_from(text, word.len() + 1, format)?))
    }

    #[cold]
    fn mismatch(self, word: Option<&str>) -> Error {
        let found = match word.map(|word| (word, Self::from_word(word.as_bytes()))) {
            None => "the ID has none".into(),
            Some((_, Some(other))) => alloc::format!("found {other}_"),
            Some((word, None)) => alloc::format!("{}", Self::explain(word)),
        };
        Error::new(ErrorKind::InvalidId, format_args!("expected the prefix {self}_, but {found}"))
    }
}

/// The text of a Snowflake behind a prefix.
#[derive(Clone, Copy)]
pub(crate) struct Prefixed {
    pub(crate) prefix: Prefix,
    pub(crate) digits: Text,
}

impl Prefixed {
    /// Joins the prefix and the digits on the stack, and hands the text to `read`.
    #[inline]
    pub(crate) fn with_str<R>(&self, read: impl FnOnce(&str) -> R) -> R {
        let mut ascii = [Prefix::SEPARATOR as u8; Prefix::MAX_LEN + Text::CAPACITY];
        let (word, digits) = (self.prefix.as_str().as_bytes(), self.digits.as_bytes());
        let len = word.len() + 1 + digits.len();
        ascii[..word.len()].copy_from_slice(word);
        ascii[word.len() + 1..len].copy_from_slice(digits);
        read(os::ascii_prefix(&ascii, len))
    }
}

impl fmt::Display for Prefixed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The parts are joined first, so that a width or an alignment applies to the whole.
        self.with_str(|text| f.pad(text))
    }
}
