//! Tests on seeded generators. Each has its own counter, so other tests cannot disturb it.

use std::time::Duration;

use coreflake::ErrorKind::{InvalidSetting, TimeOutOfRange};
use coreflake::object_id::Generator;
use coreflake::{ManualClock, ObjectId};

use super::{LAP, tail};
use crate::support::*;

fn frozen(seed: u64) -> (ManualClock, Generator) {
    let clock = ManualClock::new(at(T));
    (clock.clone(), Generator::builder().clock(clock).seed(seed).build().unwrap())
}

fn skip(ids: &Generator, mut count: u64) {
    while count > 0 {
        count -= ids.reserve(count.min(1 << 20) as usize).unwrap().len() as u64;
    }
}

#[test]
fn append_ids_adds_exactly_that_many() {
    let mut ids = vec![ObjectId::MIN];
    frozen(1).1.append_ids(&mut ids, 10_000).unwrap();
    assert_distinct(ids, 10_001);
}

#[test]
fn a_handle_reads_a_users_clock_once_for_each_id() {
    /// Each reading is a second later than the one before.
    struct Ticking(ManualClock);

    impl coreflake::Clock for Ticking {
        fn wall(&self) -> Duration {
            self.0.advance(Duration::from_secs(1));
            self.0.wall()
        }
        fn monotonic(&self) -> Duration {
            self.0.monotonic()
        }
    }

    let clock = Ticking(ManualClock::new(at(T)));
    let mut local = Generator::builder().clock(clock).seed(1).build().unwrap().handle();
    let times = [(); 3].map(|()| local.next_id().unwrap().time().unix_ms() - T);
    assert_eq!(times, [1000, 2000, 3000]);
}

#[test]
fn a_seed_fixes_the_ids() {
    let first = |seed| frozen(seed).1.next_id().unwrap().to_string();
    assert_eq!(
        [first(1), first(1), first(2)],
        ["659200809e3779b97f4a7c15", "659200809e3779b97f4a7c15", "659200803c6ef372fe94f82a"]
    );
}

#[test]
fn the_first_lap_follows_the_specification_and_the_next_has_a_new_field() {
    let (_, ids) = frozen(1);
    skip(&ids, LAP - 0x4a_7c15 - 1);
    let next = || tail(ids.next_id().unwrap());
    assert_eq!([next(), next()], [0x9e37_79b9_7fff_ffff, 0x9e37_79b9_7f00_0000]);
    skip(&ids, 0x4a_7c15 - 2);
    let block: Vec<_> = ids.reserve(2).unwrap().map(tail).collect();
    assert_eq!(block, [0x9e37_79b9_7f4a_7c14, 0x9e37_79b9_804a_7c15]);
}

#[test]
fn a_handle_gives_the_same_tails_as_its_generator_across_a_wrap_and_a_lap() {
    for before_the_edge in [LAP - 0x4a_7c15 - 700, LAP - 700] {
        let [shared, owned] = [(); 2].map(|()| frozen(1).1);
        skip(&shared, before_the_edge);
        skip(&owned, before_the_edge);
        let mut local = owned.handle();
        (0..3000).for_each(|_| assert_eq!(local.next_id(), shared.next_id()));
    }
}

#[test]
fn nothing_repeats_when_all_32_bits_wrap_on_a_frozen_clock() {
    // With seed 0, an ID's last 8 bytes are the number of IDs before it. So the first ID of each
    // block is enough to show that no blocks overlap.
    let (_, ids) = frozen(0);
    let first_of_a_block = || tail(ids.reserve(4096).unwrap().next().unwrap());
    let threads = on_threads(4, |_| (0..600_000).map(|_| first_of_a_block()).collect::<Vec<_>>());
    threads.iter().for_each(|firsts| assert_increasing(firsts));
    assert!(threads.concat().iter().all(|first| first % 4096 == 0));
    assert_distinct(threads.concat(), 2_400_000);
    assert!(first_of_a_block() > 2 << 32);
}

#[test]
fn ids_follow_a_clock_that_goes_back_and_stay_distinct() {
    let (clock, ids) = frozen(3);
    let mut local = ids.handle();
    let mut all = Vec::new();
    for time in [T, T + 1999, T, 0, 2_147_483_648_000, T] {
        clock.set_wall(at(time));
        let mut batch: Vec<ObjectId> = (0..1500).map(|_| local.next_id().unwrap()).collect();
        batch.extend(ids.reserve(10).unwrap().chain(ids.next_id()));
        assert!(batch.iter().all(|id| id.time() == at(time / 1000 * 1000)));
        all.extend(batch.into_iter().map(tail));
    }
    assert_distinct(all, 6 * 1511);
    clock.advance(Duration::MAX);
    assert!(local.generator().next_id().is_ok());
}

#[test]
fn a_backfill_gets_distinct_ids_of_its_second() {
    let (_, ids) = frozen(4);
    let old: Vec<_> = (0..5000).map(|_| ids.next_id_at(at(1_000_000_000_500)).unwrap()).collect();
    assert!(old.iter().all(|id| id.time() == at(1_000_000_000_000)));
    assert_distinct(old, 5000);
    assert_fails(ids.next_id_at(at(1000 << 32)), TimeOutOfRange, &["2106"]);
}

#[test]
fn a_block_holds_1_to_4096_ids() {
    let (_, ids) = frozen(5);
    assert_eq!(
        [1, 4096, usize::MAX].map(|count| ids.reserve(count).unwrap().count()),
        [1, 4096, 4096]
    );
    assert_fails(ids.reserve(0), InvalidSetting, &["count 0"]);
}

#[test]
fn debug_shows_the_chosen_clock_and_not_the_random_field() {
    let builder = Generator::builder().cached_clock();
    assert!(format!("{builder:?}").contains("clock: cached"), "{builder:?}");
    assert_eq!(format!("{:?}", frozen(1).1), "Generator { .. }");
    assert_eq!(format!("{:?}", frozen(1).1.handle()), "Handle(Generator { .. })");
}

#[test]
fn a_handle_counts_on_from_the_seed_and_reserves_1024_at_a_time() {
    let (_, ids) = frozen(0);
    let mut local = ids.handle();
    let mut take = |count| (0..count).map(|_| tail(local.next_id().unwrap())).collect::<Vec<_>>();
    assert_eq!(take(1024), Vec::from_iter(0..1024));
    assert_eq!(tail(ids.next_id().unwrap()), 1024);
    assert_eq!(take(2), [1025, 1026]);
    assert_eq!(tail(ids.next_id().unwrap()), 2049);
}

#[test]
fn each_half_of_the_32_bit_counter_goes_on_from_the_one_before() {
    let (_, ids) = frozen(0);
    for half in 1..=2 {
        skip(&ids, 1 << 31);
        // When the counter crosses a multiple of 2^31, the call that notices discards the numbers
        // that it took and tries again, so a few are skipped.
        let lost = tail(ids.next_id().unwrap()).checked_sub(half << 31);
        assert!(lost.is_some_and(|lost| lost <= half * 4096), "{lost:?} in half {half}");
    }
}
