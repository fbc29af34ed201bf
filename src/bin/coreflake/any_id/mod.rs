//! The one recogniser of IDs: it turns any spelling into bits and an optional prefix.

mod damage;

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use coreflake::uuid_v7::{self, Ulid, Uuid};
use coreflake::{Format, ObjectId, Snowflake};

pub(crate) use self::damage::{
    cause_and_cure, has_thousands_separators, is_damaged_number, is_like_uuid, known_damage,
};
use crate::wrapping::{Bare, argument, unwrap};

/// The length of a ULID, and of a TypeID's digits.
const BASE32_LEN: usize = 26;
/// A TypeID's limit, which is the most generous.
const MAX_PREFIX: usize = 63;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AnyId<'a> {
    /// The word before the last underscore, in the case in which it was written.
    pub(crate) prefix: Option<&'a str>,
    pub(crate) bits: Bits,
    pub(crate) notation: Notation,
}

/// What is left of an ID without its spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Bits {
    /// Any signed or unsigned 64-bit integer. Those from 0 to `i64::MAX` are Snowflakes.
    Integer(i128),
    ObjectId(ObjectId),
    Uuid(Uuid),
}

/// How the digits were written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    /// An integer's.
    Format(Format),
    /// An ObjectId's or a UUID's.
    Hex,
    Ulid,
    /// A ULID's digits in lower case, after a prefix that a TypeID may have.
    TypeId,
}

impl<'a> AnyId<'a> {
    /// The ID that `bare` spells, or why it spells none. An integer is read in `format`.
    #[inline]
    pub(crate) fn parse(bare: Bare<'a>, format: Format) -> Result<Self, String> {
        Self::recognize(bare, format).ok_or_else(|| damage::explain(bare, format))
    }

    /// As `parse`, but it spends nothing on the cause.
    #[inline]
    pub(crate) fn recognize(bare: Bare<'a>, format: Format) -> Option<Self> {
        if bare.is_object_id {
            return ObjectId::from_hex(bare.text).map(|id| Bits::ObjectId(id).into());
        }
        Self::from_digits(bare.text, format).or_else(|| Self::with_prefix(bare.text, format))
    }

    fn with_prefix(text: &'a str, format: Format) -> Option<Self> {
        let (prefix, digits) = text.rsplit_once('_').filter(|(word, _)| is_prefix(word))?;
        let mut id = Self { prefix: Some(prefix), ..Self::from_digits(digits, format)? };
        if id.notation == Notation::Ulid && uuid_v7::Prefix::split(text).is_ok() {
            id.notation = Notation::TypeId;
        }
        Some(id)
    }

    /// No two kinds have digits of the same length.
    #[inline]
    fn from_digits(text: &str, format: Format) -> Option<Self> {
        let spelled = |bits, notation| Self { prefix: None, bits, notation };
        let plain = match text.len() {
            ..=20 => integer(text, format)
                .map(|value| spelled(Bits::Integer(value), Notation::Format(format))),
            24 => ObjectId::from_hex(text).map(|id| Bits::ObjectId(id).into()),
            BASE32_LEN if is_overlong_object_id(text) || binary(text).is_some() => None,
            BASE32_LEN => (text.parse::<Ulid>().ok())
                .map(|id| spelled(Bits::Uuid(id.to_uuid()), Notation::Ulid)),
            _ => Uuid::try_parse(inside_uuid_marks(text).unwrap_or(text))
                .ok()
                .map(|id| Bits::Uuid(id).into()),
        };
        plain.or_else(|| binary(text).map(Self::from))
    }
}

impl Bits {
    /// The ID in a binary value of 12 or 16 bytes.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let object_id = bytes.try_into().map(ObjectId::from_bytes).map(Self::ObjectId);
        object_id.ok().or_else(|| Uuid::from_slice(bytes).ok().map(Self::Uuid))
    }

    /// `None` if `value` fits in neither an `i64` nor a `u64`.
    #[inline]
    pub(crate) fn from_integer(value: i128) -> Option<Self> {
        (i64::MIN.into()..=u64::MAX.into()).contains(&value).then_some(Self::Integer(value))
    }

    /// Whether this is too long to be a count, a date or a row's number.
    pub(crate) fn has_full_length(self) -> bool {
        !matches!(self, Self::Integer(value) if value.abs() < 10_i128.pow(14))
    }

    pub(crate) fn snowflake(self) -> Option<Snowflake> {
        let Self::Integer(value) = self else { return None };
        Snowflake::from_u64(value.try_into().ok()?)
    }
}

impl From<Bits> for AnyId<'_> {
    #[inline]
    fn from(bits: Bits) -> Self {
        let notation = match bits {
            Bits::Integer(_) => Notation::Format(Format::Decimal),
            Bits::ObjectId(_) | Bits::Uuid(_) => Notation::Hex,
        };
        Self { prefix: None, bits, notation }
    }
}

/// The ID in its notation's usual case, with its prefix.
impl fmt::Display for AnyId<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(prefix) = self.prefix {
            write!(f, "{prefix}_")?;
        }
        match (self.bits, self.notation, self.bits.snowflake()) {
            (_, Notation::Format(format), Some(id)) => id.encode(format).fmt(f),
            (Bits::Integer(value @ 0..), Notation::Format(Format::Hex), _) => {
                write!(f, "{value:x}")
            }
            (Bits::Integer(value), ..) => value.fmt(f),
            (Bits::ObjectId(id), ..) => id.fmt(f),
            (Bits::Uuid(id), Notation::Ulid, _) => Ulid::from(id).fmt(f),
            (Bits::Uuid(id), Notation::TypeId, _) => {
                Ulid::from(id).to_string().to_ascii_lowercase().fmt(f)
            }
            (Bits::Uuid(id), ..) => id.fmt(f),
        }
    }
}

fn is_prefix(word: &str) -> bool {
    word.len() <= MAX_PREFIX
        && word.starts_with(|first: char| first.is_ascii_alphabetic())
        && !word.ends_with('_')
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

#[inline]
fn integer(text: &str, format: Format) -> Option<i128> {
    match (format, text.as_bytes()) {
        (Format::Decimal, [b'0'] | [b'1'..=b'9', ..]) => text.parse::<u64>().ok().map(i128::from),
        (Format::Decimal, [b'-', b'1'..=b'9', ..]) => text.parse::<i64>().ok().map(i128::from),
        (Format::Hex, [b'0'..=b'f', ..]) if text.len() == 16 => {
            u64::from_str_radix(text, 16).ok().map(i128::from)
        }
        (Format::Decimal | Format::Hex, _) => None,
        _ => Snowflake::parse(text, format).ok().map(|id| id.to_u64().into()),
    }
}

/// Bytes as a database's shell prints them.
fn binary(text: &str) -> Option<Bits> {
    if let Some(hex) = hex_literal(text) {
        return match hex.len() {
            16 => integer(hex, Format::Hex).map(Bits::Integer),
            24 => ObjectId::from_hex(hex).map(Bits::ObjectId),
            _ => Uuid::try_parse(hex).ok().map(Bits::Uuid),
        };
    }
    let base64 = match argument(text, "BinData") {
        Some(arguments) => arguments.split_once(',')?.1,
        None => argument(text, "Binary.createFromBase64")?.split(',').next()?,
    };
    Bits::from_bytes(&BASE64_STANDARD.decode(unwrap(base64).text).ok()?)
}

/// The digits of MySQL's `0x…`, SQLite's `X'…'` and psql's `\x…`, whose backslash `COPY` doubles.
fn hex_literal(text: &str) -> Option<&str> {
    match text.as_bytes() {
        [b'0' | b'\\', b'x' | b'X', ..] => Some(&text[2..]),
        [b'\\', b'\\', b'x' | b'X', ..] => Some(&text[3..]),
        [b'x' | b'X', b'\'', .., b'\''] => Some(&text[2..text.len() - 1]),
        _ => None,
    }
}

/// The text inside `UUID(…)` or `{…}`, or after `urn:uuid:`. [`unwrap`] leaves these in place,
/// because `UUID()` is also a column's name and `{` also starts JSON.
fn inside_uuid_marks(text: &str) -> Option<&str> {
    const URN: &str = "urn:uuid:";
    let after_urn = || {
        let (scheme, rest) = text.split_at_checked(URN.len())?;
        scheme.eq_ignore_ascii_case(URN).then_some(rest)
    };
    (argument(text, "UUID").map(|inner| unwrap(inner).text))
        .or_else(|| text.strip_prefix('{')?.strip_suffix('}'))
        .or_else(after_urn)
}

/// A ULID starts with `0` until the year 3084, and hardly ever has only hex digits.
fn is_overlong_object_id(text: &str) -> bool {
    !text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
