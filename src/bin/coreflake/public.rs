//! `coreflake public`.

use std::env;
use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;

use coreflake::public_id::{self, Keys};
use coreflake::{Format, Snowflake};

use crate::any_id::{AnyId, Bits};
use crate::echo;
use crate::failure::Failure;
use crate::lines::{Encoding, Line, Lines};
use crate::style::{self, format_parser};
use crate::wrapping::{Bare, unwrap};

const HIGHEST_NUMBER: u8 = 31;

/// An ID's other form, or why it has none.
type Converted = Result<String, Box<dyn Error>>;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,

    /// A file that holds the keys, of which the first hides [env: COREFLAKE_KEYS holds them itself]
    #[arg(long, value_name = "FILE", global = true)]
    keys: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a new secret key
    Key {
        /// The key's number [default: one more than the highest of your keys, or 1]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=i64::from(HIGHEST_NUMBER)))]
        number: Option<u8>,
    },
    /// Print the public form of Snowflakes and ObjectIds, with or without a prefix
    Hide(Ids),
    /// Print the IDs that public IDs stand for
    Reveal(Ids),
}

#[derive(clap::Args)]
struct Ids {
    /// With none, they come from standard input, one a line
    #[arg(value_name = "ID")]
    ids: Vec<String>,

    /// The format of the Snowflakes' digits
    #[arg(long, value_name = "F", default_value_t, value_parser = format_parser())]
    format: Format,

    #[command(flatten)]
    encoding: Encoding,
}

pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<(), Failure> {
    let keys = || args.keys.as_ref().map_or_else(Keys::from_env, Keys::from_file);
    match &args.command {
        Command::Key { number } => {
            let has_keys = args.keys.is_some() || env::var_os("COREFLAKE_KEYS").is_some();
            let number = match number {
                Some(number) => *number,
                None if has_keys => next_number(&keys()?)?,
                None => 1,
            };
            Ok(writeln!(out, "{}", Keys::generate(number)?)?)
        }
        Command::Hide(ids) => ids.convert(&keys()?, hide, out),
        Command::Reveal(ids) => ids.convert(&keys()?, reveal, out),
    }
}

fn next_number(keys: &Keys) -> Result<u8, Failure> {
    match keys.numbers().max() {
        Some(HIGHEST_NUMBER) => Err(Failure::BadInput(format!(
            "no number is above {HIGHEST_NUMBER}: give --number, with one that none of your keys has had"
        ))),
        highest => Ok(highest.unwrap_or(0) + 1),
    }
}

impl Ids {
    /// An error gives the ID's position and not its text, which may be a key in the wrong place.
    fn convert(
        &self,
        keys: &Keys,
        convert: fn(&Keys, Bare<'_>, Format) -> Converted,
        out: &mut impl Write,
    ) -> Result<(), Failure> {
        let convert = |text: &str| {
            convert(keys, unwrap(text), self.format).map_err(|cause| echo::safe_cause(text, cause))
        };
        for (number, id) in (1..).zip(&self.ids) {
            let bad = |cause| Failure::BadInput(format!("ID {number}: {cause}"));
            writeln!(out, "{}", convert(id).map_err(bad)?)?;
        }
        if !self.ids.is_empty() {
            return Ok(());
        }
        let unreadable = |cause| Failure::BadInput(format!("cannot read standard input: {cause}"));
        let mut lines = Lines::new(io::stdin().lock(), self.encoding);
        while let Some(Line { number, text }) = lines.next_line().map_err(unreadable)? {
            if !text.trim().is_empty() {
                let converted = convert(text).map_err(|cause| format!("line {number}: {cause}"));
                let bad = |error| Failure::BadInput(error + lines.encoding_advice());
                writeln!(out, "{}", converted.map_err(bad)?)?;
            }
        }
        Ok(())
    }
}

fn hide(keys: &Keys, text: Bare<'_>, format: Format) -> Converted {
    let AnyId { prefix, bits, .. } = AnyId::parse(text, format)?;
    let id = match (bits, bits.snowflake()) {
        (_, Some(id)) => public_id::AnyId::Snowflake(id),
        (Bits::ObjectId(id), _) => public_id::AnyId::ObjectId(id),
        (Bits::Integer(_), _) => {
            return Err(
                format!("it is out of range: a Snowflake is 0 to {}", Snowflake::MAX).into()
            );
        }
        (Bits::Uuid(_), _) => {
            return Err("it has 128 bits, and only a Snowflake or an ObjectId can be hidden".into());
        }
    };
    Ok(keys.hide_any(prefix.map(str::parse).transpose()?, id))
}

fn reveal(keys: &Keys, bare: Bare<'_>, format: Format) -> Converted {
    let (prefix, id) = keys.reveal_any(bare.text)?;
    let digits = match id {
        public_id::AnyId::Snowflake(id) => id.encode(format),
        public_id::AnyId::ObjectId(id) => id.to_hex(),
    };
    Ok(style::joined(prefix, &digits))
}
