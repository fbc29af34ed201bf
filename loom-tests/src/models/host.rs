//! Processes of one host on one node. Each thread is a process, with its own opening of the file.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::{
    IS_SEARCH_SHORT, ThreadClock, explore, has_duplicate, layout, race, sabotaged, slot, with,
};
use crate::clock::{ClockChoice, ClockSource};
use crate::engine::{Engine, Grant, Rules, Slot, State};
use crate::os;
use crate::snowflake::Generator;
use crate::snowflake::host::{self, Reservation};
use crate::sync::{Ordering, Sabotage};
use crate::timestamp::Timestamp;

/// With one bit of sequence, this is the last slot of `tick`.
const fn end_of(tick: u64) -> u64 {
    2 * tick + 1
}

/// Starts on the fixed node in tick 10, with a generator of this thread's own, and makes a call in
/// tick 11. This gives the ID's slot.
fn first_fixed_slot() -> u64 {
    let bits = layout(1).bits;
    let words = host::join(&bits, 1, Slot(end_of(10))).unwrap();
    let state = State::on(words, Grant::unlimited(&bits, 1)).unwrap();
    let clock = ClockSource::start(&ClockChoice::Custom(Arc::new(ThreadClock))).unwrap();
    let engine = Engine::new(state, clock, bits, Rules::new(2, 0, u64::MAX), Duration::ZERO);
    let ids = Generator::from_parts(engine, layout(1), None);
    os::set_wall(11);
    let (tick, sequence) = slot(&ids, ids.try_next_id().unwrap());
    2 * tick + u64::from(sequence)
}

fn reserve() -> Option<Reservation> {
    os::set_wall(10);
    Reservation::new(layout(1), 1)
}

fn on_one_host<T: Ord + Send + 'static>(model: fn() -> T) -> BTreeSet<T> {
    let model = move || {
        // Other models check the set-up of a process, which would only multiply the interleavings.
        os::process_words().unwrap().generation();
        model()
    };
    with(&os::HAS_HOST_FILE, || explore(model))
}

/// For the models that begin with a look at each lock, whose full search takes minutes.
fn on_one_host_briefly<T: Ord + Send + 'static>(model: fn() -> T) -> BTreeSet<T> {
    with(&IS_SEARCH_SHORT, || on_one_host(model))
}

/// A lease that may issue up to tick 20 asks for 30, while a fixed node starts. This gives the
/// lease's last tick, and the fixed node's first.
fn renewal_beside_a_fixed_node() -> BTreeSet<Vec<u64>> {
    on_one_host(|| {
        let lease = reserve().unwrap();
        assert!(lease.extend(Timestamp::from_unix_ms(20)));
        race(2, move |thread| match thread {
            0 if lease.extend(Timestamp::from_unix_ms(30)) => 30,
            0 => 20,
            _ => first_fixed_slot() / 2,
        })
    })
}

#[test]
fn a_fixed_node_starts_above_every_mark_that_a_lease_is_granted() {
    assert_eq!(renewal_beside_a_fixed_node(), [vec![20, 21], vec![20, 31], vec![30, 31]].into());
}

#[test]
fn control_a_fixed_node_that_ignores_the_mark_meets_the_lease() {
    let outcomes = sabotaged(Sabotage::RaiseDoesNothing, renewal_beside_a_fixed_node);
    assert!(outcomes.iter().any(|ticks| ticks[1] <= ticks[0]));
}

#[test]
fn a_claim_and_a_fixed_node_that_start_together_keep_apart() {
    let outcomes = on_one_host_briefly(|| {
        race(2, |thread| match thread {
            0 => reserve().filter(|lease| lease.extend(Timestamp::from_unix_ms(20))).map(|_| 20),
            _ => Some(first_fixed_slot() / 2),
        })
    });
    let expected = [[None, Some(11)], [None, Some(21)], [Some(20), Some(21)]];
    assert_eq!(outcomes, expected.map(Vec::from).into());
}

#[test]
fn one_of_two_racing_claims_finds_the_node_shared() {
    let outcomes = on_one_host(|| {
        race(2, |_| reserve().unwrap()).iter().map(Reservation::is_shared).collect()
    });
    assert_eq!(outcomes, [vec![true, false], vec![false, true]].into());
}

/// The word was left two hours ahead.
fn starts_after_a_wrong_clock() -> BTreeSet<Vec<u64>> {
    on_one_host_briefly(|| {
        let file = os::HostFile::open("").unwrap();
        file.words().last.store(end_of(7_200_000), Ordering::Relaxed);
        race(2, |_| first_fixed_slot())
    })
}

#[test]
fn processes_that_start_together_clear_a_wrong_clock_once() {
    assert_eq!(starts_after_a_wrong_clock(), [vec![22, 23], vec![23, 22]].into());
}

#[test]
fn control_clearing_the_word_by_a_plain_store_repeats_an_id() {
    let outcomes = sabotaged(Sabotage::RelaxedCasIsAPlainStore, starts_after_a_wrong_clock);
    assert!(outcomes.iter().any(has_duplicate));
}
