//! A leased node whose wall clock jumps, as in a restored snapshot. Each test steps the clock of a
//! child, by less than the lease lasts.

use std::time::Duration;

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
    for (jump, lead) in [(set_wall_forward as fn(_), 0), (set_wall_back, 0), (set_wall_forward, 60)]
    {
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
            jump(JUMP);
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
            set_wall_back(step);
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
