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

/// A holder, and a fixed node that has started on the same node since.
fn holder_and_fixed_node(layout: Layout, lease: Lease) -> (Generator, Generator) {
    let lease = lease.time(2400 * MS).renew_manually();
    let holder = Generator::builder().layout(layout).lease(lease).build().unwrap();
    let fixed = Generator::builder().layout(layout).node(holder.node()).build().unwrap();
    std::thread::sleep(410 * MS);
    (holder, fixed)
}

#[test]
fn a_holder_that_cannot_leave_a_fixed_node_yet_gets_no_more_time_on_it() {
    let (own, scratch) = (OwnLayout::new(FOUR_NODES), Scratch::new());
    let (holder, fixed) = holder_and_fixed_node(own.0, Lease::new(scratch.store()));
    let (records, namespace) = (scratch.list(), scratch.file("namespace.record"));
    let saved = std::fs::read(&namespace).unwrap();
    std::fs::write(&namespace, "unreadable for now").unwrap();
    (0..3).for_each(|_| assert!(holder.renew().is_err()));
    std::fs::write(&namespace, saved).unwrap();
    assert_eq!(scratch.list(), records);
    holder.renew().unwrap();
    assert_ne!(holder.node(), fixed.node());
}

#[test]
fn a_holder_with_no_other_node_stays_beside_a_fixed_one_and_reports_it() {
    let (own, scratch) = (OwnLayout::new(FOUR_NODES), Scratch::new());
    let (holder, _fixed) = holder_and_fixed_node(own.0, Lease::new(scratch.store()).within(0..=0));
    holder.renew().unwrap();
    assert_eq!(holder.lease_status().unwrap().clashes, 1);
}

#[test]
fn a_wipe_does_not_hide_a_fixed_node_from_its_holder() {
    let (own, scratch) = (OwnLayout::new(FOUR_NODES), Scratch::new());
    let (holder, fixed) = holder_and_fixed_node(own.0, Lease::new(scratch.store()));
    std::fs::remove_dir_all(scratch.file("")).unwrap();
    eventually(|| holder.renew().ok());
    assert_ne!(holder.node(), fixed.node());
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
