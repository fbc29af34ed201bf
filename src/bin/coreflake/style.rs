//! How `--format` and `--prefix` choose the way that an ID is written.

use std::fmt;
use std::io::{self, Write};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use coreflake::uuid_v7::{self, Ulid, Uuid};
use coreflake::{Format, Prefix, Snowflake};
use uuid::fmt::Hyphenated;

use crate::failure::Failure;

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Style {
    /// A word to put before each Snowflake, as in USER_1741610183685074945
    #[arg(long, value_name = "P")]
    pub(crate) prefix: Option<Prefix>,

    /// How to write a Snowflake's digits
    #[arg(long, value_name = "F", default_value_t, value_parser = format_parser())]
    pub(crate) format: Format,
}

impl Style {
    /// Writes `id` and a line end. It avoids `fmt`, which would cost more than making the ID.
    #[inline]
    pub(crate) fn write_line(&self, id: Snowflake, out: &mut impl Write) -> io::Result<()> {
        if let Some(prefix) = &self.prefix {
            out.write_all(prefix.as_str().as_bytes())?;
            out.write_all(b"_")?;
        }
        out.write_all(id.encode(self.format).as_bytes())?;
        out.write_all(b"\n")
    }
}

/// A Snowflake's or an ObjectId's digits, after the prefix if there is one.
pub(crate) fn joined(prefix: Option<Prefix>, digits: &str) -> String {
    prefix.map_or_else(|| digits.into(), |prefix| format!("{prefix}_{digits}"))
}

/// A parser for `--format` that lets clap list the formats in the help and in shell completions,
/// which it cannot do with `FromStr` alone.
pub(crate) fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.iter().map(|format| format.name()))
        .try_map(|name| name.parse::<Format>())
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum UuidFormat {
    Uuid,
    Ulid,
}

impl UuidFormat {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Uuid => "uuid",
            Self::Ulid => "ulid",
        }
    }
}

/// How a UUID is written.
pub(crate) enum UuidStyle {
    Uuid,
    Ulid,
    TypeId(uuid_v7::Prefix),
}

impl UuidStyle {
    pub(crate) fn new(
        format: Option<UuidFormat>,
        prefix: Option<uuid_v7::Prefix>,
    ) -> Result<Self, Failure> {
        match (format, prefix) {
            (None | Some(UuidFormat::Uuid), None) => Ok(Self::Uuid),
            (Some(UuidFormat::Ulid), None) => Ok(Self::Ulid),
            (None, Some(prefix)) => Ok(Self::TypeId(prefix)),
            (Some(format), Some(_)) => Err(Failure::BadInput(format!(
                "--format {} cannot be used with --prefix: a prefix makes a TypeID, whose digits are always lower-case base32",
                format.name()
            ))),
        }
    }

    pub(crate) fn display(&self, id: Uuid) -> impl fmt::Display {
        StyledUuid(self, id)
    }

    /// Writes `id` and a line end. The usual style avoids `fmt`, which would double the cost.
    #[inline]
    pub(crate) fn write_line(&self, id: Uuid, out: &mut impl Write) -> io::Result<()> {
        let Self::Uuid = self else { return writeln!(out, "{}", self.display(id)) };
        let mut line = [b'\n'; Hyphenated::LENGTH + 1];
        id.hyphenated().encode_lower(&mut line);
        out.write_all(&line)
    }
}

struct StyledUuid<'a>(&'a UuidStyle, Uuid);

impl fmt::Display for StyledUuid<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(UuidStyle::Uuid, id) => id.fmt(f),
            Self(UuidStyle::Ulid, id) => Ulid::from(id).fmt(f),
            Self(UuidStyle::TypeId(prefix), id) => prefix.display(id).fmt(f),
        }
    }
}
