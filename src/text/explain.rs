//! The error messages for text that is not a Snowflake. This code runs only after parsing has
//! failed, so that the parsers need not keep track of the cause.

use alloc::format;
use alloc::string::String;

use super::base32;
use super::format::Format;
use crate::error::{Error, ErrorKind};

/// The longest input that an error message quotes.
const LONGEST_SHOWN: usize = 40;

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
        let (min, max) = (self.encode(0), self.encode(i64::MAX as u64));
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
