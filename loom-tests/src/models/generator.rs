//! The CAS loop, with blocks and handles.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use super::{Slot, builder, explore, has_duplicate, is_sound, layout, race, sabotaged, slot, with};
use crate::clock::ManualClock;
use crate::error::ErrorKind;
use crate::os;
use crate::snowflake::{Builder, Generator};
use crate::sync::Sabotage;
use crate::timestamp::Timestamp;

/// A clock of the model's own, and the system's, which takes the engine's inlined path to the same CAS.
fn on_both_clocks(sequence_bits: u8) -> [Builder; 2] {
    [builder(sequence_bits), Generator::builder().layout(layout(sequence_bits))]
}

/// On the system's clock, the build marks its own tick as used, and its lead.
fn build(builder: Builder, used: &[u64]) -> Generator {
    os::set_wall(1);
    let ids = builder.node(1).build().unwrap();
    for &time in used {
        os::set_wall(time);
        ids.try_next_id().unwrap();
    }
    ids
}

/// `None` if the tick is used up. Any other error fails the model.
fn take(ids: &Generator) -> Option<Slot> {
    let id = ids.try_next_id().inspect_err(|error| assert_eq!(error.kind(), ErrorKind::Exhausted));
    id.ok().map(|id| slot(ids, id))
}

/// Each thread makes a call at each of its times, after the calls at the times in `used`.
fn calls(
    builder: Builder,
    used: &'static [u64],
    times: &'static [&[u64]],
) -> BTreeSet<Vec<Vec<Slot>>> {
    explore(move || {
        let ids = build(builder.clone(), used);
        race(times.len(), move |thread| {
            let call = |&time| {
                os::set_wall(time);
                take(&ids)
            };
            times[thread].iter().filter_map(call).collect()
        })
    })
}

/// Checks that every outcome is sound and uses just `slots`, and that there are `count` of them.
#[track_caller]
fn assert_deals(outcomes: &BTreeSet<Vec<Vec<Slot>>>, slots: &[Slot], count: usize) {
    for outcome in outcomes {
        assert!(is_sound(outcome), "{outcome:?}");
        assert_eq!(BTreeSet::from_iter(outcome.concat()), BTreeSet::from_iter(slots.to_vec()));
    }
    assert_eq!(outcomes.len(), count, "{outcomes:?}");
}

fn one_each<const N: usize>(outcomes: &[[Slot; N]]) -> BTreeSet<Vec<Vec<Slot>>> {
    outcomes.iter().map(|slots| slots.iter().map(|&slot| vec![slot]).collect()).collect()
}

#[test]
fn threads_in_one_tick_reach_every_order() {
    for builder in on_both_clocks(3) {
        let slots: Vec<Slot> = (0..6).map(|sequence| (10, sequence)).collect();
        assert_deals(&calls(builder.clone(), &[], &[&[10], &[10]]), &slots[..2], 2);
        assert_deals(&calls(builder.clone(), &[], &[&[10], &[10], &[10]]), &slots[..3], 6);
        assert_deals(&calls(builder.clone(), &[], &[&[10, 10], &[10, 10]]), &slots[..4], 6);
        assert_deals(&calls(builder.clone(), &[], &[&[10, 10, 10], &[10, 10, 10]]), &slots, 20);
    }
}

#[test]
fn a_tick_change_restarts_the_sequence_once() {
    for builder in on_both_clocks(2) {
        assert_deals(
            &calls(builder.clone(), &[10], &[&[11], &[11], &[11]]),
            &[(11, 0), (11, 1), (11, 2)],
            6,
        );
        let expected = one_each(&[[(10, 1), (11, 0)], [(11, 1), (11, 0)]]);
        assert_eq!(calls(builder.clone(), &[10], &[&[10], &[11]]), expected);
    }
}

#[test]
fn exhaustion_turns_away_exactly_one_of_three() {
    for builder in on_both_clocks(1) {
        assert_deals(&calls(builder, &[], &[&[10], &[10], &[10]]), &[(10, 0), (10, 1)], 6);
    }
}

#[test]
fn a_lead_lends_one_tick_and_no_more() {
    for builder in on_both_clocks(1) {
        let leading = builder.max_lead(Duration::from_millis(1));
        // Of four calls, the two that come first get IDs.
        assert_deals(&calls(leading, &[10, 10], &[&[10, 10], &[10, 10]]), &[(11, 0), (11, 1)], 4);
    }
}

#[test]
fn a_clock_that_goes_back_keeps_the_order() {
    for builder in on_both_clocks(3) {
        assert_deals(
            &calls(builder, &[10], &[&[10, 7], &[5, 10]]),
            &[(10, 1), (10, 2), (10, 3), (10, 4)],
            6,
        );
    }
}

#[test]
fn a_clock_that_is_behind_moves_on_one_tick_at_a_time() {
    for builder in on_both_clocks(1) {
        // Monotonic time stands still, so only one move is due, and its tick holds two IDs.
        let outcomes = calls(builder, &[10, 10], &[&[5, 5], &[5, 5]]);
        assert_deals(&outcomes, &[(11, 0), (11, 1)], 4);
    }
}

/// One thread moves the clock to 11 and issues, while the other may have read 10. No rollback is
/// allowed.
fn stale_reading() -> BTreeSet<Vec<Option<Slot>>> {
    explore(|| {
        let clock = ManualClock::new(Timestamp::from_unix_ms(10));
        let ids = build(builder(2).clock(clock.clone()).max_rollback(Duration::ZERO), &[]);
        race(2, move |thread| {
            if thread == 0 {
                clock.set_wall(Timestamp::from_unix_ms(11));
            }
            ids.try_next_id().ok().map(|id| slot(&ids, id))
        })
    })
}

#[test]
fn a_stale_reading_is_not_taken_for_a_rollback() {
    let expected = [[(11, 0), (10, 0)], [(11, 0), (11, 1)], [(11, 1), (11, 0)]];
    assert_eq!(stale_reading(), expected.map(|slots| slots.map(Some).to_vec()).into());
}

#[test]
fn a_block_a_handle_and_a_single_call_never_overlap() {
    for builder in on_both_clocks(2) {
        let outcomes = explore(move || {
            let ids = build(builder.clone(), &[]);
            race(3, move |thread| {
                os::set_wall(10);
                let taken = match thread {
                    0 => ids.try_reserve(2).unwrap().collect(),
                    1 => vec![ids.handle().try_next_id().unwrap()],
                    _ => vec![ids.try_next_id().unwrap()],
                };
                taken.into_iter().map(|id| slot(&ids, id)).collect()
            })
        });
        assert_deals(&outcomes, &[(10, 0), (10, 1), (10, 2), (10, 3)], 6);
    }
}

#[test]
fn a_block_is_cut_short_at_the_end_of_its_tick() {
    for builder in on_both_clocks(2) {
        let outcomes = explore(move || {
            let ids = build(builder.clone(), &[]);
            race(2, move |_| {
                os::set_wall(10);
                ids.try_reserve(3).unwrap().map(|id| slot(&ids, id)).collect()
            })
        });
        assert_deals(&outcomes, &[(10, 0), (10, 1), (10, 2), (10, 3)], 2);
    }
}

#[test]
fn a_handle_drops_its_block_when_the_tick_moves() {
    for builder in on_both_clocks(18) {
        let outcomes = explore(move || {
            // A new handle's first block holds four IDs. After it has used two, the next holds six.
            let ids = build(builder.clone(), &[]);
            race(2, move |thread| {
                let mut local = ids.handle();
                let mut call = |time| {
                    os::set_wall(time);
                    if thread == 0 { local.try_next_id() } else { ids.try_next_id() }.unwrap()
                };
                let times = if thread == 0 { &[10, 10, 11][..] } else { &[11] };
                times.iter().map(|&time| slot(&ids, call(time))).collect::<Vec<_>>()
            })
        });
        let expected = [
            [vec![(10, 0), (10, 1), (11, 0)], vec![(11, 6)]],
            [vec![(10, 0), (10, 1), (11, 1)], vec![(11, 0)]],
            [vec![(11, 1), (11, 2), (11, 3)], vec![(11, 0)]],
        ];
        assert_eq!(outcomes, expected.map(Vec::from).into());
    }
}

/// Three handles that each made 20 IDs in an earlier tick wake in the same one, and each makes one ID.
/// Gives the sequences of those IDs in order, and then the first one that no handle has reserved.
fn handles_that_wake_together() -> BTreeSet<Vec<u32>> {
    explore(|| {
        let ids = build(builder(8), &[]);
        let handles = [2, 3, 4].map(|time| {
            os::set_wall(time);
            let mut local = ids.handle();
            (0..20).for_each(|_| assert!(local.try_next_id().is_ok()));
            RefCell::new(local)
        });
        let first_ids = race(3, move |thread| {
            os::set_wall(10);
            handles[thread].borrow_mut().try_next_id().unwrap()
        });
        let mut sequences = Vec::from_iter(first_ids.into_iter().map(|id| slot(&ids, id).1));
        sequences.sort_unstable();
        sequences.push(take(&ids).unwrap().1);
        sequences
    })
}

/// Each takes an eighth of what the others have left of the tick's first 128 IDs. However many there
/// are, their guesses therefore end within that half.
#[test]
fn handles_that_wake_together_do_not_count_on_the_same_room() {
    assert_eq!(handles_that_wake_together(), [vec![0, 16, 16 + 14, 16 + 14 + 12]].into());
}

/// A handle on the default clock makes three calls in tick 10, so that it trusts its reading, and has
/// one ID of its block left. Then its clock shows 11, `disturb` runs, and it makes two more calls.
/// Meanwhile another thread takes an ID at 10.
fn after_a_trusted_reading(disturb: fn()) -> BTreeSet<Vec<Vec<Slot>>> {
    with(&os::IS_COUNTER_STILL, || {
        explore(move || {
            let ids = build(Generator::builder().layout(layout(18)), &[]);
            race(2, move |thread| {
                os::set_wall(10);
                if thread == 1 {
                    return vec![take(&ids).unwrap()];
                }
                let mut local = ids.handle();
                let mut call = || slot(&ids, local.try_next_id().unwrap());
                let [.., third] = [call(), call(), call()];
                os::set_wall(11);
                disturb();
                vec![third, call(), call()]
            })
        })
    })
}

/// Only the fast path can give an ID of tick 10 once the clock shows 11.
#[test]
fn a_handle_with_a_fresh_reading_empties_its_block_without_the_clock() {
    let expected = [
        [vec![(10, 3), (10, 4), (11, 0)], vec![(10, 0)]],
        [vec![(10, 2), (10, 3), (11, 0)], vec![(10, 4)]],
        [vec![(10, 2), (10, 3), (11, 0)], vec![(11, 9)]],
    ];
    assert_eq!(after_a_trusted_reading(|| {}), expected.map(Vec::from).into());
}

#[test]
fn a_leap_of_the_counter_or_a_fork_ends_a_fresh_reading() {
    let expected = [
        [vec![(10, 3), (11, 0), (11, 1)], vec![(10, 0)]],
        [vec![(10, 2), (11, 0), (11, 1)], vec![(10, 4)]],
        [vec![(10, 2), (11, 0), (11, 1)], vec![(11, 7)]],
    ];
    for disturb in [os::counter::leap, || os::process_words().unwrap().wipe()] {
        assert_eq!(after_a_trusted_reading(disturb), expected.clone().map(Vec::from).into());
    }
}

/// The first thread has come to trust its reading of 10, so it does not see its clock show 11.
#[test]
fn shared_calls_with_a_fresh_reading_stay_distinct() {
    let system = Generator::builder().layout(layout(3));
    let outcomes =
        with(&os::IS_COUNTER_STILL, || calls(system, &[10, 10, 10], &[&[11, 11], &[10]]));
    assert_deals(&outcomes, &[(10, 3), (10, 4), (10, 5)], 3);
}

#[test]
fn control_a_plain_store_for_the_cas_repeats_an_id() {
    for builder in on_both_clocks(3) {
        let outcomes =
            sabotaged(Sabotage::CasIsAPlainStore, || calls(builder, &[], &[&[10], &[10]]));
        assert!(outcomes.iter().any(|outcome| has_duplicate(outcome.concat())));
    }
}

#[test]
fn control_a_relaxed_cas_reports_a_rollback_that_never_was() {
    let outcomes = sabotaged(Sabotage::CasIsRelaxed, stale_reading);
    assert!(outcomes.iter().any(|outcome| outcome.contains(&None)));
}
