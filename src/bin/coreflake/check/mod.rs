//! `coreflake check`.

mod files;
mod hosts;
mod id_list;
mod ids;
mod input;
mod suspicions;
mod uuid_list;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use coreflake::Format;

use self::input::{Column, FieldPath, Options, Separator};
pub(crate) use self::input::{Titles, is_decoration};
use crate::failure::Failure;
use crate::lines::BadLine;
use crate::notes::Notes;

#[derive(clap::Args)]
#[command(after_help = "\
Each duplicate is one line: the ID, then every FILE:LINE that holds it, with tabs between.
The exit code is 0 for no duplicates, 1 for duplicates, and 2 for bad input or any other failure.
A line or a document may be up to 32 MiB long, and a JSON array may be of any length.")]
pub(crate) struct Args {
    /// Lists of IDs, tables, JSON or BSON, gzipped or not, directories of them, or - for standard input
    #[arg(value_name = "PATH", required_unless_present = "hosts")]
    paths: Vec<PathBuf>,

    /// Read the files as tables, and take the IDs from this column; the first is 1
    #[arg(long, value_name = "NAME|N")]
    column: Option<Column>,

    /// Take the IDs from this field of each document, and not from _id; for example tweet.id_str
    #[arg(long, value_name = "PATH")]
    field: Option<FieldPath>,

    /// What stands between the columns, if the first row leaves that in doubt
    #[arg(long, requires = "column")]
    separator: Option<Separator>,

    /// How Snowflakes are written: decimal, hex, base32 or base62
    #[arg(long, default_value_t)]
    format: Format,

    /// Pass over the first N lines of each file, for a title that looks like a damaged ID
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: u64,

    /// Find the host names in FILE that clash in the legacy ObjectId layout
    #[arg(long, value_name = "FILE", conflicts_with_all = ["paths", "column", "field", "separator", "format"])]
    hosts: Option<PathBuf>,
}

struct Answer {
    clashes: u64,
    summary: String,
    /// The result of writing the clashes to the output.
    written: io::Result<()>,
}

/// Exit code 1 is reserved for "duplicates found", so every failure here becomes `BadInput`, whose
/// exit code is 2.
pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<ExitCode, Failure> {
    let Args { paths, column, field, separator, format, skip, hosts } = args;
    let mut notes = Notes::default();
    let answer = match hosts {
        Some(path) => hosts::check(&path, skip, &mut notes, out),
        None => {
            ids::check(&paths, Options { format, column, field, separator, skip }, &mut notes, out)
        }
    }
    .map_err(Failure::BadInput)?;

    match answer.written.map_err(Failure::from) {
        Ok(()) => {
            notes.print();
            let _ = writeln!(io::stderr(), "{}", answer.summary);
        }
        Err(Failure::Environment(cause)) => return Err(Failure::BadInput(cause)),
        // The output pipe was closed, as by `| head`. The exit code still gives the answer.
        Err(_) => {}
    }
    Ok(ExitCode::from(u8::from(answer.clashes > 0)))
}

fn located(file: &str, bad: &BadLine) -> String {
    format!("{file}:{}: {bad}", bad.number)
}
