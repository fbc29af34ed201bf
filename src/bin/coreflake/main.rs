//! The `coreflake` command.

mod any_uuid;
mod check;
mod completions;
mod echo;
mod failure;
mod inspect;
mod layouts;
mod leasing;
mod lines;
mod memory;
mod next;
mod notes;
mod oid;
mod public;
mod range;
mod record;
mod style;
mod time;
mod uuid;
mod uuid_style;
mod wrapping;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::failure::Failure;
use crate::leasing::{fence, init, nodes};

/// Makes Snowflake IDs, UUIDv7s and MongoDB ObjectIds that never repeat.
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
    /// Print new version 7 UUIDs, ULIDs or TypeIDs, one a line
    Uuid(uuid::Args),
    /// Find the IDs that stand more than once, before tables or collections are merged
    Check(check::Args),
    /// Explain IDs: their kind, time, node and sequence
    Inspect(inspect::Args),
    /// Print the least and greatest IDs of a span of time
    Range(range::Args),
    /// Make keys for public IDs, which reveal nothing, and hide or reveal IDs
    Public(public::Args),
    /// List the layouts that have names
    Layouts,
    /// Print a completion script for a shell
    Completions(completions::Args),
    /// List a store's nodes, with their holders and marks
    Nodes(nodes::Args),
    /// Create a namespace in a store
    Init(init::Args),
    /// Keep newcomers off a namespace's nodes for a while, after its store has lost records
    Fence(fence::Args),
}

fn main() -> ExitCode {
    run().unwrap_or_else(Failure::report)
}

fn run() -> Result<ExitCode, Failure> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match Cli::try_parse()?.command {
        Command::Next(args) => next::run(args, &mut out)?,
        Command::Nodes(args) => nodes::run(args, &mut out)?,
        Command::Init(args) => init::run(args, &mut out)?,
        Command::Fence(args) => fence::run(args, &mut out)?,
        Command::Oid(args) => oid::run(args, &mut out)?,
        Command::Uuid(args) => uuid::run(args, &mut out)?,
        Command::Check(args) => return check::run(args, &mut out),
        Command::Inspect(args) => return inspect::run(args, &mut out),
        Command::Range(args) => range::run(args, &mut out)?,
        Command::Public(args) => public::run(args, &mut out)?,
        Command::Layouts => layouts::run(&mut out)?,
        Command::Completions(args) => completions::run(args, Cli::command(), &mut out)?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
