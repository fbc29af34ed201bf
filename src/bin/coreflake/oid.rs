//! `coreflake oid`.

use std::io::Write;

use coreflake::ObjectId;

use crate::failure::Failure;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// How many IDs to print
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1)]
    count: u64,
}

pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<(), Failure> {
    for _ in 0..args.count {
        writeln!(out, "{}", ObjectId::try_new()?)?;
    }
    Ok(())
}
