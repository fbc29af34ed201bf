//! Fixed nodes and reservations on real files. Each opening of a file is on its own, as it is in
//! another process or in another copy of the crate.
//!
//! These tests use real atomics and locks, so they stand outside `snowflake`, which loom compiles.

use std::fs;

use crate::engine::Slot;
use crate::os::{NodeWords, Shared};
use crate::snowflake::Layout;
use crate::snowflake::host::{self, Reservation};
use crate::sync::Ordering::Relaxed;
use crate::timestamp::Timestamp;

/// Node 1 of a layout that no other test or test run has. Its epoch is still to come, so the
/// real clock always counts as tick 0.
struct Node(Layout);

impl Node {
    fn new() -> Self {
        let epoch = 4_000_000_000_000 + fastrand::u64(..1 << 40);
        Self(format!("time=41,node=10,seq=1,epoch={epoch}").parse().unwrap())
    }

    fn at(&self, tick: u64) -> Timestamp {
        self.0.bits.start_of(tick)
    }

    fn fix(&self) -> Shared<NodeWords> {
        host::join(&self.0.bits, 1, Slot(0)).unwrap()
    }

    fn reserve(&self) -> Option<Reservation> {
        Reservation::new(self.0, 1)
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let mark = format!("-epoch{}-", self.0.epoch().unix_ms());
        let paths = fs::read_dir("/dev/shm").unwrap().map(|file| file.unwrap().path());
        for path in paths.filter(|path| path.to_string_lossy().contains(&mark)) {
            fs::remove_file(path).unwrap();
        }
    }
}

fn last_tick(words: &NodeWords) -> u64 {
    words.last.load(Relaxed) / 2
}

#[test]
fn two_copies_of_the_crate_in_one_process_share_a_word() {
    let node = Node::new();
    let (first, second) = (node.fix(), node.fix());
    first.last.store(2 * 7, Relaxed);
    assert_eq!(last_tick(&second), 7);
    assert_eq!(last_tick(&host::join(&node.0.bits, 2, Slot(0)).unwrap()), 0);
}

#[test]
fn a_node_can_be_shared_with_another_lease_but_not_with_a_fixed_node() {
    let node = Node::new();
    let reservation = node.reserve().unwrap();
    assert_eq!(reservation.previous_mark(), Timestamp::UNIX_EPOCH);
    assert!(!reservation.is_shared() && node.reserve().unwrap().is_shared());
    drop(reservation);

    let fixed = node.fix();
    fixed.last.store(2 * 7, Relaxed);
    assert!(node.reserve().is_none());
    drop(fixed);
    assert_eq!(node.reserve().unwrap().previous_mark(), node.at(7));
}

#[test]
fn the_next_holder_follows_a_release_or_else_the_mark() {
    let node = Node::new();
    let reserve_until = |mark| node.reserve().filter(|own| own.extend(node.at(mark))).unwrap();
    reserve_until(100).release(node.at(10));
    assert_eq!(node.reserve().unwrap().previous_mark(), node.at(10));
    // A holder that issued nothing hands back none of its predecessor's time.
    reserve_until(200).release(Timestamp::UNIX_EPOCH);
    assert_eq!(node.reserve().unwrap().previous_mark(), node.at(10));
    drop(reserve_until(300));
    assert_eq!(node.reserve().unwrap().previous_mark(), node.at(300));
    drop(reserve_until(3_600_001));
    assert_eq!(node.reserve().unwrap().previous_mark(), Timestamp::UNIX_EPOCH, "a wrong clock");
}

#[test]
fn a_fixed_node_that_starts_second_goes_above_the_mark_and_ends_the_renewals() {
    let node = Node::new();
    let reservation = node.reserve().unwrap();
    assert!(reservation.extend(node.at(100)) && reservation.extend(node.at(200)));
    let fixed = node.fix();
    assert_eq!(fixed.last.load(Relaxed), 2 * 200 + 1);
    assert!(!reservation.extend(node.at(300)));
    drop(fixed);
    assert!(!reservation.extend(node.at(300)), "it may have issued IDs before it ended");
    reservation.release(node.at(50));
    assert_eq!(last_tick(&node.fix()), 200);
}

#[test]
fn a_fixed_node_goes_above_every_lease_that_shares_the_node() {
    for first_to_go in 0..2 {
        let node = Node::new();
        let mut leases = vec![node.reserve().unwrap(), node.reserve().unwrap()];
        assert!(leases.iter().all(|lease| lease.extend(node.at(100))));
        leases.remove(first_to_go).release(node.at(10));
        assert_eq!(last_tick(&node.fix()), 100);
        assert!(!leases[0].extend(node.at(200)));
        assert_eq!(last_tick(&node.fix()), 100, "a refused lease moves no fixed node");
    }
}
