use std::num::NonZeroU32;

use coreflake::{Layout, ManualClock, ObjectId, object_id, typed_id};
use proptest::prelude::*;

use super::{T, any_id, at, id, seeded};

typed_id!(UserId: UserTag = "USER");

const SIXTEEN: NonZeroU32 = NonZeroU32::new(16).unwrap();

#[track_caller]
fn assert_even(bucket_of: impl Fn(u64) -> u32) {
    let mut counts = [0; 16];
    (0..16_000).for_each(|index| counts[bucket_of(index) as usize] += 1);
    assert!(counts.iter().all(|count| (850..=1150).contains(count)), "{counts:?}");
}

/// The numbers come from the documented formula, run in Python.
#[test]
fn buckets_never_change() {
    let counts = [2, 16, 1000, u32::MAX].map(|count| NonZeroU32::new(count).unwrap());
    for (value, buckets) in [
        (0, [1, 15, 535, 1564374505]),
        (1, [1, 1, 465, 437029550]),
        (1741610183685074945, [1, 13, 973, 2049392608]),
        (9223372036854775807, [1, 7, 39, 1483437564]),
    ] {
        assert_eq!(counts.map(|count| id(value).bucket(count)), buckets);
        assert_eq!(counts.map(|count| UserId::from(id(value)).bucket(count)), buckets);
    }
    for (hex, buckets) in [
        ("000000000000000000000000", [1, 15, 55, 4095761310]),
        ("56e1fc72e0c917e9c4714161", [1, 3, 587, 28811577]),
        ("ffffffffffffffffffffffff", [0, 12, 412, 1568167512]),
    ] {
        assert_eq!(counts.map(|count| ObjectId::from_hex(hex).unwrap().bucket(count)), buckets);
    }
}

#[test]
fn one_id_a_tick_spreads_evenly() {
    assert_even(|ms| Layout::TWITTER.compose(at(T + ms), 7, 0).unwrap().bucket(SIXTEEN));
    for (_, layout) in Layout::PRESETS {
        let time = |tick| layout.epoch().saturating_add(layout.tick() * tick as u32);
        assert_even(|tick| layout.compose(time(tick), 0, 0).unwrap().bucket(SIXTEEN));
    }
}

#[test]
fn a_burst_spreads_evenly() {
    assert_even(|index| id(1741610183685046272 + index).bucket(SIXTEEN));
}

#[test]
fn object_ids_spread_evenly_by_counter_and_by_time() {
    let generator =
        || object_id::Generator::builder().clock(ManualClock::new(at(T))).seed(1).build().unwrap();
    let ids = generator();
    assert_even(|_| ids.next_id().unwrap().bucket(SIXTEEN));
    assert_even(|second| ids.next_id_at(at(T + second * 1000)).unwrap().bucket(SIXTEEN));
    assert_even(|second| generator().next_id_at(at(T + second * 1000)).unwrap().bucket(SIXTEEN));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn doubling_the_count_splits_each_bucket_in_two(id in any_id(), count in 1..100_000_u32) {
        let bucket = |count| id.bucket(NonZeroU32::new(count).unwrap());
        prop_assert!(bucket(count) < count);
        prop_assert!([bucket(count), bucket(count) + count].contains(&bucket(2 * count)));
    }
}
