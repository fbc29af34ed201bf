//! How many IDs handles reserve: enough to leave the shared word alone, and few enough to leave the
//! tick to others.

use std::collections::BTreeSet;

use coreflake::{Generator, Handle, Layout, ManualClock, Snowflake};
use proptest::prelude::*;

use super::handles::drain;
use crate::support::*;

fn node(layout: Layout) -> (ManualClock, Generator) {
    let (clock, builder) = manual();
    (clock, builder.layout(layout).build().unwrap())
}

fn handles(ids: &Generator, count: usize) -> Vec<Handle> {
    (0..count).map(|_| ids.handle()).collect()
}

/// The writes to the shared word for each ID of 16 callers, which make within a fifth of `rate` IDs in
/// each tick, in a random order. `next` gives an ID as a number that counts up within a block.
///
/// A block shows as a gap in its caller's numbers. Two blocks could touch, but with 16 callers taking
/// turns that is rare.
fn writes_for_an_id(rate: usize, clock: &ManualClock, mut next: impl FnMut(usize) -> u128) -> f64 {
    let mut random = fastrand::Rng::with_seed(1);
    let mut last = [0; 16];
    let mut writes = 0;
    let mut made = 0;
    for tick in 0..60 {
        clock.advance(MS);
        let turns_of = |caller| vec![caller; random.usize(rate - rate / 5..=rate + rate / 5)];
        let mut turns = Vec::from_iter((0..16).flat_map(turns_of));
        random.shuffle(&mut turns);
        for caller in turns {
            let number = next(caller);
            assert!(number > last[caller]);
            // The first tick has no earlier one to go by.
            if tick > 0 {
                writes += u32::from(number != last[caller] + 1);
                made += 1;
            }
            last[caller] = number;
        }
    }
    f64::from(writes) / f64::from(made)
}

/// IDs in a tick for each handle, and the most writes for an ID.
const RATES: [(usize, f64); 6] =
    [(10, 0.15), (30, 0.07), (100, 0.025), (150, 0.05), (200, 0.07), (220, 0.1)];

#[test]
fn steady_handles_rarely_write_to_the_shared_word_and_never_fail() {
    for (rate, most) in RATES {
        let (clock, ids) = node(Layout::TWITTER);
        let mut handles = handles(&ids, 16);
        let next = |caller: usize| handles[caller].try_next_id().unwrap().to_u64().into();
        let writes = writes_for_an_id(rate, &clock, next);
        assert!(writes <= most, "{writes} at {rate}");
    }
}

#[test]
fn nor_do_roaming_handles() {
    for (rate, most) in RATES {
        let (clock, builder) = manual();
        let set = builder.build_per_core(1).unwrap();
        let mut handles = [(); 16].map(|()| set.roaming_handle());
        let next = |caller: usize| handles[caller].try_next_id().unwrap().to_u64().into();
        let writes = writes_for_an_id(rate, &clock, next);
        assert!(writes <= most, "{writes} at {rate}");
    }
}

#[test]
#[cfg(feature = "uuid")]
fn nor_do_the_handles_of_uuids() {
    for (rate, most) in RATES {
        let clock = ManualClock::new(at(T));
        let ids = coreflake::uuid_v7::Generator::builder().clock(clock.clone()).build().unwrap();
        let mut handles = [(); 16].map(|()| ids.handle());
        let next = |caller: usize| handles[caller].next_id().unwrap().as_u128() >> 32;
        let writes = writes_for_an_id(rate, &clock, next);
        assert!(writes <= most, "{writes} at {rate}");
    }
}

#[test]
fn a_burst_in_each_tick_takes_one_block() {
    let (clock, ids) = node(Layout::TWITTER);
    let mut local = ids.handle();
    (0..50).for_each(|_| assert!(local.next_id().is_ok()));
    clock.advance(MS);
    assert_eq!(slot(local.next_id().unwrap()), (T + 1, 0));
    assert!(slot(ids.next_id().unwrap()).1 >= 50);
}

#[test]
fn early_in_a_tick_a_block_has_a_quarter_and_four_ids_to_spare() {
    let (clock, ids) = node(WIDE);
    let mut local = ids.handle();
    (0..100).for_each(|_| assert!(local.next_id().is_ok()));
    clock.advance(MS);
    local.next_id().unwrap();
    assert_eq!(WIDE.decode(ids.next_id().unwrap()).sequence(), 100 + 25 + 4);
}

#[test]
fn a_new_handles_blocks_grow_quickly_but_do_not_double_what_it_has_used() {
    let (clock, ids) = node(WIDE);
    clock.advance(MS);
    let mut local = ids.handle();
    let mut totals = BTreeSet::new();
    for earlier in 0..1000 {
        local.next_id().unwrap();
        // The shared call's sequence counts its own earlier IDs, and those that the handle has reserved.
        let reserved = WIDE.decode(ids.next_id().unwrap()).sequence() - earlier;
        assert!(reserved <= 2 * earlier + 4, "{reserved} after {earlier}");
        totals.insert(reserved);
    }
    assert!(totals.len() <= 12, "{totals:?}");
}

proptest! {
    #![proptest_config(seeded(300))]

    /// Handles first get any history, up to a whole tick's worth each. Then each tick's demand falls on
    /// other handles and on the shared call, after every handle has woken for a single ID.
    #[test]
    fn no_call_fails_below_47_percent_of_the_cap_however_the_demand_moves(
        layout in prop::sample::select(&[Layout::TWITTER, Layout::JS53, Layout::SONYFLAKE][..]),
        count in 1..48_usize,
        seed: u64,
    ) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (clock, ids) = node(layout);
        let mut handles = handles(&ids, count);
        let cap = layout.ids_per_tick() as usize;
        for handle in &mut handles {
            clock.advance(layout.tick());
            let history = random.usize(0..=cap.min(600));
            (0..history).for_each(|_| assert!(handle.try_next_id().is_ok()));
        }
        for _ in 0..4 {
            clock.advance(layout.tick());
            let busy = [(); 3].map(|()| random.usize(0..=count));
            let turns = (0..count).chain(std::iter::repeat_with(|| busy[random.usize(0..3)]));
            for caller in turns.take(cap * 47 / 100) {
                let id = handles.get_mut(caller).map_or_else(|| ids.try_next_id(), Handle::try_next_id);
                prop_assert!(id.is_ok(), "{id:?}");
            }
        }
    }
}

#[test]
fn handles_that_were_busy_once_waste_less_than_half_of_a_later_tick() {
    let (clock, ids) = node(Layout::TWITTER);
    let mut handles = handles(&ids, 1000);
    for handle in &mut handles {
        clock.advance(MS);
        (0..200).for_each(|_| assert!(handle.next_id().is_ok()));
    }
    let mut left_after_one_each = || {
        clock.advance(MS);
        handles.iter_mut().for_each(|handle| assert!(handle.next_id().is_ok()));
        drain(&mut [ids.handle()]).len()
    };
    assert!(left_after_one_each() > 4096 / 2 - 1000);
    assert!(left_after_one_each() > 4096 * 7 / 8 - 1000, "one tick corrects their guesses");
}

/// The share of their ticks that `count` handles get, if they take turns until one finds none left. They
/// come to that from a load of two thirds.
fn share_at_saturation(layout: Layout, count: usize) -> f64 {
    let (clock, ids) = node(layout);
    let mut handles = handles(&ids, count);
    let cap = layout.ids_per_tick() as usize;
    (0..cap * 2 / 3).for_each(|turn| assert!(handles[turn % count].try_next_id().is_ok()));
    let tick = |_| {
        clock.advance(layout.tick());
        drain(&mut handles)
    };
    let all: Vec<Snowflake> = (0..8).flat_map(tick).collect();
    let total = all.len();
    assert_distinct(all, total);
    total as f64 / (8 * cap) as f64
}

#[test]
fn any_number_of_handles_can_use_nearly_all_of_a_tick() {
    for layout in [Layout::TWITTER, Layout::SONYFLAKE, Layout::JS53] {
        for count in 1..=128 {
            let share = share_at_saturation(layout, count);
            let least = if count == 128 { 0.95 } else { 0.93 };
            assert!(share >= least, "{count} handles on {layout}: {share}");
        }
    }
}

#[test]
fn a_block_has_at_most_4096_ids() {
    let (clock, ids) = node(WIDE);
    let mut local = ids.handle();
    (0..10_000).for_each(|_| assert!(local.next_id().is_ok()));
    clock.advance(MS);
    assert!(local.next_id().is_ok());
    assert_eq!(WIDE.decode(ids.next_id().unwrap()).sequence(), 4096);
}

#[test]
fn a_borrowed_tick_is_shared_by_the_same_rule() {
    let ids = manual().1.max_lead(MS).build().unwrap();
    let mut local = ids.handle();
    (0..4096).for_each(|_| assert_eq!(slot(local.next_id().unwrap()).0, T));
    assert_eq!(slot(local.next_id().unwrap()), (T + 1, 0));
    (0..256).for_each(|_| assert!(local.next_id().is_ok()));
    assert_eq!(slot(ids.next_id().unwrap()), (T + 1, 256 + 224));
}

#[test]
fn a_handle_keeps_a_borrowed_block_when_the_clock_reaches_its_tick() {
    let (clock, builder) = manual();
    let ids = builder.max_lead(MS).build().unwrap();
    assert_eq!(ids.try_reserve(4096).unwrap().len(), 4096);
    let mut local = ids.handle();
    assert_eq!(slot(local.next_id().unwrap()), (T + 1, 0));
    clock.advance(MS);
    assert_eq!(slot(local.next_id().unwrap()), (T + 1, 1));
}

#[test]
fn handles_that_each_used_up_a_borrowed_tick_leave_half_of_the_next() {
    let ids = manual().1.max_lead(16 * MS).build().unwrap();
    let mut handles = handles(&ids, 16);
    for handle in &mut handles {
        (0..4096).for_each(|_| assert!(handle.try_next_id().is_ok()));
    }
    handles.iter_mut().for_each(|handle| assert_eq!(slot(handle.try_next_id().unwrap()).0, T + 16));
    assert!(slot(ids.try_next_id().unwrap()).1 <= 2048);
}

#[test]
fn a_roaming_handle_that_has_used_up_many_nodes_leaves_half_of_the_next() {
    let set = manual().1.build_per_core(17).unwrap();
    let mut roaming = set.roaming_handle();
    (0..=16 * 4096).for_each(|_| assert!(roaming.try_next_id().is_ok()));
    assert!(slot(set.generators()[16].try_next_id().unwrap()).1 <= 2048);
}
