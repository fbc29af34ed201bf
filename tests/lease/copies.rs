//! Copies of a holder, as the restore of a snapshot makes them, with no call to `reinstall`.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use coreflake::lease::{Claim, Claimed, DirectoryStore, Fault, Lease, MemoryStore, Store};
use coreflake::{Error, ErrorKind, Generator, ManualClock};

use crate::scratch::Scratch;
use crate::support::fork::{Child, fork};
use crate::support::host::OwnLayout;
use crate::support::snapshot::restore;
use crate::support::*;
use crate::wrappers::pass_on;
use crate::{SECOND, manual_lease, process};

fn lease(scratch: &Scratch) -> Lease {
    Lease::new(scratch.store()).renew_manually()
}

#[test]
fn of_two_copies_whose_clocks_show_nothing_one_moves_at_its_first_renewal_and_both_are_told() {
    let scratch = Scratch::new();
    let outcomes = fork(|| {
        let clock = ManualClock::new(at(T));
        let ids = Generator::builder().clock(clock.clone()).lease(lease(&scratch)).build().unwrap();
        let first_node = ids.node();
        let copies = restore::<2>(Duration::ZERO, |_| {
            clock.advance(10 * SECOND);
            ids.renew().unwrap();
            let has_moved = ids.node() != first_node;
            if !has_moved {
                eventually(|| (scratch.list().unwrap().len() == 2).then_some(()));
                clock.advance(10 * SECOND);
                ids.renew().unwrap();
            }
            let status = ids.lease_status().unwrap();
            assert!(status.last_error.unwrap().to_string().contains("IDs may have been repeated"));
            assert_eq!((status.clashes, status.node_changes), (1, has_moved.into()));

            clock.advance(10 * SECOND);
            ids.renew().unwrap();
            assert_eq!(ids.lease_status().unwrap().last_error, None);
            vec![has_moved.into()]
        });
        copies.map(Child::join).concat()
    });
    assert_eq!(BTreeSet::from_iter(outcomes.join()), [0, 1].into());
}

#[test]
fn copies_whose_wall_clock_was_set_right_share_no_id_and_raise_no_alarm() {
    // The first jump is far shorter than the lease.
    for jump in [3 * SECOND, 3600 * SECOND] {
        let (own, scratch) = (OwnLayout::new("time=41,node=10,seq=12"), Scratch::new());
        let all = fork(|| {
            let ids = Generator::builder().layout(own.0).lease(lease(&scratch)).build().unwrap();
            ids.next_id().unwrap();
            let copies = restore::<3>(jump, |_| {
                assert!(ids.try_next_id().is_err() && !ids.is_ready());
                ids.renew().unwrap();
                assert_eq!(ids.lease_status().unwrap().clashes, 0);
                let take = |_| u128::from(ids.next_id().unwrap().to_u64());
                (0..200).map(take).chain([ids.node().into()]).collect()
            });
            copies.map(Child::join).concat()
        });
        assert_distinct(all.join(), 3 * 201);
        // The copy that kept the node would find a report at its next renewal.
        assert!(scratch.list().unwrap().iter().all(|record| !record.holder.contains("clash")));
    }
}

#[test]
fn a_mark_that_another_copy_has_lowered_by_its_release_sets_no_fence() {
    let (own, scratch) = (OwnLayout::new("time=41,node=10,seq=12"), Scratch::new());
    let original = fork(|| {
        let ids = Generator::builder().layout(own.0).lease(lease(&scratch)).build().unwrap();
        for _ in 0..2 {
            let [copy] = restore(3 * SECOND, |_| {
                ids.renew().unwrap();
                ids.next_id().unwrap();
                ids.release().unwrap();
                vec![]
            });
            copy.join();
        }
        vec![]
    });
    original.join();
    let survey = scratch.store().survey(&"default".parse().unwrap()).unwrap().unwrap();
    assert_eq!(survey.fence, at(0));
}

/// The original has tried more often, so the copy's token looks older than its own.
#[test]
fn only_one_copy_gets_the_node_back_after_a_snapshot_in_the_middle_of_a_recovery() {
    struct LosesClaims(DirectoryStore, Arc<AtomicBool>);
    impl Store for LosesClaims {
        pass_on!(0: open, extend, release, list, survey, fence, has_lost);

        fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
            match self.1.load(Relaxed) {
                true => Err(Error::new(ErrorKind::StoreUnavailable, "no reply")),
                false => self.0.claim(claim),
            }
        }
    }
    let scratch = Scratch::new();
    let original = fork(|| {
        let loses_claims = Arc::new(AtomicBool::new(false));
        let store = LosesClaims(scratch.store(), loses_claims.clone());
        let (clock, builder) = process(T, Lease::new(store).renew_manually());
        let ids = builder.build().unwrap();
        std::fs::remove_dir_all(scratch.file("")).unwrap();
        loses_claims.store(true, Relaxed);
        clock.advance(10 * SECOND);
        ids.renew().unwrap_err();

        let [copy] = restore(Duration::ZERO, |_| {
            loses_claims.store(false, Relaxed);
            ids.renew().unwrap();
            vec![]
        });
        copy.join();
        ids.renew().unwrap_err();
        loses_claims.store(false, Relaxed);
        assert_fails(ids.renew(), ErrorKind::NoFreeNode, &["IDs may have been repeated"]);
        assert!(ids.try_next_id().is_err());
        vec![]
    });
    original.join();
}

#[test]
fn only_one_copy_keeps_the_node_after_a_snapshot_with_a_renewal_unanswered() {
    let scratch = Scratch::new();
    let nodes = fork(|| {
        let (clock, builder) = process(T, lease(&scratch));
        let ids = builder.build().unwrap();
        let record = scratch.file(&format!("{}.record", ids.node()));
        let saved = std::fs::read(&record).unwrap();
        std::fs::write(&record, "unreadable for now").unwrap();
        clock.advance(10 * SECOND);
        ids.renew().unwrap_err();
        std::fs::write(&record, saved).unwrap();
        let copies = restore::<2>(Duration::ZERO, |_| {
            ids.renew().unwrap();
            vec![ids.node().into()]
        });
        copies.map(Child::join).concat()
    });
    assert_distinct(nodes.join(), 2);
}

#[test]
fn a_lost_reply_before_or_after_a_long_outage_is_no_copy() {
    let (lost, outage) = ((Fault::LostReply, 200), (Fault::Unreachable, 5000));
    for faults in [[lost, outage], [outage, lost]] {
        let store = MemoryStore::new();
        let (clock, builder) = process(T, manual_lease(&store));
        let ids = builder.build().unwrap();
        clock.advance(10 * SECOND);
        for (fault, attempts) in faults {
            store.set_fault(Some(fault));
            (0..attempts).for_each(|_| assert!(ids.renew().is_err()));
        }
        store.set_fault(None);
        ids.renew().unwrap();
        assert_eq!((ids.node(), ids.lease_status().unwrap().clashes), (0, 0));
    }
}
