//! UUIDs: the addition that takes a slot, the offset that all threads must agree on, and a reseed
//! beside running calls.

use std::collections::BTreeSet;

use chacha20::ChaCha12Rng;
use chacha20::rand_core::{Rng, SeedableRng};

use super::{explore, race, sabotaged};
use crate::os;
use crate::sync::Sabotage;
use crate::uuid_v7::{self, Generator, Uuid};

/// The tick and the counter.
fn fields(id: Uuid) -> (u64, u64) {
    let (high, low) = id.as_u64_pair();
    (high >> 16, (high & 0xfff) << 30 | (low >> 32) & ((1 << 30) - 1))
}

/// A model calls this once before its race, so that all the process-wide values exist.
fn now_at(time: u64) -> Uuid {
    os::set_wall(time);
    uuid_v7::now()
}

/// Two threads each make one ID, at their own times. The first has made one at 10 before, so at that
/// time it takes the quick path. Gives each ID's tick, and how far its counter is above the lowest of
/// that tick.
fn two_calls(times: [u64; 2]) -> BTreeSet<Vec<(u64, u64)>> {
    explore(move || {
        let first = fields(now_at(10));
        let ids = race(2, move |thread| now_at(times[thread]));
        above_the_lowest(first, &ids)
    })
}

fn above_the_lowest(first: (u64, u64), ids: &[Uuid]) -> Vec<(u64, u64)> {
    let ids: Vec<_> = ids.iter().copied().map(fields).collect();
    let lowest = |tick| ids.iter().chain([&first]).filter(|id| id.0 == tick).min().unwrap().1;
    ids.iter().map(|&(tick, counter)| (tick, counter - lowest(tick))).collect()
}

#[test]
fn threads_that_open_a_tick_together_agree_on_its_offset() {
    assert_eq!(two_calls([11, 11]), [vec![(11, 0), (11, 1)], vec![(11, 1), (11, 0)]].into());
}

#[test]
fn threads_in_one_tick_get_consecutive_counters() {
    assert_eq!(two_calls([10, 10]), [vec![(10, 1), (10, 2)], vec![(10, 2), (10, 1)]].into());
}

#[test]
fn control_taking_a_slot_without_an_atomic_addition_repeats_a_counter() {
    let outcomes = sabotaged(Sabotage::AddIsALoadAndAStore, || two_calls([10, 10]));
    assert!(outcomes.contains(&vec![(10, 1), (10, 1)]));
}

#[test]
fn an_addition_that_lands_in_a_later_tick_does_not_use_the_old_offset() {
    // Either the first thread finishes in tick 10, or it drops its slot of tick 11 and takes another.
    assert_eq!(two_calls([10, 11]), [vec![(10, 1), (11, 0)], vec![(11, 2), (11, 0)]].into());
}

#[test]
fn a_call_whose_tick_has_lost_its_offset_takes_another_slot() {
    assert_eq!(two_calls([11, 10]), [vec![(11, 0), (10, 1)], vec![(11, 0), (11, 1)]].into());
}

/// One thread opens tick 10 while another opens tick 11. Then the first makes an ID at 11. Gives the
/// same as `two_calls`, for those three IDs.
fn a_late_call_between_two() -> BTreeSet<Vec<(u64, u64)>> {
    explore(|| {
        let first = fields(now_at(9));
        let mut ids = race(2, move |thread| now_at([10, 11][thread]));
        ids.push(now_at(11));
        above_the_lowest(first, &ids)
    })
}

#[test]
fn a_late_call_never_replaces_the_offset_of_a_later_tick() {
    let outcomes = a_late_call_between_two();
    assert!(outcomes.iter().flatten().all(|&(_, gap)| gap < 3), "{outcomes:?}");
    assert_eq!(BTreeSet::from_iter(outcomes.iter().map(|ids| ids[0].0)), [10, 11].into());
}

#[test]
fn a_block_and_a_single_id_that_open_a_tick_together_do_not_overlap() {
    let outcomes = explore(|| {
        let first = fields(now_at(10));
        let ids = Generator::new().unwrap();
        let threads = race(2, move |thread| {
            os::set_wall(11);
            if thread == 0 { vec![uuid_v7::now()] } else { ids.reserve(2).unwrap().collect() }
        });
        above_the_lowest(first, &threads.concat())
    });
    assert_eq!(outcomes, [vec![(11, 0), (11, 1), (11, 2)], vec![(11, 2), (11, 0), (11, 1)]].into());
}

#[test]
fn control_a_tick_that_is_not_released_with_its_offset_lets_an_old_one_come_back() {
    let outcomes = sabotaged(Sabotage::CasIsRelaxed, a_late_call_between_two);
    assert!(outcomes.iter().flatten().any(|&(_, gap)| gap >= 3));
}

#[test]
fn control_storing_the_offset_without_a_cas_breaks_the_order() {
    let outcomes = sabotaged(Sabotage::CasIsAPlainStore, || two_calls([11, 11]));
    assert!(outcomes.iter().flatten().any(|&(_, gap)| gap > 1));
}

/// The first values of the generator that the OS's nth draw seeded.
fn stream_of(draw: u64) -> [u32; 16] {
    let mut seed = [0; 32];
    seed[..8].copy_from_slice(&(draw << 56).to_le_bytes());
    let mut generator = ChaCha12Rng::from_seed(seed);
    [(); 16].map(|()| generator.next_u32())
}

/// One thread reseeds while another, whose seed a snapshot would hold, makes an ID through a warm
/// handle. Afterwards the handle makes one more. Gives the tick of the racing ID and of the later
/// one, and whether the later one has any bits from the old seed.
fn reseed_beside_a_handle() -> BTreeSet<(u64, u64, bool)> {
    explore(move || {
        os::set_wall(10);
        let mut local = Generator::new().unwrap().handle();
        // It takes three calls for a handle to trust its reading of the clock.
        let [.., first] = [(); 3].map(|()| local.next_id().unwrap());
        let old_stream = stream_of(os::DRAWS.get());
        assert!(old_stream.contains(&(first.as_u128() as u32)));
        now_at(10);

        let reseed = loom::thread::spawn(|| {
            os::set_wall(10);
            uuid_v7::reseed().unwrap();
        });
        let racing = local.next_id().unwrap();
        reseed.join().unwrap();
        let later = local.next_id().unwrap();
        assert!(first < racing && racing < later);

        // A sequence is small, so it leaves the offset's high bits as they were drawn.
        let (tick, counter) = fields(later);
        let is_old = old_stream.iter().any(|&old| {
            let as_part = |bits: u32| u64::from(old >> (32 - bits));
            old == later.as_u128() as u32
                || as_part(14) == counter >> 14 & 0x3fff
                || as_part(13) == counter >> 28
        });
        (fields(racing).0, tick, is_old)
    })
}

#[test]
fn a_reseed_drops_a_handles_block_and_its_seed() {
    for is_reading_fresh in [true, false] {
        os::IS_COUNTER_STILL.set(is_reading_fresh);
        assert_eq!(reseed_beside_a_handle(), [(10, 11, false), (11, 11, false)].into());
    }
}

#[test]
fn control_a_reseed_that_stays_in_its_tick_keeps_the_old_offset() {
    let outcomes = sabotaged(Sabotage::FetchOrOnlyLoads, reseed_beside_a_handle);
    assert!(outcomes.iter().any(|&(_, _, is_old)| is_old));
}

#[test]
fn threads_agree_on_a_seed_version_that_the_parent_did_not_have() {
    let outcomes = explore(|| {
        let words = os::process_words().unwrap();
        words.change_seed_version();
        assert_eq!(words.seed_version(), 1);
        words.wipe();
        race(2, |_| words.seed_version())
    });
    assert_eq!(outcomes, [vec![2, 2], vec![3, 3]].into());
}
