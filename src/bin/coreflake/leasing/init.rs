//! `coreflake init`.

use std::io::Write;
use std::ops::RangeInclusive;

use coreflake::Layout;
use coreflake::lease::{Lease, Namespace};

use super::store_args::StoreArgs;
use super::values::node_range;
use crate::failure::Failure;

#[derive(clap::Args)]
#[command(after_help = "Run this once, when you set a service up. If the namespace was lost, \
                        run 'coreflake fence' first.")]
pub(crate) struct Args {
    /// A preset's name, or fields such as time=41,node=10,seq=12,epoch=1288834974657,tick=1
    #[arg(long, value_name = "NAME|SPEC", default_value = "twitter")]
    layout: Layout,

    /// Keep the namespace to these nodes for good [default: all of the layout's]
    #[arg(long, value_name = "A-B", value_parser = node_range)]
    nodes: Option<RangeInclusive<u32>>,

    #[command(flatten)]
    store: StoreArgs,
}

pub(crate) fn run(args: Args, out: &mut impl Write) -> Result<(), Failure> {
    let name = args.store.namespace();
    let mut lease = Lease::new(args.store.required_store()?).namespace(name);
    if let Some(nodes) = args.nodes {
        lease = lease.namespace_nodes(nodes);
    }
    let Namespace { layout, nodes, .. } = lease.create_namespace(args.layout)?;
    let (first, last) = nodes.into_inner();
    Ok(writeln!(out, "namespace {name} has nodes {first} to {last} and layout {layout}")?)
}
