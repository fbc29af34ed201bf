//! The `coreflake` command.

mod failure;
#[allow(dead_code)]
mod lines;
mod next;
mod oid;
#[allow(dead_code)]
mod wrapping;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::failure::Failure;

/// Makes Snowflake IDs and MongoDB ObjectIds that never repeat.
#[derive(Parser)]
#[command(name = "coreflake", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print new Snowflake IDs, one a line
    Next(next::Args),
    /// Print new ObjectIds, one a line
    Oid(oid::Args),
}

fn main() -> ExitCode {
    run().unwrap_or_else(Failure::report)
}

fn run() -> Result<ExitCode, Failure> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match Cli::try_parse()?.command {
        Command::Next(args) => next::run(args, &mut out)?,
        Command::Oid(args) => oid::run(args, &mut out)?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
