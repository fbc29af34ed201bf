//! The `--prefix` and `--format` of `range`, whose valid values depend on `--kind`.

use std::str::FromStr;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use coreflake::Format;

use crate::any_uuid::Notation;
use crate::failure::Failure;
use crate::style::Style;
use crate::uuid_style::{self, UuidFormat};

#[derive(clap::Args)]
pub(super) struct StyleArgs {
    /// A word to put before each Snowflake, as in USER_1741610183685074945. With --kind uuid, a TypeID's prefix
    #[arg(long, value_name = "P")]
    prefix: Option<String>,

    /// How to write a Snowflake's digits (by default, decimal). With --kind uuid, either uuid or ulid
    #[arg(long, value_name = "F", value_parser = format_parser())]
    format: Option<AnyFormat>,
}

#[derive(Clone, Copy)]
enum AnyFormat {
    Snowflake(Format),
    Uuid(UuidFormat),
}

impl StyleArgs {
    pub(super) fn for_snowflakes(&self) -> Result<Style, Failure> {
        let format = match self.format {
            None => Format::default(),
            Some(AnyFormat::Snowflake(format)) => format,
            Some(AnyFormat::Uuid(format)) => {
                let cause = format!("--format {} is for UUIDs: give --kind uuid", format.name());
                return Err(Failure::BadInput(cause));
            }
        };
        Ok(Style { prefix: self.prefix()?, format })
    }

    pub(super) fn for_uuids(&self) -> Result<Notation, Failure> {
        let format = match self.format {
            None => None,
            Some(AnyFormat::Uuid(format)) => Some(format),
            Some(AnyFormat::Snowflake(format)) => {
                return Err(Failure::BadInput(format!(
                    "--format {format} is for Snowflakes: with --kind uuid, the format is uuid or ulid"
                )));
            }
        };
        uuid_style::notation(format, self.prefix()?)
    }

    fn prefix<P: FromStr<Err = coreflake::Error>>(&self) -> Result<Option<P>, Failure> {
        let Some(word) = &self.prefix else { return Ok(None) };
        word.parse().map(Some).map_err(|error| {
            let word = word.escape_debug();
            Failure::BadInput(format!("invalid value '{word}' for '--prefix <P>': {error}"))
        })
    }
}

fn format_parser() -> impl TypedValueParser<Value = AnyFormat> {
    let for_snowflakes = Format::ALL.iter().map(|format| format.name());
    let for_uuids = UuidFormat::value_variants().iter().map(|format| format.name());
    PossibleValuesParser::new(for_snowflakes.chain(for_uuids)).try_map(|name| {
        let for_uuids = UuidFormat::from_str(&name, false).map(AnyFormat::Uuid);
        for_uuids.or_else(|_| name.parse().map(AnyFormat::Snowflake))
    })
}
