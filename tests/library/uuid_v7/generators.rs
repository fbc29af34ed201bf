//! Generators on a manual clock. Each has its own state, so other tests cannot disturb it.

use std::collections::BTreeSet;
use std::time::Duration;

use coreflake::ErrorKind::{InvalidSetting, TimeOutOfRange};
use coreflake::uuid_v7::{self, Generator, Uuid};
use coreflake::{Clock, ManualClock};
use proptest::prelude::*;

use super::{counter, fresh_bits, unix_ms};
use crate::support::*;

const PER_TICK: usize = 1 << 19;
/// A clock is ignored from here on.
const YEAR_2492: u64 = 15 << 40;

fn frozen(time: u64) -> (ManualClock, Generator) {
    let clock = ManualClock::new(at(time));
    (clock.clone(), Generator::builder().clock(clock).build().unwrap())
}

/// One ID from the generator, a handle and a block.
fn each_way(ids: &Generator) -> [Uuid; 3] {
    let single = ids.next_id().unwrap();
    [single, ids.handle().next_id().unwrap(), ids.reserve(5).unwrap().next().unwrap()]
}

/// Fails unless each of the low `bits` bits is set in about half of `values`.
#[track_caller]
fn assert_random(values: &[u64], bits: u32) {
    for bit in 0..bits {
        let ones = values.iter().filter(|&&value| value >> bit & 1 == 1).count();
        // With 2,000 values, this is nine standard deviations either way.
        assert!((0.4..0.6).contains(&(ones as f64 / values.len() as f64)), "bit {bit}: {ones}");
    }
}

#[test]
fn processes_differ_in_73_random_bits() {
    let firsts: Vec<Uuid> = (0..2000).map(|_| frozen(T).1.next_id().unwrap()).collect();
    assert_random(&firsts.iter().map(|&id| counter(id)).collect::<Vec<_>>(), 41);
    assert_random(&firsts.iter().map(|&id| fresh_bits(id).into()).collect::<Vec<_>>(), 32);
    assert!(firsts.iter().all(|&id| counter(id) >> 41 == 0), "the top bit is room to count");
}

#[test]
fn the_counter_counts_within_a_millisecond_and_starts_anew_in_the_next() {
    let (clock, ids) = frozen(T);
    let mut starts = Vec::new();
    for tick in T..T + 2000 {
        let [first, second] = [(); 2].map(|()| ids.next_id().unwrap());
        assert_eq!((unix_ms(first), counter(second)), (tick, counter(first) + 1));
        starts.push(counter(first));
        clock.advance(MS);
    }
    assert_random(&starts, 41);
}

#[test]
fn every_way_gives_each_id_32_fresh_bits() {
    let (_, ids) = frozen(T);
    let mut local = ids.handle();
    for list in [
        (0..2000).map(|_| ids.next_id().unwrap()).collect::<Vec<_>>(),
        (0..2000).map(|_| local.next_id().unwrap()).collect(),
        ids.reserve(2000).unwrap().collect(),
        (0..2000).map(|_| ids.reserve(1).unwrap().next().unwrap()).collect(),
    ] {
        assert_increasing(&list);
        assert_random(&list.iter().map(|&id| fresh_bits(id).into()).collect::<Vec<_>>(), 32);
    }
}

#[test]
fn a_used_up_millisecond_runs_into_the_next_without_waiting() {
    let (_, ids) = frozen(T);
    let mut list: Vec<Uuid> = Vec::new();
    ids.append_ids(&mut list, PER_TICK + 1).unwrap();
    list.extend(each_way(&ids));
    assert_increasing(&list);
    assert_eq!([list[PER_TICK - 1], list[PER_TICK]].map(unix_ms), [T, T + 1]);
}

#[test]
fn ids_go_on_from_the_last_one_when_the_clock_steps_back() {
    let (clock, ids) = frozen(T);
    let mut list = each_way(&ids).to_vec();
    clock.step_back(Duration::from_secs(8 * 3600));
    list.extend(each_way(&ids));
    assert_increasing(&list);
    assert!(list.iter().all(|&id| unix_ms(id) == T));
}

#[test]
fn a_clock_beyond_the_year_2492_is_ignored() {
    let (clock, ids) = frozen(T);
    ids.next_id().unwrap();
    clock.set_wall(at(YEAR_2492));
    assert_eq!(each_way(&ids).map(unix_ms), [T; 3]);
    clock.set_wall(at(YEAR_2492 - 1));
    let mut list: Vec<Uuid> = Vec::new();
    ids.append_ids(&mut list, PER_TICK + 1).unwrap();
    assert_eq!([list[0], list[PER_TICK]].map(unix_ms), [YEAR_2492 - 1, YEAR_2492]);
}

#[test]
fn the_most_extreme_clocks_still_give_ids() {
    struct Stuck(Duration);

    impl Clock for Stuck {
        fn wall(&self) -> Duration {
            self.0
        }
        fn monotonic(&self) -> Duration {
            self.0
        }
    }

    for time in [Duration::ZERO, Duration::MAX] {
        let list = each_way(&Generator::builder().clock(Stuck(time)).build().unwrap());
        assert_increasing(&list);
        assert_eq!(list.map(unix_ms), [0; 3]);
        assert!(counter(list[0]) > 1, "even the first tick has a random offset");
    }
}

#[test]
fn a_handle_drops_its_block_once_another_caller_has_moved_on() {
    let (_, ids) = frozen(T);
    let mut local = ids.handle();
    let early = local.next_id().unwrap();
    ids.append_ids(&mut Vec::<Uuid>::new(), PER_TICK).unwrap();
    assert_eq!([early, local.next_id().unwrap()].map(unix_ms), [T, T + 1]);
}

#[test]
fn a_seed_fixes_the_ids_on_any_thread() {
    let seeded = |seed| {
        let ids = Generator::builder().clock(ManualClock::new(at(T))).seed(seed).build().unwrap();
        let old = [(); 2].map(|()| ids.next_id_at(at(5)).unwrap());
        [&each_way(&ids)[..], &old].concat()
    };
    assert_eq!(on_threads(2, |_| seeded(1)), [seeded(1), seeded(1)]);
    assert_distinct([seeded(1), seeded(2)].concat().into_iter().map(fresh_bits).collect(), 10);
}

/// The digest is of the IDs that version 0.1.1 gives.
#[test]
fn a_seed_gives_the_same_ids_in_every_release() {
    let clock = ManualClock::new(at(T));
    let ids = Generator::builder().clock(clock.clone()).seed(1).build().unwrap();
    let (mut local, mut list) = (ids.handle(), Vec::new());
    for round in 0..4 {
        if round != 1 {
            list.extend([(); 2].map(|()| ids.next_id().unwrap()));
        }
        list.extend(ids.reserve(300).unwrap());
        list.extend((0..500).map(|_| local.next_id().unwrap()));
        list.push(ids.next_id().unwrap());
        if round == 2 { clock.step_back(5 * MS) } else { clock.advance(MS) }
    }
    let digest = list.iter().fold(0_u128, |digest, id| digest.rotate_left(1) ^ id.as_u128());
    assert_eq!(digest, 0x37b7_509a_5dcb_eaf0_f194_f156_1f64_6b40);
}

#[test]
fn an_id_for_a_past_time_is_random_and_leaves_the_generator_alone() {
    let (_, ids) = frozen(T);
    let old: Vec<Uuid> = (0..2000).map(|row| ids.next_id_at(at(T + row)).unwrap()).collect();
    assert!(old.iter().map(|&id| unix_ms(id)).eq(T..T + 2000));
    assert_random(&old.iter().map(|&id| counter(id)).collect::<Vec<_>>(), 41);
    assert_random(&old.iter().map(|&id| fresh_bits(id).into()).collect::<Vec<_>>(), 32);
    assert_eq!(unix_ms(ids.next_id().unwrap()), T);

    let firsts = (0..2000).map(|_| counter(frozen(T).1.next_id_at(at(5)).unwrap()));
    assert_random(&firsts.collect::<Vec<_>>(), 41);

    assert_eq!(unix_ms(ids.next_id_at(at((1 << 48) - 1)).unwrap()), (1 << 48) - 1);
    assert_fails(ids.next_id_at(at(1 << 48)), TimeOutOfRange, &["10889"]);
}

#[test]
fn a_backfill_keeps_the_order_of_sorted_rows_even_beside_other_backfills() {
    let seeded = Generator::builder().seed(1).build().unwrap();
    for ids in [Generator::new().unwrap(), seeded] {
        let lists = on_threads(3, |thread| {
            let time_of = |row: u64| at(T + thread as u64 * 500 + row / 10);
            (0..20_000).map(|row| ids.next_id_at(time_of(row)).unwrap()).collect::<Vec<_>>()
        });
        lists.iter().for_each(|list| assert_increasing(list));
        assert_distinct(lists.concat().iter().map(|id| id.as_u128() >> 32).collect(), 60_000);
    }
}

#[test]
fn a_block_knows_its_length_all_the_way() {
    let mut block = frozen(T).1.reserve(1000).unwrap();
    for left in (0..1000).rev() {
        assert!(block.next().is_some());
        assert_eq!(block.len(), left);
    }
    assert_eq!([block.next(), block.next()], [None; 2]);
}

#[test]
fn a_block_has_1_to_4096_ids_and_does_not_show_them() {
    let (_, ids) = frozen(T);
    assert_fails(ids.reserve(0), InvalidSetting, &["count 0"]);
    assert_eq!(format!("{:?}", ids.reserve(usize::MAX).unwrap()), "Block { len: 4096, .. }");
}

#[test]
fn a_generator_and_its_handle_do_not_show_their_seed() {
    let ids = Generator::builder().seed(12345).build().unwrap();
    assert_eq!(format!("{:?}", ids.handle()), "Handle(Generator { .. })");
}

#[test]
fn bounds_refuse_a_bad_range_and_are_cut_to_fit() {
    assert_fails(uuid_v7::bounds(at(2)..=at(1)), InvalidSetting, &["runs backwards"]);
    assert_fails(uuid_v7::bounds(at(1 << 48)..=at(u64::MAX)), TimeOutOfRange, &["10889"]);
    assert_eq!(uuid_v7::bounds(at(0)..=at(u64::MAX)), Ok(Uuid::nil()..=Uuid::max()));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn the_uuid_crate_reads_the_same_version_and_time(time in 0..YEAR_2492) {
        for id in each_way(&frozen(time).1) {
            prop_assert_eq!(id.get_version(), Some(uuid::Version::SortRand));
            prop_assert_eq!(id.get_variant(), uuid::Variant::RFC4122);
            let (seconds, nanos) = id.get_timestamp().unwrap().to_unix();
            prop_assert_eq!(Duration::new(seconds, nanos), Duration::from_millis(time));
        }
    }

    #[test]
    fn we_read_the_time_of_the_uuid_crates_ids(time in 1..(1_u64 << 48) - 1, random: [u8; 10]) {
        let theirs = uuid::Builder::from_unix_timestamp_millis(time, &random);
        let id = *theirs.as_uuid();
        prop_assert_eq!(uuid_v7::time_of(id), Some(at(time)));
        let is_within = |time| uuid_v7::bounds(at(time)..=at(time)).unwrap().contains(&id);
        prop_assert_eq!([time - 1, time, time + 1].map(is_within), [false, true, false]);

        let other_version = uuid::Builder::from_u128(id.as_u128()).with_version(uuid::Version::Random);
        let other_variant = theirs.with_variant(uuid::Variant::Microsoft);
        prop_assert_eq!([other_version, other_variant].map(|id| uuid_v7::time_of(id.into_uuid())), [None; 2]);
    }

    #[test]
    fn ids_increase_whatever_the_clock_does(times in prop::collection::vec(0..20_u64 << 40, 1..30)) {
        let (clock, ids) = frozen(T);
        let (mut local, mut shared, mut own) = (ids.handle(), Vec::new(), Vec::new());
        for time in times {
            clock.set_wall(at(time));
            shared.extend(each_way(&ids));
            own.extend([(); 3].map(|()| local.next_id().unwrap()));
        }
        prop_assert!(shared.is_sorted_by(|a, b| a < b) && own.is_sorted_by(|a, b| a < b));
        let slots: BTreeSet<_> = shared.iter().chain(&own).map(|id| id.as_u128() >> 32).collect();
        prop_assert_eq!(slots.len(), shared.len() + own.len(), "unique even without the fresh bits");
    }
}
