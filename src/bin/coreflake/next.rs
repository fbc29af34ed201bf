//! `coreflake next`.

use std::io::Write;

use coreflake::{Generator, Layout};

use crate::failure::Failure;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// How many IDs to print
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1)]
    count: u64,

    /// A node that no other process is using
    #[arg(long, value_name = "N", conflicts_with_all = ["datacenter", "worker"])]
    node: Option<u32>,

    /// With --worker, another way to give the node
    #[arg(long, value_name = "D", requires = "worker")]
    datacenter: Option<u32>,

    /// With --datacenter, another way to give the node
    #[arg(long, value_name = "W", requires = "datacenter")]
    worker: Option<u32>,

    /// A preset's name, or fields such as time=41,node=10,seq=12,epoch=1288834974657,tick=1
    #[arg(long, value_name = "NAME|SPEC", default_value = "twitter")]
    layout: Layout,
}

pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<(), Failure> {
    let builder = Generator::builder().layout(args.layout);
    let ids = match (args.node, args.datacenter.zip(args.worker)) {
        (Some(node), _) => builder.node(node),
        (None, Some((datacenter, worker))) => builder.datacenter(datacenter).worker(worker),
        (None, None) => builder,
    }
    .build()?;

    let mut left = args.count;
    while left > 0 {
        // Small blocks keep each ID's time close to when it is printed.
        let block = ids.reserve(left.min(1024) as usize)?;
        left -= block.len() as u64;
        for id in block {
            writeln!(out, "{id}")?;
        }
    }
    Ok(())
}
