//! `coreflake public`.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;

use coreflake::public_id::{AnyId, Keys};
use coreflake::{Error, Format, ObjectId, Prefix, Snowflake};

use crate::failure::Failure;
use crate::lines::Lines;
use crate::style::{Style, format_parser};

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
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..32))]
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
}

pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<(), Failure> {
    let keys = || args.keys.as_ref().map_or_else(Keys::from_env, Keys::from_file);
    match &args.command {
        Command::Key { number } => {
            let has_keys = args.keys.is_some() || env::var_os("COREFLAKE_KEYS").is_some();
            let number = match number {
                Some(number) => *number,
                None if has_keys => keys()?.numbers().max().unwrap_or(0) + 1,
                None => 1,
            };
            Ok(writeln!(out, "{}", Keys::generate(number)?)?)
        }
        Command::Hide(ids) => ids.convert(&keys()?, hide, out),
        Command::Reveal(ids) => ids.convert(&keys()?, reveal, out),
    }
}

impl Ids {
    /// An error gives the ID's position and not its text, which may be a key in the wrong place.
    fn convert(
        &self,
        keys: &Keys,
        convert: fn(&Keys, &str, Format) -> Result<String, Error>,
        out: &mut impl Write,
    ) -> Result<(), Failure> {
        let mut print = |place: &str, number: u64, text: &str| -> Result<(), Failure> {
            let converted = convert(keys, text.trim(), self.format);
            let bad = |cause| Failure::BadInput(format!("{place} {number}: {cause}"));
            Ok(writeln!(out, "{}", converted.map_err(bad)?)?)
        };
        if !self.ids.is_empty() {
            return (1..).zip(&self.ids).try_for_each(|(number, id)| print("ID", number, id));
        }
        let unreadable = |cause: &dyn std::fmt::Display| {
            Failure::BadInput(format!("cannot read standard input: {cause}"))
        };
        let mut lines = Lines::new(io::stdin().lock(), Default::default());
        while let Some(line) = lines.next_line().map_err(|cause| unreadable(&cause))? {
            if !line.text.trim().is_empty() {
                print("line", line.number, line.text)?;
            }
        }
        Ok(())
    }
}

fn hide(keys: &Keys, text: &str, format: Format) -> Result<String, Error> {
    let (word, digits) =
        text.rsplit_once('_').map_or((None, text), |(word, rest)| (Some(word), rest));
    let (prefix, id) = match (ObjectId::from_hex(digits), word) {
        // The underscore is kept, so that a prefix which ends in one is refused.
        (Some(id), word) => {
            (word.map(|word| text[..=word.len()].parse()).transpose()?, AnyId::ObjectId(id))
        }
        (None, None) => (None, AnyId::Snowflake(Snowflake::parse(text, format)?)),
        (None, Some(_)) => {
            let (prefix, id) = Prefix::split(text, format)?;
            (Some(prefix), AnyId::Snowflake(id))
        }
    };
    Ok(keys.hide_any(prefix, id))
}

fn reveal(keys: &Keys, text: &str, format: Format) -> Result<String, Error> {
    Ok(match keys.reveal_any(text)? {
        (prefix, AnyId::Snowflake(id)) => Style { prefix, format }.display(id).to_string(),
        (Some(prefix), AnyId::ObjectId(id)) => format!("{prefix}_{id}"),
        (None, AnyId::ObjectId(id)) => id.to_string(),
    })
}
