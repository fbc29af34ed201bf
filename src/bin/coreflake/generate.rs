//! `coreflake next`, `oid` and `uuid`, which print new IDs.

use std::io::Write;

use coreflake::{Layout, ObjectId, PerCore, uuid_v7};

use crate::failure::Failure;
use crate::leasing::node_args::NodeArgs;
use crate::style::{Style, UuidFormat, UuidStyle};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct NextArgs {
    /// How many IDs to print
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1)]
    count: u64,

    /// A preset's name, or fields such as time=41,node=10,seq=12,epoch=1288834974657,tick=1
    #[arg(long, value_name = "NAME|SPEC", default_value = "twitter")]
    layout: Layout,

    #[command(flatten)]
    style: Style,

    #[command(flatten)]
    node: NodeArgs,
}

pub(crate) fn next(args: NextArgs, out: &mut impl Write) -> Result<(), Failure> {
    args.node.with_nodes(args.layout, |ids| print(ids, args.count, args.style, out))
}

fn print(ids: &PerCore, count: u64, style: Style, out: &mut impl Write) -> Result<(), Failure> {
    let mut left = count;
    while left > 0 {
        // Small blocks keep each ID's time close to when it is printed.
        let block = ids.reserve(left.min(1024) as usize)?;
        left -= block.len() as u64;
        for id in block {
            style.write_line(id, out)?;
        }
    }
    Ok(())
}

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct OidArgs {
    /// How many IDs to print
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1)]
    count: u64,
}

pub(crate) fn oid(args: OidArgs, out: &mut impl Write) -> Result<(), Failure> {
    for _ in 0..args.count {
        writeln!(out, "{}", ObjectId::try_new()?)?;
    }
    Ok(())
}

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct UuidArgs {
    /// How many IDs to print
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1)]
    count: u64,

    /// How to write the IDs. By default they are UUIDs with hyphens
    #[arg(long, value_name = "F")]
    format: Option<UuidFormat>,

    /// Print TypeIDs with this prefix, as in user_01h455vb4pex5vsknk084sn02q
    #[arg(long, value_name = "NAME")]
    prefix: Option<uuid_v7::Prefix>,
}

pub(crate) fn uuid(args: UuidArgs, out: &mut impl Write) -> Result<(), Failure> {
    let style = UuidStyle::new(args.format, args.prefix)?;
    let ids = uuid_v7::Generator::new()?;
    for _ in 0..args.count {
        writeln!(out, "{}", style.display(ids.next_id()?))?;
    }
    Ok(())
}
