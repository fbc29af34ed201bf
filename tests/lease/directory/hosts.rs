//! Directory stores that were split by accident, and fixed nodes beside them, on one Linux host.

use std::time::Duration;

use coreflake::ErrorKind::{LeaseExpired, NoFreeNode};
use coreflake::lease::Lease;
use coreflake::{Builder, Generator, Layout};

use crate::scratch::Scratch;
use crate::support::fork::fork;
use crate::support::host::OwnLayout;
use crate::support::*;

const FOUR_NODES: &str = "time=45,node=2,seq=12";

fn leased(layout: Layout, scratch: &Scratch) -> Builder {
    Generator::builder().layout(layout).lease(Lease::new(scratch.store()).renew_manually())
}

#[test]
fn split_stores_and_a_fixed_node_keep_apart_while_a_node_is_free() {
    let (own, stores) = (OwnLayout::new(FOUR_NODES), [(); 4].map(|()| Scratch::new()));
    let layout = own.0;
    let fixed = Generator::builder().layout(layout).node(3).build().unwrap();
    let holders = on_threads(3, |index| leased(layout, &stores[index]).build().unwrap());
    assert_distinct(holders.iter().chain([&fixed]).map(Generator::node).collect(), 4);
    leased(layout, &stores[3]).build().unwrap().next_id().unwrap();
}

#[test]
fn a_holder_leaves_its_node_to_a_fixed_node_that_starts_second() {
    let (own, scratch) = (OwnLayout::new(FOUR_NODES), Scratch::new());
    let layout = own.0;
    let lease = Lease::new(scratch.store()).time(600 * MS).renew_manually();
    let holder = Generator::builder().layout(layout).lease(lease).build().unwrap();
    let fixed = Generator::builder().layout(layout).node(holder.node()).build().unwrap();
    let mut all = Vec::new();
    eventually(|| {
        all.extend([&holder, &fixed].into_iter().filter_map(|ids| ids.next_id().ok()));
        holder.renew().unwrap();
        (holder.node() != fixed.node()).then_some(())
    });
    assert_distinct(all.clone(), all.len());
}

#[test]
fn a_holder_does_not_move_down_to_a_node_that_it_would_share_with_another_directory() {
    let own = OwnLayout::new("time=45,node=1,seq=12");
    let stores = [Scratch::new(), Scratch::new()];
    let lower = leased(own.0, &stores[0]).node(0).build().unwrap();
    let lease = Lease::new(stores[1].store()).time(120 * MS).renew_manually();
    let upper = Generator::builder().layout(own.0).lease(lease).build().unwrap();
    let node_after_a_renewal = || {
        std::thread::sleep(50 * MS);
        upper.renew().unwrap();
        upper.node()
    };
    (0..6).for_each(|_| assert_eq!(node_after_a_renewal(), 1));
    lower.release().unwrap();
    eventually(|| (node_after_a_renewal() == 0).then_some(()));
}

/// A holder, and a fixed node that has started on the same node since.
fn holder_and_fixed_node(layout: Layout, lease: Lease) -> (Generator, Generator) {
    let lease = lease.time(2400 * MS).renew_manually();
    let holder = Generator::builder().layout(layout).lease(lease).build().unwrap();
    let fixed = Generator::builder().layout(layout).node(holder.node()).build().unwrap();
    std::thread::sleep(410 * MS);
    (holder, fixed)
}

#[test]
fn a_holder_that_cannot_leave_a_fixed_node_yet_gets_no_more_time_on_it() {
    let (own, scratch) = (OwnLayout::new(FOUR_NODES), Scratch::new());
    let (holder, fixed) = holder_and_fixed_node(own.0, Lease::new(scratch.store()));
    let mark = scratch.list().unwrap()[0].mark;
    let namespace = scratch.file("namespace.record");
    let saved = std::fs::read(&namespace).unwrap();
    std::fs::write(&namespace, "unreadable for now").unwrap();
    (0..3).for_each(|_| assert!(holder.renew().is_err()));
    std::fs::write(&namespace, saved).unwrap();
    assert_eq!(scratch.list().unwrap()[0].mark, mark);
    holder.renew().unwrap();
    assert_ne!(holder.node(), fixed.node());
}

#[test]
fn a_claim_finds_a_fixed_node_busy_and_says_so() {
    let own = OwnLayout::new(FOUR_NODES);
    let scratch = Scratch::new();
    let _fixed = [0, 1, 2, 3].map(|node| own.node(node).build().unwrap());
    let lease = Lease::new(scratch.store()).claim_wait(Duration::ZERO);
    let builder = Generator::builder().layout(own.0).lease(lease);
    let cause = "node 2 is in use as a fixed node on this host";
    assert_fails(builder.clone().node(2).build(), NoFreeNode, &[cause]);
    assert_fails(builder.build(), NoFreeNode, &["0 to 3", "fixed node"]);
}

/// The second holder shares its node with the first, as two tests that run in parallel do.
#[test]
fn holders_with_no_other_node_stop_at_their_marks_and_resume_when_the_fixed_node_has_gone() {
    let own = OwnLayout::new(FOUR_NODES);
    let scratch = Scratch::new();
    let holders = ["first", "second"].map(|name| {
        let lease = Lease::new(scratch.store()).namespace(name).time(600 * MS).renew_manually();
        own.node(0).lease(lease).build().unwrap()
    });
    let done = scratch.path().join("done");
    let started = scratch.path().join("started");
    let fixed = fork(|| {
        let ids = own.node(0).build().unwrap();
        std::fs::write(&started, "").unwrap();
        let mut taken = Vec::new();
        eventually(|| {
            taken.push(ids.next_id().unwrap().to_u64().into());
            done.exists().then_some(taken.clone())
        })
    });
    eventually(|| started.exists().then_some(()));

    let mut taken = [Vec::new(), Vec::new()];
    for (ids, taken) in holders.iter().zip(&mut taken) {
        eventually(|| ids.renew().err());
        let stop = eventually(|| {
            assert_fails(ids.renew(), NoFreeNode, &["node 0 was taken as a fixed node"]);
            ids.next_id().map(|id| taken.push(id)).err()
        });
        assert_eq!(stop.kind(), LeaseExpired);
    }
    std::fs::write(done, "").unwrap();
    let of_the_fixed_node = fixed.join();

    for (ids, mut taken) in holders.iter().zip(taken) {
        eventually(|| ids.renew().ok());
        taken.push(ids.next_id().unwrap());
        assert_eq!((ids.node(), ids.lease_status().unwrap().clashes), (0, 0));
        let mut all = Vec::from_iter(taken.iter().map(|id| u128::from(id.to_u64())));
        all.extend(&of_the_fixed_node);
        assert_distinct(all.clone(), all.len());
    }
}

#[test]
fn a_set_that_runs_out_of_file_descriptors_fails_at_once_and_names_the_cure() {
    let own = OwnLayout::new("time=41,node=10,seq=12");
    let scratch = Scratch::new();
    let child = fork(|| {
        let set_limit = |files| {
            let limit = libc::rlimit { rlim_cur: files, rlim_max: 1024 };
            // SAFETY: the pointer is valid, and the limit applies only to the child.
            assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &limit) }, 0);
        };
        let lease = Lease::new(scratch.store()).claim_wait(Duration::MAX).renew_manually();
        let build = || Generator::builder().layout(own.0).lease(lease.clone()).build_per_core(64);
        set_limit(128);
        assert_fails(build(), coreflake::ErrorKind::Os, &["`ulimit -n`"]);
        set_limit(1024);
        build().unwrap();
        vec![]
    });
    child.join();
}

#[test]
fn a_wipe_does_not_hide_a_fixed_node_from_its_holder() {
    let (own, scratch) = (OwnLayout::new(FOUR_NODES), Scratch::new());
    let (holder, fixed) = holder_and_fixed_node(own.0, Lease::new(scratch.store()));
    std::fs::remove_dir_all(scratch.file("")).unwrap();
    assert_fails(holder.renew(), NoFreeNode, &["was taken as a fixed node", "fenced"]);
    eventually(|| holder.renew().ok());
    assert_ne!(holder.node(), fixed.node());
    assert_eq!(holder.lease_status().unwrap().clashes, 0);
}

#[test]
fn a_holder_that_shares_its_node_with_another_directory_takes_it_back_after_a_wipe() {
    let own = OwnLayout::new(FOUR_NODES);
    let stores = [Scratch::new(), Scratch::new()];
    let [_first, second] = stores.each_ref().map(|scratch| {
        let lease = Lease::new(scratch.store()).time(6000 * MS).renew_manually();
        own.node(0).lease(lease).build().unwrap()
    });
    std::fs::remove_dir_all(stores[1].file("")).unwrap();
    std::thread::sleep(1000 * MS);
    second.renew().unwrap();
    assert_eq!((stores[1].list().unwrap().len(), second.lease_status().unwrap().clashes), (1, 0));
}

#[test]
fn a_running_holder_keeps_its_node_when_its_record_is_deleted() {
    let scratch = Scratch::new();
    let build = || {
        let lease = Lease::new(scratch.store()).renew_manually();
        manual().1.lease(lease).build()
    };
    let _holder = build().unwrap();
    std::fs::remove_file(scratch.file("7.record")).unwrap();
    assert_fails(build(), NoFreeNode, &["7 to 7"]);
}
