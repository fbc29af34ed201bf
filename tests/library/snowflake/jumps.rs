//! A leased node whose wall clock jumps, as in a restored snapshot. Each test steps the clock of a
//! child, by less than the lease lasts.

use std::time::{Duration, Instant};

use coreflake::ErrorKind::LeaseExpired;
use coreflake::lease::{Fault, Lease, MemoryStore};
use coreflake::{Builder, Generator};

use crate::support::fork::{Child, fork};
use crate::support::snapshot::{restore, set_wall_back, set_wall_forward};
use crate::support::*;

const JUMP: Duration = Duration::from_secs(3);

fn leased(lease: Lease) -> Builder {
    Generator::builder().layout(WIDE).lease(lease.time(Duration::from_secs(3600)))
}

fn in_a_child(work: impl FnOnce()) {
    fork(|| {
        work();
        vec![]
    })
    .join();
}

#[test]
fn no_call_issues_after_a_jump_until_the_lease_is_renewed() {
    for lead in [0, 60] {
        in_a_child(|| {
            // An ID from the future keeps the handles' blocks ahead of the clock.
            let floor = WIDE.compose(at(now() + lead * 1000), 0, 0).unwrap();
            let builder = leased(Lease::new(MemoryStore::new()).renew_manually()).after(floor);
            let set = builder.build_per_core(1).unwrap();
            let ids = &set.generators()[0];
            let (mut local, mut roaming) = (ids.handle(), set.roaming_handle());
            coreflake::reinstall(set.clone());
            let mut every_call = || {
                // A thread trusts its last reading of the clock for some microseconds.
                std::thread::sleep(2 * MS);
                let block = ids.reserve(2).map(|mut block| block.next().unwrap());
                let handles = [local.next_id(), roaming.next_id(), coreflake::next_id()];
                [handles, [block, ids.next_id(), set.next_id()]].concat()
            };
            assert!(every_call().iter().all(Result::is_ok));
            set_wall_forward(JUMP);
            every_call().into_iter().for_each(|id| assert_fails(id, LeaseExpired, &["jumped"]));
            ids.renew().unwrap();
            assert!(every_call().iter().all(Result::is_ok));
        });
    }
}

#[test]
fn copies_of_a_snapshot_issue_nothing_on_the_lease_that_they_share() {
    in_a_child(|| {
        let ids = leased(Lease::new(MemoryStore::new()).renew_manually()).build().unwrap();
        let mut local = ids.handle();
        local.next_id().unwrap();
        let copies = restore::<2>(JUMP, |_| {
            let calls = (0..200).flat_map(|_| [ids.try_next_id(), local.try_next_id()]);
            calls.flatten().map(|id| id.to_u64().into()).collect()
        });
        assert_eq!(copies.map(Child::join), [[]; 2]);
    });
}

#[test]
fn a_waiting_call_has_the_lease_renewed_and_goes_on() {
    in_a_child(|| {
        let builder = leased(Lease::new(MemoryStore::new())).max_wait(Duration::from_secs(60));
        let ids = builder.build().unwrap();
        set_wall_forward(JUMP);
        std::thread::sleep(2 * MS);
        ids.next_id().unwrap();
        eventually(|| (ids.lease_status().unwrap().renewals == 1).then_some(()));
    });
}

/// A copy often starts before its network does, so a store that is down proves nothing.
#[test]
fn without_the_store_ids_outlast_a_leap_second_but_not_a_jump() {
    in_a_child(|| {
        let store = MemoryStore::new();
        let ids = leased(Lease::new(store.clone()).renew_manually()).build().unwrap();
        let after = |step| {
            set_wall_forward(step);
            std::thread::sleep(2 * MS);
            let _ = ids.renew();
            ids.next_id()
        };
        store.set_fault(Some(Fault::Unreachable));
        after(1000 * MS).unwrap();
        assert_fails(after(JUMP), LeaseExpired, &["jumped"]);
        store.set_fault(None);
        after(Duration::ZERO).unwrap();
    });
}

#[test]
fn a_step_back_brings_a_renewal_and_stops_nothing() {
    in_a_child(|| {
        let store = MemoryStore::new();
        let ids = leased(Lease::new(store.clone()).renew_manually()).build().unwrap();
        let mut all = vec![ids.next_id().unwrap()];
        store.set_fault(Some(Fault::Unreachable));
        set_wall_back(JUMP);
        std::thread::sleep(2 * MS);
        assert!(ids.renew().is_err() && ids.is_ready());
        all.extend([ids.try_next_id().unwrap(), ids.handle().try_next_id().unwrap()]);
        assert_increasing(&all);

        store.set_fault(None);
        (0..2).for_each(|_| ids.renew().unwrap());
        assert_eq!(ids.lease_status().unwrap().renewals, 1);
    });
}

/// That is how a checkpoint looks on a host that has been up for longer.
#[test]
fn a_clock_that_is_behind_has_jumped_once_the_monotonic_one_is_past_the_lease() {
    in_a_child(|| {
        let lease = Lease::new(MemoryStore::new()).time(100 * MS).renew_manually();
        let ids = Generator::builder().layout(WIDE).lease(lease).build().unwrap();
        set_wall_back(60 * JUMP);
        std::thread::sleep(100 * MS);
        assert_fails(ids.try_next_id(), LeaseExpired, &["jumped"]);
    });
}

#[test]
fn after_a_jump_calls_wait_through_failed_renewals_for_one_max_wait() {
    for (max_wait, does_recover) in [(Duration::from_secs(60), true), (200 * MS, false)] {
        in_a_child(|| {
            let store = MemoryStore::new();
            let ids = leased(Lease::new(store.clone())).max_wait(max_wait).build().unwrap();
            store.set_fault(Some(Fault::Unreachable));
            set_wall_forward(JUMP);
            let started = Instant::now();
            let failures = || ids.lease_status().unwrap().failures;
            eventually(|| (failures() > 0).then_some(()));
            if does_recover {
                store.set_fault(None);
                ids.next_id().unwrap();
                // A waiting call must not hurry the retries, which are 125 to 250 ms apart.
                assert!(started.elapsed() >= 125 * MS);
            } else {
                std::thread::sleep(max_wait);
                assert_fails(ids.next_id(), LeaseExpired, &["jumped"]);
                assert_eq!(ids.stats().waits, 0);
            }
        });
    }
}

#[test]
fn a_fixed_node_and_a_clock_of_ones_own_go_on_through_a_jump() {
    in_a_child(|| {
        let (clock, builder) = manual();
        let own = builder.lease(Lease::new(MemoryStore::new()).renew_manually()).build().unwrap();
        let fixed = Generator::builder().layout(WIDE).node(6).build().unwrap();
        clock.set_wall(at(T + 3000));
        set_wall_back(JUMP);
        std::thread::sleep(2 * MS);
        own.next_id().and(fixed.next_id()).unwrap();
    });
}
