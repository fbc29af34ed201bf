//! The counter and the random field that the whole process shares.

use std::time::{Duration, Instant};

use coreflake::ObjectId;
use coreflake::object_id::{self, Generator, Handle};

use super::{LAP, tail};
use crate::support::*;

/// Takes IDs in every way that there is.
pub(super) fn take(handles: &mut [Handle; 2], count: usize) -> Vec<ObjectId> {
    let next = |call| match call % 5 {
        0 => ObjectId::new(),
        1 => object_id::next_id().unwrap(),
        2 => handles[0].generator().reserve(2).unwrap().last().unwrap(),
        way => handles[way - 3].next_id().unwrap(),
    };
    (0..count).map(next).collect()
}

pub(super) fn handles() -> [Handle; 2] {
    [Generator::new(), Generator::builder().cached_clock().build()].map(|ids| ids.unwrap().handle())
}

#[test]
fn all_generators_of_a_process_share_one_counter() {
    let threads = on_threads(6, |_| take(&mut handles(), 50_000));
    assert_distinct(threads.concat().into_iter().map(tail).collect(), 300_000);
}

/// Runs for over a second, so that it includes the start of one. That is when the coarse system
/// clock, which lags, would give the wrong second.
#[test]
fn an_id_carries_the_second_of_its_call() {
    let started = Instant::now();
    while started.elapsed() < Duration::from_millis(1100) {
        let earliest = (now() - 1) / 1000 * 1000;
        let time = ObjectId::new().time().unix_ms();
        assert!(earliest <= time && time <= now(), "{earliest} {time}");
        std::thread::sleep(Duration::from_micros(100));
    }
}

/// Whether two IDs' last 8 bytes have the same random field. Each wrap of the counter adds one to
/// that field, so values that are close count as the same.
pub(super) fn same_field(a: u64, b: u64) -> bool {
    (a / LAP).abs_diff(b / LAP) < 100
}

#[test]
fn a_reseed_reaches_threads_and_handles_that_exist() {
    let step = std::sync::Barrier::new(2);
    on_threads(2, |thread| {
        let mut handles = handles();
        let before = take(&mut handles, 5);
        step.wait();
        if thread == 0 {
            object_id::reseed().unwrap();
        }
        step.wait();
        for (old, new) in before.into_iter().zip(take(&mut handles, 5)) {
            assert!(!same_field(tail(old), tail(new)), "{old} {new}");
        }
    });
}

#[test]
fn every_bit_of_the_field_is_drawn() {
    let draw = |_| object_id::reseed().map(|()| tail(ObjectId::new()) / LAP).unwrap();
    let fields: Vec<_> = (0..100).map(draw).collect();
    for bit in 0..40 {
        let set = fields.iter().filter(|&field| field >> bit & 1 == 1).count();
        assert!(0 < set && set < 100, "bit {bit} never changes");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_handler_repeats_no_id_of_the_call_that_it_interrupts() {
    let ids = signals::interrupted_by_itself(|| tail(object_id::next_id().unwrap()).into());
    assert_distinct(ids.clone(), ids.len());
}

#[cfg(unix)]
#[test]
fn a_prefork_server_repeats_nothing_and_each_child_has_a_new_field() {
    let tails =
        |ids: Vec<ObjectId>| ids.into_iter().map(|id| tail(id).into()).collect::<Vec<u128>>();
    let mut handles = handles();
    let before = tails(take(&mut handles, 5));
    let children = [(); 2].map(|()| fork::fork(|| tails(take(&mut handles, 100_000))));
    let parent = tails(take(&mut handles, 100_000));
    let [first, second] = children.map(fork::Child::join);
    for way in 0..5 {
        for (a, b) in [(&before, &first), (&before, &second), (&first, &second)] {
            assert!(!same_field(a[way] as u64, b[way] as u64));
        }
    }
    assert_distinct([before, parent, first, second].concat(), 300_005);
}
