//! The `coreflake` command.

mod failure;
mod next;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::failure::Failure;

/// Makes Snowflake IDs that never repeat.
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
}

fn main() -> ExitCode {
    run().unwrap_or_else(Failure::report)
}

fn run() -> Result<ExitCode, Failure> {
    match Cli::try_parse()?.command {
        Command::Next(args) => next::run(args)?,
    }
    Ok(ExitCode::SUCCESS)
}
