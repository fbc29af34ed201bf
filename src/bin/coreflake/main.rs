//! The `coreflake` command.

mod any_id;
mod check;
mod echo;
mod failure;
mod generate;
mod inspect;
mod layouts;
mod leasing;
mod lines;
mod memory;
mod notes;
mod public;
mod range;
mod record;
mod style;
mod time;
mod wrapping;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::failure::Failure;
use crate::leasing::admin;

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
    Next(generate::NextArgs),
    /// Print new ObjectIds, one a line
    Oid(generate::OidArgs),
    /// Print new version 7 UUIDs, ULIDs or TypeIDs, one a line
    Uuid(generate::UuidArgs),
    /// Find the IDs that occur more than once, before tables or collections are merged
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
    Completions {
        /// The shell to print a script for
        shell: Shell,
    },
    /// List a store's nodes, with the process that holds each and until when
    Nodes(admin::NodesArgs),
    /// Create a namespace in a store
    Init(admin::InitArgs),
    /// Make new processes wait until earlier leases have run out, after a store has lost its records
    Fence(admin::FenceArgs),
}

fn main() -> ExitCode {
    run().unwrap_or_else(Failure::report)
}

fn run() -> Result<ExitCode, Failure> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match Cli::try_parse()?.command {
        Command::Next(args) => generate::next(args, &mut out)?,
        Command::Nodes(args) => admin::nodes(args, &mut out)?,
        Command::Init(args) => admin::init(args, &mut out)?,
        Command::Fence(args) => admin::fence(args, &mut out)?,
        Command::Oid(args) => generate::oid(args, &mut out)?,
        Command::Uuid(args) => generate::uuid(args, &mut out)?,
        Command::Check(args) => return check::run(args, &mut out),
        Command::Inspect(args) => return inspect::run(args, &mut out),
        Command::Range(args) => range::run(args, &mut out)?,
        Command::Public(args) => public::run(args, &mut out)?,
        Command::Layouts => layouts::run(&mut out)?,
        Command::Completions { shell } => out.write_all(&completion_script(shell))?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// `clap_complete` panics if a write fails, as on a closed pipe, so it writes to memory.
fn completion_script(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "coreflake", &mut script);
    script
}
