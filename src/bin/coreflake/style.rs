//! How `--format` and `--prefix` choose the way that an ID is written.

use std::fmt;
use std::io::{self, Write};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use coreflake::{Format, Prefix, Snowflake, uuid_v7};

use crate::any_uuid::Notation;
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
    pub(crate) fn display(self, id: Snowflake) -> impl fmt::Display {
        Styled(self, id)
    }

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

struct Styled(Style, Snowflake);

impl fmt::Display for Styled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(Style { prefix, format }, id) = *self;
        match prefix {
            Some(prefix) => prefix.display(id, format).fmt(f),
            None => id.encode(format).fmt(f),
        }
    }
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

pub(crate) fn notation(
    format: Option<UuidFormat>,
    prefix: Option<uuid_v7::Prefix>,
) -> Result<Notation, Failure> {
    match (format, prefix) {
        (None | Some(UuidFormat::Uuid), None) => Ok(Notation::Uuid),
        (Some(UuidFormat::Ulid), None) => Ok(Notation::Ulid),
        (None, Some(prefix)) => Ok(Notation::TypeId(Box::new(prefix))),
        (Some(format), Some(_)) => Err(Failure::BadInput(format!(
            "--format {} cannot be used with --prefix: a prefix makes a TypeID, whose digits are always lower-case base32",
            format.name()
        ))),
    }
}
