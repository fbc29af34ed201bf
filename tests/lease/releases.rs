use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use coreflake::ErrorKind::{LeaseReleased, StoreUnavailable};
use coreflake::lease::{Fault, Lease, MemoryStore};
use coreflake::{Clock, Generator, Layout};

use crate::support::*;
use crate::{SECOND, lease, manual_lease, marks, process};

#[test]
fn a_release_ends_the_lease_for_all_clones_and_gives_the_unused_time_back() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, lease(&store));
    let ids = builder.layout(Layout::SONYFLAKE).build().unwrap();
    let (clone, mut local) = (ids.clone(), ids.handle());
    ids.next_id().unwrap();
    clock.advance(SECOND);
    ids.release().unwrap();

    assert_eq!(marks(&store), [(T + 9, false)]);
    assert_fails(clone.next_id(), LeaseReleased, &["released"]);
    assert_fails(local.next_id(), LeaseReleased, &[]);
    assert_fails(clone.renew(), LeaseReleased, &[]);
    let status = clone.lease_status().unwrap();
    assert_eq!((status.time_left, status.last_error), (Duration::ZERO, None));
    assert_eq!(clone.release(), Ok(()));
}

#[test]
fn the_last_drop_releases_and_stops_the_thread() {
    let store = Arc::new(MemoryStore::new());
    let ids = process(T, Lease::new(Arc::clone(&store))).1.build().unwrap();
    let mut local = ids.handle();
    drop(ids);
    local.next_id().unwrap();
    assert_eq!(marks(&store), [(T + 60_000, true)]);
    drop(local);
    assert_eq!((marks(&store), Arc::strong_count(&store)), (vec![(T, false)], 1));
}

/// Counts its readings, of which the renewal thread makes some in each turn.
struct Counting(Arc<AtomicU64>);

impl Clock for Counting {
    fn wall(&self) -> Duration {
        Duration::from_millis(T)
    }
    fn monotonic(&self) -> Duration {
        self.0.fetch_add(1, Ordering::Relaxed);
        Duration::ZERO
    }
}

#[test]
fn the_thread_does_nothing_after_a_release_has_returned() {
    for _ in 0..50 {
        let readings = Arc::new(AtomicU64::new(0));
        let builder = Generator::builder().clock(Counting(Arc::clone(&readings)));
        let ids = builder.lease(lease(&MemoryStore::new())).build().unwrap();
        std::thread::sleep(MS);
        ids.release().unwrap();
        let at_the_release = readings.load(Ordering::Relaxed);
        // A drop waits for the thread too.
        drop(ids);
        assert_eq!(readings.load(Ordering::Relaxed), at_the_release);
    }
}

#[test]
fn a_release_never_goes_below_the_mark_that_it_found() {
    let store = MemoryStore::new();
    drop(process(T, manual_lease(&store)).1.build());
    assert_eq!(marks(&store), [(0, false)]);
    process(T, manual_lease(&store)).1.build().unwrap().next_id().unwrap();
    drop(process(T + 5000, manual_lease(&store)).1.build());
    assert_eq!(marks(&store), [(T, false)]);
}

#[test]
fn a_failed_release_stops_the_ids_and_can_be_tried_again() {
    let store = MemoryStore::new();
    let set = process(T, manual_lease(&store)).1.build_per_core(2).unwrap();
    store.set_fault(Some(Fault::Unreachable));
    assert_fails(set.release(), StoreUnavailable, &[]);
    set.generators().iter().for_each(|ids| assert_fails(ids.next_id(), LeaseReleased, &[]));
    store.set_fault(None);
    assert_eq!((set.release(), marks(&store)), (Ok(()), vec![(0, false); 2]));
}

#[test]
fn a_late_release_leaves_the_next_holder_alone() {
    let store = MemoryStore::new();
    let paused = process(T, manual_lease(&store)).1.build().unwrap();
    let _next = process(T + 61_000, manual_lease(&store)).1.build().unwrap();
    paused.release().unwrap();
    assert_eq!(marks(&store), [(T + 121_000, true)]);
}

#[test]
fn nodes_come_back_through_5000_cycles() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, manual_lease(&store).namespace_nodes(0..=3));
    let (mut holders, mut all) = (VecDeque::new(), Vec::new());
    for _ in 0..5000 {
        holders.push_back(builder.clone().build().unwrap());
        all.extend(holders.iter().map(|ids| ids.next_id().unwrap()));
        if holders.len() == 3 {
            holders.pop_front();
        }
        clock.advance(MS);
    }
    assert_distinct(all, 3 * 5000 - 3);
}

#[test]
fn without_a_lease_there_is_nothing_to_renew_or_release() {
    let ids: Generator = manual().1.build().unwrap();
    assert_eq!((ids.lease_status(), ids.renew(), ids.release()), (None, Ok(()), Ok(())));
    assert!(ids.next_id().is_ok());
}
