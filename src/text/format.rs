//! The text forms of a Snowflake.

use core::fmt;
use core::str::FromStr;

use super::buffer::Text;
use super::{base32, base62, decimal, hex};
use crate::error::Error;

/// A way to write a [`Snowflake`](crate::Snowflake) as text.
///
/// Pass a format to [`Snowflake::encode`](crate::Snowflake::encode) and
/// [`Snowflake::parse`](crate::Snowflake::parse). `Display` and `FromStr` on a Snowflake always use
/// `Decimal`. The text does not say which format it is in, so parse it with the format that wrote
/// it.
///
/// Every format except `Decimal` has a fixed width, so sorting the texts byte by byte puts the IDs
/// in numeric order. The [manual](crate::manual::formats#text) compares the formats.
///
/// ```
/// use coreflake::{Format, Snowflake};
///
/// let id: Snowflake = "1741610183685074945".parse()?;
/// assert_eq!(id.encode(Format::Hex).as_str(), "182b713c0fc07001");
/// assert_eq!(id.encode(Format::Base32).as_str(), "1GAVH7G7W0W01");
/// assert_eq!(Snowflake::parse("24ealwjA6j3", Format::Base62)?, id);
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// 1 to 19 digits, with no sign and no leading zero.
    #[default]
    Decimal,
    /// 16 hexadecimal digits. They are written in lower case, and parsed in either case.
    Hex,
    /// 13 digits of Crockford's base32, the same text that the TSID libraries use. The digits are
    /// written in upper case and parsed in either case. Parsing reads `O` as 0, and `I` and `L` as
    /// 1.
    Base32,
    /// 11 digits from `0-9`, `A-Z` and `a-z`. Case matters, so a database column for this format
    /// needs a binary collation.
    Base62,
}

impl Format {
    /// Every format.
    pub const ALL: &'static [Self] = &[Self::Decimal, Self::Hex, Self::Base32, Self::Base62];

    /// The name that parses to this format: `decimal`, `hex`, `base32` or `base62`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Decimal => "decimal",
            Self::Hex => "hex",
            Self::Base32 => "base32",
            Self::Base62 => "base62",
        }
    }

    /// The length of every text in this format. `None` for decimal, whose length varies.
    pub const fn width(self) -> Option<usize> {
        match self {
            Self::Decimal => None,
            Self::Hex => Some(16),
            Self::Base32 => Some(base32::WIDTH),
            Self::Base62 => Some(base62::WIDTH),
        }
    }

    // Always inlined, so that the `match` disappears when the format is a constant.
    #[inline(always)]
    pub(crate) fn encode(self, value: u64) -> Text {
        match self {
            Self::Decimal => decimal::encode(value),
            Self::Hex => Text::from_ascii(
                [(value >> 32) as u32, value as u32].map(hex::encode).as_flattened(),
            ),
            Self::Base32 => base32::encode(value),
            Self::Base62 => Text::from_ascii(&base62::encode(value)),
        }
    }

    /// Returns `None` for invalid digits. Call [`explain`](Self::explain) to get the error for
    /// them.
    #[inline(always)]
    pub(crate) fn decode(self, digits: &[u8]) -> Option<u64> {
        match self {
            Self::Decimal => decimal::decode(digits),
            Self::Hex => {
                let (&[high, low], []) = digits.as_chunks() else { return None };
                Some(u64::from(hex::decode(high)?) << 32 | u64::from(hex::decode(low)?))
            }
            Self::Base32 => base32::decode(digits.try_into().ok()?),
            Self::Base62 => base62::decode(digits.try_into().ok()?),
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|format| format.name() == name).ok_or_else(|| {
            Error::setting(format_args!(
                "format {name:?} is unknown: use decimal, hex, base32 or base62"
            ))
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
