//! `coreflake next`.

use std::io::Write;

use coreflake::{Layout, PerCore};

use crate::failure::Failure;
use crate::leasing::node_args::NodeArgs;
use crate::style::Style;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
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

pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<(), Failure> {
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
