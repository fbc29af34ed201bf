//! Process-wide state under racing first uses.

use std::sync::Arc;

use loom::cell::UnsafeCell;

use super::{builder, explore, layout, race, slot};
use crate::clock::{Clock, ManualClock};
use crate::os::{self, OnceMap};
use crate::snowflake::{self, Generator};
use crate::timestamp::Timestamp;

/// Loom reports a read of it that is not ordered after its construction.
struct Tracked(UnsafeCell<usize>);

// SAFETY: it is never written after construction.
unsafe impl Sync for Tracked {}

#[test]
fn racers_agree_on_each_keys_value_and_see_its_contents() {
    let outcomes = explore(|| {
        let map = Arc::new(OnceMap::new());
        race(3, move |thread| {
            let value = map.get_or_make(thread == 2, || Ok(Tracked(UnsafeCell::new(thread))));
            // SAFETY: nothing writes to the cell.
            value.unwrap().0.with(|value| unsafe { *value })
        })
    });
    assert_eq!(outcomes, [vec![0, 0, 2], vec![1, 1, 2]].into());
}

#[test]
fn racing_first_builds_share_one_state() {
    let outcomes = explore(|| {
        os::process_words().unwrap().generation();
        race(2, |_| {
            os::set_wall(10);
            let ids = Generator::builder().layout(layout(2)).node(1).build().unwrap();
            slot(&ids, ids.next_id().unwrap())
        })
    });
    // Tick 10 counts as used, in case a process that just exited had it.
    assert_eq!(outcomes, [vec![(11, 0), (11, 1)], vec![(11, 1), (11, 0)]].into());
}

#[test]
fn threads_agree_on_a_generation_that_the_parent_did_not_have() {
    let outcomes = explore(|| {
        let words = os::process_words().unwrap();
        assert_eq!(words.generation().0, 1);
        words.wipe();
        race(2, |_| words.generation().0)
    });
    assert_eq!(outcomes, [vec![2, 2], vec![3, 3]].into());
}

#[test]
fn threads_take_the_installed_nodes_in_turn() {
    let outcomes = explore(|| {
        os::set_wall(10);
        snowflake::install(builder(2).node(1).build_per_core(2).unwrap()).unwrap();
        race(2, |_| {
            os::set_wall(10);
            [(); 2].map(|()| layout(2).decode(snowflake::try_next_id().unwrap()).node())
        })
    });
    assert_eq!(outcomes, [vec![[1, 1], [2, 2]], vec![[2, 2], [1, 1]]].into());
}

#[test]
fn a_manual_clock_loses_no_advance() {
    let outcomes = explore(|| {
        let clock = ManualClock::new(Timestamp::UNIX_EPOCH);
        let shared = clock.clone();
        race(2, move |_| shared.advance(std::time::Duration::from_secs(1)));
        (clock.wall().as_secs(), clock.monotonic().as_secs())
    });
    assert_eq!(outcomes, [(2, 2)].into());
}

/// One thread replaces node 3 with node 1 and makes a call, while another makes two calls in the
/// same tick. The lower node would put that thread's IDs out of order if it stayed in the tick.
#[test]
fn a_replacement_keeps_each_threads_order() {
    let outcomes = explore(|| {
        os::set_wall(9);
        snowflake::install(builder(17).node(3).build().unwrap()).unwrap();
        let new =
            builder(17).node(1).max_lead(std::time::Duration::from_millis(2)).build().unwrap();
        let threads = race(2, move |thread| {
            os::set_wall(20);
            if thread == 0 {
                snowflake::reinstall(new.clone());
            }
            let calls = (0..=thread).map(|_| snowflake::try_next_id().unwrap());
            calls.collect::<Vec<_>>()
        });
        assert!(threads[1][0] < threads[1][1]);
        assert!(!threads[1].contains(&threads[0][0]));
        threads.concat().iter().map(|&id| layout(17).decode(id).node()).collect::<Vec<_>>()
    });
    assert_eq!(outcomes, [vec![1, 3, 3], vec![1, 3, 1], vec![1, 1, 1]].into());
}

#[test]
fn racing_replacements_agree_on_the_last() {
    let outcomes = explore(|| {
        os::set_wall(10);
        let new = [1, 2].map(|node| builder(2).node(node).build().unwrap());
        race(2, move |thread| snowflake::reinstall(new[thread].clone()));
        snowflake::installed().unwrap().generators()[0].node()
    });
    assert_eq!(outcomes, [1, 2].into());
}
