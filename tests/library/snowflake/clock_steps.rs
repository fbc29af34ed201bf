use std::sync::Mutex;
use std::time::Duration;

use coreflake::ErrorKind::{ClockWentBack, TimeOutOfRange};
use coreflake::{Clock, Generator, Layout, ManualClock};
use proptest::prelude::*;

use crate::support::*;

const HOUR: Duration = Duration::from_secs(3600);

/// Runs a hook between reading the time and returning it, as if the caller were paused there.
struct Paused(ManualClock, &'static Mutex<Option<Box<dyn FnOnce() + Send>>>);

impl Clock for Paused {
    fn wall(&self) -> Duration {
        let (reading, hook) = (self.0.wall(), self.1.lock().unwrap().take());
        hook.into_iter().for_each(|hook| hook());
        reading
    }

    fn monotonic(&self) -> Duration {
        self.0.monotonic()
    }
}

#[test]
fn a_paused_caller_sees_no_false_rollback() {
    let (clock, builder) = manual();
    let hook: &Mutex<_> = Box::leak(Box::default());
    let ids =
        builder.clock(Paused(clock.clone(), hook)).max_rollback(Duration::ZERO).build().unwrap();
    let other = ids.clone();
    *hook.lock().unwrap() = Some(Box::new(move || {
        clock.advance(MS);
        assert_eq!(slot(other.next_id().unwrap()), (T + 1, 0));
    }));
    assert_eq!(slot(ids.next_id().unwrap()), (T + 1, 1));
    assert_eq!(ids.stats().steps_back, 0);
}

#[test]
fn a_refused_call_does_not_reset_the_sequence() {
    for through_a_handle in [false, true] {
        let (clock, builder) = manual();
        let ids = builder.max_rollback(Duration::ZERO).build().unwrap();
        let mut local = ids.handle();
        let sequences = [T, T, T - 1, T].map(|time| {
            clock.set_wall(at(time));
            let id = if through_a_handle { local.next_id() } else { ids.next_id() };
            id.map(|id| slot(id).1).map_err(|error| error.kind())
        });
        assert_eq!(sequences, [Ok(0), Ok(1), Err(ClockWentBack), Ok(2)]);
    }
}

#[test]
fn max_rollback_names_the_gap_and_is_not_passed_by_pacing() {
    let (clock, builder) = manual();
    let ids = builder.max_rollback(10 * MS).build().unwrap();
    drop(ids.reserve(4096));
    clock.step_back(9 * MS);
    assert_eq!(slot(ids.reserve(4096).unwrap().next().unwrap()), (T + 1, 0));
    clock.set_monotonic(HOUR);
    assert_eq!(ids.try_next_id().unwrap_err().retry_after(), Some(MS));
    clock.step_back(MS);
    assert_fails(ids.next_id(), ClockWentBack, &["11 ms behind", "0 to 10 ms"]);
}

#[test]
fn after_a_step_back_ids_go_on_at_the_pace_of_monotonic_time() {
    let (clock, builder) = manual();
    let ids = builder.build().unwrap();
    ids.next_id().unwrap();
    clock.step_back(8 * HOUR);
    assert_eq!(slot(ids.try_reserve(4096).unwrap().next().unwrap()), (T, 1));
    for time in T + 1..T + 5 {
        assert_eq!(slot(ids.try_reserve(4096).unwrap().next().unwrap()), (time, 0));
        assert_eq!(ids.try_next_id().unwrap_err().retry_after(), Some(MS));
        clock.advance(MS / 4);
        assert_eq!(ids.try_next_id().unwrap_err().retry_after(), Some(MS * 3 / 4));
        clock.advance(MS * 3 / 4);
    }
    assert_eq!((ids.stats().steps_back, ids.stats().largest_lead), (1, 8 * HOUR + MS));

    clock.advance(9 * HOUR);
    assert_eq!(slot(ids.next_id().unwrap()), (T + 3_600_004, 0));
    clock.step_back(MS);
    ids.next_id().unwrap();
    assert_eq!(ids.stats().steps_back, 2);
}

#[test]
fn a_monotonic_clock_that_goes_back_causes_no_stall() {
    let (clock, builder) = manual();
    let ids = builder.build().unwrap();
    drop(ids.reserve(4096));
    clock.step_back(HOUR);
    clock.set_monotonic(HOUR);
    drop(ids.reserve(4096));
    clock.set_monotonic(Duration::from_secs(1));
    assert_eq!(slot(ids.try_next_id().unwrap()), (T + 2, 0));
}

#[test]
fn after_a_suspend_ids_follow_the_wall_clock() {
    let (clock, builder) = manual();
    let ids = builder.build().unwrap();
    let mut local = ids.handle();
    (0..100).for_each(|_| assert!(local.next_id().is_ok()));
    clock.set_wall(at(T + 3_600_000));
    assert_eq!(slot(local.next_id().unwrap()), (T + 3_600_000, 0));
    assert_eq!(slot(ids.next_id().unwrap()).0, T + 3_600_000);
}

#[test]
fn a_clock_before_the_epoch_is_a_step_back_once_ids_were_issued() {
    let (clock, builder) = manual();
    let [lenient, unused] = [(); 2].map(|()| builder.clone().build().unwrap());
    let strict = builder.max_rollback(HOUR).build().unwrap();
    assert_eq!(lenient.next_id(), strict.next_id());
    clock.set_wall(at(0));
    assert_eq!(slot(lenient.next_id().unwrap()), (T, 1));
    assert_fails(strict.next_id(), ClockWentBack, &["1704067200000 ms behind"]);
    assert_fails(unused.next_id(), TimeOutOfRange, &["1970-01-01"]);
}

/// A clock that returns the times in a list one by one, and then keeps returning the last.
struct Scripted(Mutex<Vec<Duration>>);

impl Clock for Scripted {
    fn wall(&self) -> Duration {
        let mut readings = self.0.lock().unwrap();
        if readings.len() > 1 { readings.remove(0) } else { readings[0] }
    }

    fn monotonic(&self) -> Duration {
        self.wall()
    }
}

#[test]
fn a_call_that_meets_no_trouble_reads_the_clock_once() {
    let clock = Scripted(Mutex::new((T..T + 9).map(Duration::from_millis).collect()));
    let ids = manual().1.clock(clock).build().unwrap();
    let [first, second] = [(); 2].map(|()| slot(ids.next_id().unwrap()).0);
    assert_eq!(second, first + 1);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_jittering_clock_gives_increasing_ids(early in prop::collection::vec(prop::bool::weighted(0.2), 500)) {
        for layout in [Layout::TWITTER, Layout::SONYFLAKE] {
            let (clock, builder) = manual();
            let ids = builder.layout(layout).build().unwrap();
            let issue = |(step, &early): (usize, &bool)| {
                clock.set_wall(at(T + step as u64 / 3 - if early { 100 } else { 0 }));
                ids.try_next_id().unwrap()
            };
            assert_increasing(&early.iter().enumerate().map(issue).collect::<Vec<_>>());
        }
    }

    #[test]
    fn no_reading_causes_a_panic_or_a_repeat(
        spec in prop::sample::select(vec!["time=62,seq=1,epoch=0", "time=41,seq=1,node=3,epoch=1704067199999,tick=7"]),
        lead in 0..20_u32,
        readings in prop::collection::vec(prop_oneof![
            8 => (T - 30..T + 30).prop_map(Duration::from_millis),
            1 => any::<u64>().prop_map(Duration::from_millis),
            1 => prop::sample::select(vec![Duration::ZERO, Duration::MAX, Duration::from_millis((1 << 62) - 1)]),
        ], 100),
    ) {
        let clock = Scripted(Mutex::new([vec![Duration::from_millis(T)], readings].concat()));
        let builder = Generator::builder().layout(spec.parse().unwrap()).node(0).clock(clock);
        let ids = builder.max_lead(lead * MS).max_wait(Duration::ZERO).build().unwrap();
        let mut local = ids.handle();
        let issue = |call| if call % 2 == 0 { local.next_id().ok() } else { ids.next_id().ok() };
        assert_increasing(&(0..60).filter_map(issue).collect::<Vec<_>>());
        prop_assert_eq!(ids.stats().waits, 0);
    }
}
