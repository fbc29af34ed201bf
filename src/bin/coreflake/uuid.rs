//! `coreflake uuid`.

use std::io::Write;

use coreflake::uuid_v7::{Generator, Prefix};

use crate::failure::Failure;
use crate::uuid_style::{self, UuidFormat};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// How many IDs to print
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1)]
    count: u64,

    /// How to write the IDs. By default they are UUIDs with hyphens
    #[arg(long, value_name = "F")]
    format: Option<UuidFormat>,

    /// Print TypeIDs with this prefix, as in user_01h455vb4pex5vsknk084sn02q
    #[arg(long, value_name = "NAME")]
    prefix: Option<Prefix>,
}

pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<(), Failure> {
    let notation = uuid_style::notation(args.format, args.prefix)?;
    let ids = Generator::new()?;
    for _ in 0..args.count {
        writeln!(out, "{}", notation.display(ids.next_id()?))?;
    }
    Ok(())
}
