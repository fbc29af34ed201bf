//! Directory stores that were split by accident, and fixed nodes beside them, on one Linux host.

use coreflake::lease::Lease;
use coreflake::{Builder, Generator, Layout};

use crate::scratch::Scratch;
use crate::support::host::OwnLayout;
use crate::support::*;

const FOUR_NODES: &str = "time=45,node=2,seq=12";

fn leased(layout: Layout, scratch: &Scratch) -> Builder {
    Generator::builder().layout(layout).lease(Lease::new(scratch.store()).renew_manually())
}

#[test]
fn split_stores_and_a_fixed_node_keep_apart_while_a_node_is_free() {
    let (own, stores) = (OwnLayout::new(FOUR_NODES), [(); 4].map(|()| Scratch::new()));
    let layout = own.0;
    let fixed = Generator::builder().layout(layout).node(3).build().unwrap();
    let holders = on_threads(3, |index| leased(layout, &stores[index]).build().unwrap());
    assert_distinct(holders.iter().chain([&fixed]).map(Generator::node).collect(), 4);
    leased(layout, &stores[3]).build().unwrap().next_id().unwrap();
}

#[test]
fn a_holder_leaves_its_node_to_a_fixed_node_that_starts_second() {
    let (own, scratch) = (OwnLayout::new(FOUR_NODES), Scratch::new());
    let layout = own.0;
    let lease = Lease::new(scratch.store()).time(600 * MS).renew_manually();
    let holder = Generator::builder().layout(layout).lease(lease).build().unwrap();
    let fixed = Generator::builder().layout(layout).node(holder.node()).build().unwrap();
    let mut all = Vec::new();
    eventually(|| {
        all.extend([&holder, &fixed].into_iter().filter_map(|ids| ids.next_id().ok()));
        holder.renew().unwrap();
        (holder.node() != fixed.node()).then_some(())
    });
    assert_distinct(all.clone(), all.len());
}

#[test]
fn a_running_holder_keeps_its_node_when_its_record_is_deleted() {
    let scratch = Scratch::new();
    let build = || {
        let lease = Lease::new(scratch.store()).renew_manually();
        manual().1.lease(lease).build()
    };
    let _holder = build().unwrap();
    std::fs::remove_file(scratch.file("7.record")).unwrap();
    assert_fails(build(), coreflake::ErrorKind::NoFreeNode, &["7 to 7"]);
}
