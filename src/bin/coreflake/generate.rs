//! `coreflake next`, `oid` and `uuid`, which print new IDs.

use std::io::{self, Write};

use coreflake::{Error, Layout, object_id, uuid_v7};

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
    args.node.with_nodes(args.layout, |ids| {
        print(args.count, |count| ids.reserve(count), |id| args.style.write_line(id, out))
    })
}

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct OidArgs {
    /// How many IDs to print
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1)]
    count: u64,
}

pub(crate) fn oid(args: OidArgs, out: &mut impl Write) -> Result<(), Failure> {
    let ids = object_id::Generator::new()?;
    print(
        args.count,
        |count| ids.reserve(count),
        |id| {
            out.write_all(id.to_hex().as_bytes())?;
            out.write_all(b"\n")
        },
    )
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
    print(args.count, |count| ids.reserve(count), |id| style.write_line(id, out))
}

/// Passes `count` IDs to `write_line`, from as many blocks as it takes.
fn print<Block: ExactSizeIterator>(
    count: u64,
    reserve: impl Fn(usize) -> Result<Block, Error>,
    mut write_line: impl FnMut(Block::Item) -> io::Result<()>,
) -> Result<(), Failure> {
    let mut left = count;
    while left > 0 {
        // Small blocks keep each ID's time close to when it is printed.
        let mut block = reserve(left.min(1024) as usize)?;
        left -= block.len() as u64;
        block.try_for_each(&mut write_line)?;
    }
    Ok(())
}
