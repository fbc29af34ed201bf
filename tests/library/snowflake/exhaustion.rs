use std::time::Duration;

use coreflake::ErrorKind::{Exhausted, InvalidSetting, TimeOutOfRange, TimedOut};
use coreflake::{Layout, ManualClock};

use crate::support::*;

#[test]
fn a_used_up_tick_says_how_long_to_wait_and_the_next_starts_at_zero() {
    let (clock, builder) = manual();
    let ids = builder.build().unwrap();
    for sequence in 0..4096 {
        assert_eq!(slot(ids.try_next_id().unwrap()), (T, sequence));
    }
    assert_eq!(ids.try_next_id().unwrap_err().retry_after(), Some(MS));
    clock.advance(MS / 4);
    assert_fails(ids.try_reserve(5), Exhausted, &["750µs"]);
    clock.advance(MS * 3 / 4);
    assert_eq!(slot(ids.try_next_id().unwrap()), (T + 1, 0));
    assert_eq!((ids.stats().exhaustions, ids.stats().waits, ids.stats().steps_back), (2, 0, 0));
}

#[test]
fn a_long_tick_counts_from_the_epoch_and_so_does_the_wait_for_the_next() {
    let layout: Layout = format!("time=41,node=10,seq=1,epoch={},tick=2", T - 23).parse().unwrap();
    let ids = manual().1.layout(layout).max_lead(3 * MS).build().unwrap();
    let times = [(); 4].map(|()| layout.decode(ids.try_next_id().unwrap()).unix_ms());
    assert_eq!(times, [T - 1, T - 1, T + 1, T + 1]);
    assert_eq!(ids.try_next_id().unwrap_err().retry_after(), Some(MS));
}

#[test]
fn a_frozen_clock_ends_a_wait_with_an_error() {
    let ids = manual().1.max_wait(5 * MS).build().unwrap();
    assert_eq!(ids.reserve(usize::MAX).unwrap().len(), 4096);
    assert_fails(ids.next_id(), TimedOut, &["max_wait (5ms)"]);
    assert_eq!(ids.stats().waits, 5);
    assert_fails(ids.reserve(2), TimedOut, &[]);
    assert_fails(ids.handle().next_id(), TimedOut, &[]);
    assert_fails(ids.handle().try_next_id(), Exhausted, &[]);
}

#[test]
fn the_default_deadline_is_two_seconds_and_two_ticks() {
    let (clock, builder) = manual();
    let ids = builder.build().unwrap();
    drop(ids.reserve(4096));
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| ids.next_id());
        eventually(|| (ids.stats().waits > 0).then_some(()));
        clock.set_monotonic(Duration::from_secs(3));
        assert_fails(waiter.join().unwrap(), TimedOut, &["2.002s"]);
    });
    assert!(ids.stats().waits < 2000, "the clock should have ended the wait");
}

#[test]
fn a_waiting_call_goes_on_when_the_clock_moves() {
    let (clock, builder) = manual();
    let ids = builder.max_wait(Duration::MAX).build().unwrap();
    drop(ids.reserve(4096));
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| ids.next_id());
        eventually(|| (ids.stats().waits > 0).then_some(()));
        clock.advance(MS);
        assert_eq!(slot(waiter.join().unwrap().unwrap()), (T + 1, 0));
    });
}

#[test]
fn a_lead_borrows_whole_ticks_and_is_no_step_back() {
    let (clock, builder) = manual();
    let ids = builder.max_lead(2 * MS + MS / 2).max_rollback(Duration::ZERO).build().unwrap();
    for time in T..=T + 2 {
        assert_eq!(slot(ids.try_reserve(4096).unwrap().last().unwrap()), (time, 4095));
    }
    assert_eq!(ids.try_next_id().unwrap_err().retry_after(), Some(MS));
    clock.advance(MS);
    assert_eq!(slot(ids.try_next_id().unwrap()), (T + 3, 0));
    assert_eq!((ids.stats().largest_lead, ids.stats().steps_back), (2 * MS, 0));
}

#[test]
fn a_block_lies_within_one_tick_on_every_preset() {
    for &(name, layout) in Layout::PRESETS {
        let clock = ManualClock::new(layout.epoch().saturating_add(layout.tick()));
        let ids = manual().1.clock(clock).layout(layout).node(layout.max_node()).build().unwrap();
        let mut all = vec![ids.next_id().unwrap()];
        for (wanted, given) in [(100, 100), (1 << 20, layout.ids_per_tick() as usize - 101)] {
            let block = ids.reserve(wanted).unwrap();
            assert_eq!(block.len(), given, "{name}");
            all.extend(block);
        }
        for (sequence, id) in all.into_iter().enumerate() {
            let time = layout.epoch().saturating_add(layout.tick());
            assert_eq!(Ok(id), layout.compose(time, layout.max_node(), sequence as u32), "{name}");
        }
        assert_eq!(ids.try_next_id().unwrap_err().retry_after(), Some(layout.tick()));
        assert_fails(ids.reserve(0), InvalidSetting, &["count 0"]);
    }
}

#[test]
fn the_last_millisecond_gives_positive_ids_and_the_next_an_error() {
    for lead in [Duration::ZERO, MS] {
        let (clock, builder) = manual();
        let ids = builder.node(1023).max_lead(lead).build().unwrap();
        clock.set_wall(at(3_487_858_230_208));
        assert_eq!(ids.reserve(4096).unwrap().last().unwrap().to_i64(), i64::MAX);
        assert_fails(
            ids.try_next_id(),
            if lead.is_zero() { Exhausted } else { TimeOutOfRange },
            &[],
        );
        clock.advance(MS);
        assert_fails(ids.next_id(), TimeOutOfRange, &["17:30:30.209Z", "2080-07-10T17:30:30.208Z"]);
    }
}

#[test]
fn a_lead_may_borrow_the_last_tick() {
    let (clock, builder) = manual();
    let ids = builder.max_lead(MS).build().unwrap();
    let end = Layout::TWITTER.last_time().unix_ms();
    clock.set_wall(at(end - 1));
    drop(ids.reserve(4096));
    assert_eq!(slot(ids.try_next_id().unwrap()), (end, 0));
}
