use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use coreflake::ErrorKind::{LeaseExpired, LeaseInherited};
use coreflake::Generator;
use coreflake::lease::{Lease, MemoryStore};

use crate::support::fork::fork;
use crate::support::*;
use crate::{SECOND, lease, manual_lease, marks, process};

#[test]
fn a_child_issues_while_its_parent_renews_and_is_then_told_to_build_its_own() {
    let store = MemoryStore::new();
    let ids = Generator::builder().lease(lease(&store).time(200 * MS)).build().unwrap();
    let first_mark = marks(&store)[0].0;
    // Takes IDs until one is later than the first mark, which proves that a renewal took effect.
    // Errors are retried, because a renewal may be late on a busy machine.
    let outlast = |ids: &Generator| {
        let mut taken = Vec::new();
        eventually(|| {
            let id = ids.next_id().ok()?;
            taken.push(u128::from(id.to_u64()));
            (slot(id).0 > first_mark).then_some(())
        });
        taken
    };

    let mut inherited = Some(ids);
    let child = fork(|| {
        let ids = inherited.take().unwrap();
        assert_fails(ids.release(), LeaseInherited, &["only the process that claimed"]);
        assert_fails(ids.renew(), LeaseInherited, &[]);
        assert_eq!(ids.lease_status().unwrap().node, 0);
        outlast(&ids)
    });
    let ids = inherited.unwrap();
    let all = [outlast(&ids), child.join()].concat();
    assert_distinct(all.clone(), all.len());

    // Dropping the generator in the child must not have released the parent's lease.
    eventually(|| ids.next_id().ok());
    ids.release().unwrap();
    fork(|| {
        assert_fails(ids.next_id(), LeaseInherited, &["build a generator"]);
        vec![]
    })
    .join();
}

#[test]
fn a_child_is_told_to_build_its_own_only_once_its_silent_parent_has_had_a_second_to_answer() {
    for (lease_time, kind) in [(3600 * SECOND, LeaseExpired), (100 * MS, LeaseInherited)] {
        let (clock, builder) = process(T, manual_lease(&MemoryStore::new()).time(lease_time));
        let ids = builder.build().unwrap();
        clock.advance(2 * lease_time);
        thread::sleep(100 * MS);
        fork(|| {
            // For all that the child can tell, the two have just woken from the same pause.
            assert_fails(ids.try_next_id(), LeaseExpired, &[]);
            thread::sleep(SECOND);
            assert_fails(ids.try_next_id(), kind, &[]);
            vec![]
        })
        .join();
    }
}

/// A `std` thread that starts or ends during a fork can leave a lock held in the child, which stops
/// every `std` thread that the child starts. It happens in about one fork of a thousand.
#[test]
fn a_child_forked_while_threads_come_and_go_renews_its_own_lease() {
    let is_done = AtomicBool::new(false);
    let renew_and_drop = || {
        let (clock, builder) = process(T, Lease::new(MemoryStore::new()));
        let ids = builder.max_wait(30 * SECOND).build().unwrap();
        clock.advance(100 * SECOND);
        vec![ids.next_id().unwrap().to_u64().into()]
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                thread::spawn(|| {}).join().unwrap();
            }
        });
        let issued = (0..2000).take_while(|_| {
            let mut child = fork(renew_and_drop);
            child.read().is_ok() & (child.wait() == 0)
        });
        let issued = issued.count();
        is_done.store(true, Ordering::Relaxed);
        assert_eq!(issued, 2000);
    });
}
