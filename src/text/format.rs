//! The text forms of a Snowflake, and the errors for text that is in none of them.

use alloc::format;
use alloc::string::String;
use core::fmt;
use core::str::FromStr;

use super::buffer::Text;
use super::{base32, base62, decimal, hex};
use crate::error::{Error, ErrorKind};
use crate::os::Ascii;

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
        let eight_hex = |half: u64| u64::from_le_bytes(hex::encode(half as u32));
        Text(match self {
            Self::Decimal => decimal::encode(value),
            Self::Hex => Ascii::from_words([eight_hex(value >> 32), eight_hex(value)], 16),
            Self::Base32 => base32::encode(value),
            Self::Base62 => base62::encode(value),
        })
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

/// The longest input that an error message quotes.
const LONGEST_SHOWN: usize = 40;

/// These run only after parsing has failed, so that the parsers need not keep track of the cause.
impl Format {
    /// The error for `text`, whose digits begin at the byte `start`, after any prefix.
    #[cold]
    pub(crate) fn explain(self, text: &str, start: usize) -> Error {
        Error::new(ErrorKind::InvalidId, self.cause(&text[start..], start))
    }

    fn cause(self, digits: &str, start: usize) -> String {
        let shown = if digits.len() <= LONGEST_SHOWN { digits } else { "the number" };
        if self == Self::Decimal && is_scientific(digits) {
            return format!(
                "{shown} is in scientific notation, so digits were lost: keep IDs as text in spreadsheets and JSON"
            );
        }
        let negated = digits.strip_prefix('-').filter(|_| self == Self::Decimal);
        if negated.is_some_and(|rest| is_number(rest) && !rest.starts_with('0')) {
            return self.out_of_range(shown);
        }
        let stray = digits.chars().zip(start + 1..).find(|&(found, _)| !self.is_digit(found));
        match (stray, self.width()) {
            (Some((found, position)), _) => {
                format!("{found:?} at position {position} is not a {self} digit")
            }
            (None, Some(width)) if digits.len() != width => {
                format!("a {self} Snowflake has {width} digits, but this has {}", digits.len())
            }
            (None, None) if digits.is_empty() => "the ID is empty: it has no digits".into(),
            (None, None) if digits.starts_with('0') => {
                format!("{shown} has a leading zero, which a decimal Snowflake never has")
            }
            (None, _) => self.out_of_range(shown),
        }
    }

    fn out_of_range(self, shown: &str) -> String {
        let min = self.encode(0);
        let max = self.encode(i64::MAX as u64);
        format!("{shown} is out of range: a {self} Snowflake is {min} to {max}")
    }

    fn is_digit(self, found: char) -> bool {
        match self {
            Self::Decimal => found.is_ascii_digit(),
            Self::Hex => found.is_ascii_hexdigit(),
            Self::Base32 => u8::try_from(found).is_ok_and(|byte| base32::value_of(byte).is_some()),
            Self::Base62 => found.is_ascii_alphanumeric(),
        }
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` is like `1.74161E+18`, with a decimal point or a decimal comma.
fn is_scientific(text: &str) -> bool {
    let Some((mantissa, exponent)) = text.split_once(['E', 'e']) else { return false };
    let exponent = exponent.strip_prefix('+').unwrap_or(exponent);
    // Require one digit before the point and a short exponent. Otherwise a hex ID whose only letter
    // is an `e` would be taken for a float.
    let is_float = mantissa.find(['.', ',']).unwrap_or(mantissa.len()) == 1 && exponent.len() <= 3;
    is_float && mantissa.splitn(2, ['.', ',']).all(is_number) && is_number(exponent)
}
