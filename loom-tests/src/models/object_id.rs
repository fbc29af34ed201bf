//! ObjectIds. The counter is the shipped one: strides of 2^28 make it four bits wide in effect.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::{ThreadClock, explore, has_duplicate, is_sound, race, sabotaged};
use crate::object_id::counter::Counter;
use crate::object_id::{self, Generator, ObjectId};
use crate::os;
use crate::sync::Sabotage;

const STRIDE: u32 = 1 << 28;
/// The number before the counter wraps.
const BRINK: u64 = u32::MAX as u64;
const LAP: u64 = 1 << 24;

/// The second, the random field and the counter.
fn fields(id: ObjectId) -> (u64, u64, u64) {
    let suffix = u64::from_be_bytes(id.to_bytes()[4..].try_into().unwrap());
    (id.time().unix_ms() / 1000, suffix / LAP, suffix % LAP)
}

/// The number of the nth draw from the OS, if a random field came from it.
fn draw(field: u64) -> u64 {
    field >> 32
}

/// A counter whose next number is `next`.
fn counter_at(next: u64) -> Arc<Counter> {
    let counter = Counter::new(0);
    // Taking nothing reads the count, and catches up with a half-wrap at no cost.
    while let left @ 1.. = next - counter.take(0) {
        counter.take(left.min(STRIDE.into()) as u32);
    }
    Arc::new(counter)
}

#[test]
fn racing_first_uses_agree_on_the_field_and_count_on() {
    let outcomes = explore(|| {
        os::process_words().unwrap();
        let [first, second] = race(2, |_| fields(ObjectId::new()))[..] else { unreachable!() };
        (first.1 == second.1, first.2, second.2)
    });
    assert_eq!(outcomes, [(true, 0, 1), (true, 1, 0)].into());
}

#[test]
fn threads_across_a_half_wrap_and_a_full_wrap_get_distinct_numbers() {
    for boundary in [1_u64 << 31, 1 << 32] {
        let outcomes = explore(move || {
            let counter = counter_at(boundary - 1);
            race(3, move |_| counter.take(1))
        });
        for numbers in &outcomes {
            assert!(!has_duplicate(numbers), "{numbers:?}");
            // Each thread wastes at most two numbers on retries.
            assert!(numbers.iter().all(|number| (boundary - 1..boundary + 6).contains(number)));
        }
        let ranks = |numbers: &Vec<u64>| -> Vec<usize> {
            numbers.iter().map(|own| numbers.iter().filter(|&other| other < own).count()).collect()
        };
        assert_eq!(outcomes.iter().map(ranks).collect::<BTreeSet<_>>().len(), 6);
    }
}

/// Two threads race for the number that wraps the counter. Then one goes all the way round, as a
/// single step, wherever the other happens to stand, and races again.
fn paused_at_the_wrap(counter: Arc<Counter>) -> Vec<Vec<u64>> {
    race(2, move |thread| {
        let mut numbers = vec![counter.take(1)];
        if thread == 1 {
            loom::stop_exploring();
            while numbers.len() < 20 && numbers[numbers.len() - 1] < 2 * BRINK {
                numbers.push(counter.take(STRIDE));
            }
            loom::explore();
            numbers.push(counter.take(1));
        }
        numbers
    })
}

/// Every number below the brink was taken before the race.
fn repeats(threads: &[Vec<u64>]) -> bool {
    !is_sound(threads) || threads.concat().iter().any(|&number| number < BRINK)
}

fn with_a_pause_at_the_wrap() -> BTreeSet<Vec<Vec<u64>>> {
    explore(|| paused_at_the_wrap(counter_at(BRINK)))
}

#[test]
fn a_thread_paused_at_the_wrap_causes_no_repeat() {
    let outcomes = with_a_pause_at_the_wrap();
    for threads in &outcomes {
        let is_in_a_stride =
            |&first: &u64| (first..first + u64::from(STRIDE)).contains(&threads[0][0]);
        let strides = &threads[1][1..threads[1].len() - 1];
        assert!(!repeats(threads) && !strides.iter().any(is_in_a_stride), "{threads:?}");
    }
    let wraps_passed: BTreeSet<_> = outcomes.iter().map(|threads| threads[0][0] >> 32).collect();
    assert_eq!(wraps_passed, [0, 1, 2].into());
}

#[test]
fn control_counting_a_wrap_without_a_cas_repeats_a_number() {
    let outcomes = sabotaged(Sabotage::CasIsAPlainStore, with_a_pause_at_the_wrap);
    assert!(outcomes.iter().any(|threads| repeats(threads)));
    assert!(outcomes.iter().any(|threads| !repeats(threads)));
}

#[test]
fn a_lap_and_a_change_of_second_meet_a_block() {
    let outcomes = explore(|| {
        os::set_wall(10_999);
        let ids = Generator::builder().clock(ThreadClock).build().unwrap();
        let (_, field, _) = fields(ids.next_id().unwrap());
        object_id::suffix::Suffixes::of_process().unwrap().counter.take(LAP as u32 - 2);
        race(2, move |thread| {
            os::set_wall([10_999, 11_000][thread]);
            let taken = if thread == 0 {
                ids.reserve(2).unwrap().collect()
            } else {
                vec![ids.next_id().unwrap()]
            };
            let lap = |(second, own, counter)| (second, own - field, counter);
            taken.into_iter().map(fields).map(lap).collect::<Vec<_>>()
        })
    });
    let expected = [
        [vec![(10, 0, LAP - 1), (10, 1, 0)], vec![(11, 1, 1)]],
        [vec![(10, 1, 0), (10, 1, 1)], vec![(11, 0, LAP - 1)]],
    ];
    assert_eq!(outcomes, expected.map(Vec::from).into());
}

#[test]
fn a_reseed_under_way_reaches_handles_and_never_resets_the_counter() {
    let outcomes = explore(|| {
        let ids = Generator::builder().clock(ThreadClock).build().unwrap();
        let afterwards = ids.clone();
        let threads = race(3, move |thread| match thread {
            0 => object_id::reseed().map(|()| vec![]).unwrap(),
            1 => vec![fields(ids.next_id().unwrap())],
            _ => {
                let mut local = ids.handle();
                vec![fields(local.next_id().unwrap()), fields(local.next_id().unwrap())]
            }
        });
        assert_eq!(draw(fields(afterwards.next_id().unwrap()).1), 3);
        let all = threads.concat();
        assert!(!has_duplicate(all.iter().map(|id| id.2)));
        all.iter().map(|id| draw(id.1)).collect::<Vec<_>>()
    });
    // Draw 2 is the old field and 3 the new. The handle never goes from new to old.
    let expected = [[2, 2, 2], [2, 2, 3], [2, 3, 3], [3, 2, 2], [3, 2, 3], [3, 3, 3]];
    assert_eq!(outcomes, expected.map(Vec::from).into());
}

/// The wall clock moves from `from` to the start of second 11, and the monotonic one by `passed`. Then
/// a generator and a handle each make an ID. Gives whether each has the field from before.
fn first_ids_of_a_second(from: u64, passed: Duration) -> BTreeSet<Vec<bool>> {
    explore(move || {
        os::set_wall(from);
        os::MONOTONIC.set(Duration::ZERO);
        let ids = Generator::builder().clock(ThreadClock).build().unwrap();
        let (_, before, _) = fields(ids.next_id().unwrap());
        os::MONOTONIC.set(passed);
        race(2, move |thread| {
            os::set_wall(11_000);
            let id = if thread == 0 { ids.next_id() } else { ids.handle().next_id() };
            fields(id.unwrap()).1 == before
        })
    })
}

#[test]
fn no_thread_keeps_the_field_after_the_wall_clock_has_jumped() {
    assert_eq!(first_ids_of_a_second(10_999, Duration::ZERO), [vec![true, true]].into());
    assert_eq!(first_ids_of_a_second(5_000, Duration::ZERO), [vec![false, false]].into());
}

#[test]
fn nor_after_ten_seconds_without_an_id() {
    assert_eq!(first_ids_of_a_second(2_000, Duration::from_secs(9)), [vec![true, true]].into());
    assert_eq!(first_ids_of_a_second(1_000, Duration::from_secs(10)), [vec![false, false]].into());
}

#[test]
fn control_a_check_that_is_not_released_leaves_a_thread_the_old_field() {
    for (from, passed) in [(5_000, Duration::ZERO), (1_000, Duration::from_secs(10))] {
        let outcomes = sabotaged(Sabotage::StoreIsRelaxed, || first_ids_of_a_second(from, passed));
        assert!(outcomes.iter().flatten().any(|&is_old| is_old));
    }
}
