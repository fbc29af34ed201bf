//! Which node a claim takes.

use std::collections::BTreeSet;

use coreflake::lease::{Lease, MemoryStore};
use coreflake::{Builder, Generator, Layout, ManualClock};

use crate::support::*;
use crate::{SECOND, crash, marks, process};

pub(crate) fn on_nodes(store: &MemoryStore, last: u32) -> (ManualClock, Builder) {
    process(T, Lease::new(store.clone()).namespace_nodes(0..=last).renew_manually())
}

fn nodes_of(count: usize, builder: &Builder) -> Vec<u32> {
    let holders = Vec::from_iter((0..count).map(|_| builder.clone().build().unwrap()));
    holders.iter().map(Generator::node).collect()
}

#[test]
fn a_young_namespace_hands_out_its_upper_half_at_random_and_then_the_rest() {
    let lease = || Lease::new(MemoryStore::new()).namespace_nodes(0..=7).renew_manually();
    let first_node = |_| Generator::builder().lease(lease()).build().unwrap().node();
    assert_eq!(BTreeSet::from_iter((0..200).map(first_node)), [4, 5, 6, 7].into());

    let nodes = nodes_of(5, &on_nodes(&MemoryStore::new(), 4).1);
    assert!(nodes[..2].iter().all(|node| *node >= 3), "{nodes:?}");
    assert_distinct(nodes, 5);
}

#[test]
fn a_manual_clock_and_a_memory_store_give_the_same_ids_in_each_run() {
    let run = |_| {
        let (clock, builder) = on_nodes(&MemoryStore::new(), 1023);
        let holders = [(); 3].map(|()| builder.clone().build().unwrap());
        let mut all = Vec::new();
        // This is long enough for each holder to move.
        for _ in 0..10 {
            clock.advance(10 * SECOND);
            holders.iter().for_each(|ids| ids.renew().unwrap());
            all.extend(holders.iter().map(|ids| ids.next_id().unwrap()));
        }
        all
    };
    assert_eq!(BTreeSet::from_iter((0..20).map(run)).len(), 1);
}

#[test]
fn a_namespace_is_mature_once_it_has_a_record_in_its_lower_half_or_an_old_mark() {
    let (_, builder) = on_nodes(&MemoryStore::new(), 1023);
    let _given = builder.clone().node(0).build().unwrap();
    assert!(nodes_of(20, &builder).iter().all(|node| (1..512).contains(node)));

    let (clock, builder) = on_nodes(&MemoryStore::new(), 1023);
    // A time that a holder has only skipped is no sign of age.
    drop(builder.clone().after(Layout::TWITTER.compose(at(T / 10 * 9), 0, 0).unwrap()).build());
    builder.clone().build().unwrap().next_id().unwrap();
    clock.advance(120 * SECOND);
    assert!(nodes_of(1, &builder)[0] >= 512);
    clock.advance(MS);
    assert!(nodes_of(1, &builder)[0] < 512);
}

#[test]
fn nodes_whose_holders_vanished_come_last_and_oldest_first() {
    let store = MemoryStore::new();
    let (clock, builder) = on_nodes(&store, 3);
    for node in [1, 3, 0] {
        crash(&store, builder.clone().node(node).build().unwrap());
        clock.advance(SECOND);
    }
    clock.advance(600 * SECOND);
    assert_eq!(nodes_of(4, &builder), [2, 1, 3, 0]);
}

#[test]
fn releases_and_crashes_leave_a_bounded_number_of_records() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, Lease::new(store.clone()).renew_manually());
    for turn in 0..2000 {
        let ids = builder.clone().layout(Layout::SONYFLAKE).build().unwrap();
        ids.next_id().unwrap();
        if turn % 4 > 0 {
            crash(&store, ids);
        }
        clock.advance(61 * SECOND);
    }
    assert_eq!(marks(&store).len(), 1024);
}
