use std::time::Duration;

use coreflake::ErrorKind::{LeaseExpired, StoreUnavailable};
use coreflake::lease::{Fault, MemoryStore};
use coreflake::{Generator, Layout};

use crate::support::*;
use crate::{SECOND, lease, manual_lease, marks, process};

#[test]
fn a_renewal_is_due_every_sixth_of_the_lease_by_either_clock() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, manual_lease(&store));
    let ids = builder.build().unwrap();
    let renewed_mark = || ids.renew().map(|()| marks(&store)[0].0 - T).unwrap();
    clock.set_wall(at(T + 9999));
    assert_eq!(renewed_mark(), 60_000);
    clock.set_wall(at(T + 10_000));
    assert_eq!(renewed_mark(), 70_000);

    // After the wall clock steps back, renewals must still be sent, and must not lower the mark.
    clock.step_back(3600 * SECOND);
    store.set_fault(Some(Fault::Unreachable));
    clock.set_monotonic(10 * SECOND - MS);
    assert_eq!(ids.renew(), Ok(()));
    clock.set_monotonic(10 * SECOND);
    assert_fails(ids.renew(), StoreUnavailable, &[]);
    store.set_fault(None);
    assert_eq!(renewed_mark(), 70_000);
    store.set_fault(Some(Fault::Unreachable));
    clock.set_wall(at(T + 10_000));
    assert_eq!(ids.renew(), Ok(()));
    assert_eq!(ids.lease_status().unwrap().time_left, 60 * SECOND);
}

#[test]
fn the_mark_keeps_ahead_of_a_generator_that_is_ahead_of_its_clock() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, manual_lease(&store).time(120 * MS));
    let ids = builder.build().unwrap();
    drop(ids.reserve(4096));
    clock.step_back(3600 * SECOND);
    for time in T + 1..T + 500 {
        assert_eq!(slot(ids.try_reserve(4096).unwrap().next().unwrap()), (time, 0));
        clock.advance(MS);
        ids.renew().unwrap();
    }
}

#[test]
fn the_defaults_ride_out_an_outage_of_30_seconds() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, lease(&store));
    let ids = builder.build().unwrap();
    // Start the outage just before a renewal is due, when the lease has the least time left.
    clock.advance(10 * SECOND - MS);
    store.set_fault(Some(Fault::Unreachable));
    for _ in 0..30_000 {
        clock.advance(MS);
        ids.try_next_id().unwrap();
    }
    let status = eventually(|| ids.lease_status().filter(|status| status.last_error.is_some()));
    assert_eq!((status.node, status.time_left), (0, 20 * SECOND + MS));
    assert_eq!(status.last_error.unwrap().kind(), StoreUnavailable);

    store.set_fault(None);
    let status = eventually(|| ids.lease_status().filter(|status| status.last_error.is_none()));
    assert_eq!(status.time_left, 60 * SECOND);
}

#[test]
fn an_extension_whose_reply_is_lost_does_not_count() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, manual_lease(&store));
    let ids = builder.build().unwrap();
    clock.advance(60 * SECOND);
    store.set_fault(Some(Fault::LostReply));
    assert_fails(ids.renew(), StoreUnavailable, &[]);
    store.set_fault(None);
    assert_eq!(marks(&store), [(T + 120_000, true)]);

    assert_eq!(slot(ids.next_id().unwrap()).0, T + 60_000);
    clock.advance(MS);
    assert_fails(ids.next_id(), LeaseExpired, &["node 0", "2024-01-01T00:01:00.000Z"]);
    assert_fails(ids.handle().next_id(), LeaseExpired, &[]);
    assert_fails(ids.reserve(2), LeaseExpired, &[]);
}

#[test]
fn a_holder_whose_lease_lapsed_and_was_taken_resumes_unaided_on_another_node() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, lease(&store));
    let ids = builder.build().unwrap();
    let mut all = vec![ids.next_id().unwrap()];
    let taker = process(T + 61_000, manual_lease(&store)).1.build().unwrap();
    assert_eq!(taker.node(), 0);

    store.set_fault(Some(Fault::Unreachable));
    clock.advance(61 * SECOND);
    assert_fails(ids.next_id(), LeaseExpired, &[]);
    assert_eq!(ids.lease_status().unwrap().time_left, Duration::ZERO);
    store.set_fault(None);
    all.push(eventually(|| ids.next_id().ok()));
    assert_eq!(ids.node(), 1);
    assert_increasing(&all);
    all.push(taker.next_id().unwrap());
    assert_distinct(all, 3);
}

#[test]
fn a_node_that_a_fast_clock_has_taken_is_changed_with_no_gap_and_no_lead() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, manual_lease(&store));
    let ids = builder.max_rollback(Duration::ZERO).build().unwrap();
    let _far_ahead = process(T + 300_000, manual_lease(&store)).1.build().unwrap();

    let old = ids.next_id().unwrap();
    clock.advance(10 * SECOND);
    ids.renew().unwrap();
    let new = ids.next_id().unwrap();
    let fields = |id| (slot(id).0 - T, Layout::TWITTER.decode(id).node());
    assert_eq!([fields(old), fields(new)], [(0, 0), (10_000, 1)]);
    let status = ids.lease_status().unwrap();
    assert_eq!((status.node_changes, status.clashes), (1, 0));
}

#[test]
fn a_lead_shows_in_the_status() {
    let (clock, builder) = process(T, manual_lease(&MemoryStore::new()));
    let ids = builder.build().unwrap();
    assert_eq!(ids.lease_status().unwrap().lead, Duration::ZERO);
    for issues_an_id in [false, true] {
        clock.set_wall(at(T + 7_200_000));
        ids.renew().unwrap();
        issues_an_id.then(|| ids.next_id().unwrap());
        clock.set_wall(at(T));
        assert_eq!(ids.lease_status().unwrap().lead, 7200 * SECOND);
    }
}

#[test]
fn the_thread_keeps_a_short_lease_alive_on_the_system_clock() {
    let store = MemoryStore::new();
    let ids = Generator::builder().lease(lease(&store).time(100 * MS)).build().unwrap();
    let first_mark = marks(&store)[0].0;
    eventually(|| ids.next_id().ok().filter(|&id| slot(id).0 > first_mark + 300));
}

#[test]
fn a_mark_stops_at_the_end_of_the_layout() {
    let store = MemoryStore::new();
    let end = Layout::TWITTER.last_time().unix_ms();
    let ids = process(end, manual_lease(&store)).1.build().unwrap();
    assert_eq!((slot(ids.next_id().unwrap()).0, marks(&store)), (end, vec![(end, true)]));
}

#[test]
fn a_lease_that_is_renewed_manually_is_left_alone() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, manual_lease(&store));
    let _ids = builder.build().unwrap();
    clock.advance(30 * SECOND);
    std::thread::sleep(100 * MS); // A thread would have looked at the clock 20 times.
    assert_eq!(marks(&store), [(T + 60_000, true)]);
}

#[test]
#[ignore = "it takes half a minute, so .ci/servers runs it"]
fn by_default_a_restart_outlasts_the_lease_of_its_crashed_run() {
    let store = MemoryStore::new();
    let build = || {
        let lease = lease(&store).time(32 * SECOND).renew_manually();
        Generator::builder().node(0).lease(lease).build()
    };
    crate::crash(&store, build().unwrap());
    build().unwrap().next_id().unwrap();
}

/// Only the system's clock takes the fast path, which checks the mark by itself.
#[test]
fn no_id_passes_the_mark_on_the_system_clock() {
    for builder in [Generator::builder(), Generator::builder().cached_clock()] {
        let store = MemoryStore::new();
        let ids = builder.lease(manual_lease(&store).time(100 * MS)).build().unwrap();
        let mark = marks(&store)[0].0;
        let error = eventually(|| match ids.try_next_id() {
            Ok(id) => {
                assert!(slot(id).0 <= mark);
                None
            }
            Err(error) => Some(error),
        });
        assert_eq!(error.kind(), LeaseExpired);
    }
}

#[test]
fn a_generator_is_ready_until_its_lease_runs_out_or_is_released() {
    assert!(manual().1.build().unwrap().is_ready());
    let (clock, builder) = process(T, manual_lease(&MemoryStore::new()));
    let set = builder.build_per_core(2).unwrap();
    let [first, second] = set.generators() else { panic!("{set:?}") };
    let readiness = || [first.is_ready(), second.is_ready(), set.is_ready()];
    assert_eq!(readiness(), [true; 3]);

    clock.advance(61 * SECOND);
    assert_eq!(readiness(), [false; 3]);
    assert!(first.try_next_id().unwrap_err().is_transient());
    first.renew().unwrap();
    assert_eq!(readiness(), [true, false, false]);

    first.release().unwrap();
    assert!(!first.is_ready() && !first.try_next_id().unwrap_err().is_transient());
}
