//! Replacing the process-wide generator. A process has only one, so this is one test.

#![cfg(all(feature = "std", unix))]

mod support;

use std::time::Duration;

use coreflake::ErrorKind::{LeaseInherited, LeaseReleased};
use coreflake::lease::{DirectoryStore, Lease, MemoryStore, Store};
use coreflake::{Generator, Layout, ManualClock, Snowflake};
use support::fork::fork;
use support::host::OwnLayout;
use support::*;

fn leased(store: &MemoryStore, node: u32) -> Generator {
    Generator::builder().node(node).lease(Lease::new(store.clone())).build().unwrap()
}

fn node_of(id: Snowflake) -> u32 {
    Layout::TWITTER.decode(id).node()
}

fn next_node() -> u32 {
    node_of(coreflake::next_id().unwrap())
}

#[test]
fn the_installed_generator_can_be_reached_and_replaced() {
    assert!(coreflake::installed().is_none());

    // Even a new thread starts above the last ID of the old generator, whose clock was ahead.
    let on_a_new_thread = || on_threads(1, |_| coreflake::next_id().unwrap())[0];
    let (clock, builder) = manual();
    clock.advance(5 * MS);
    coreflake::install(builder.lease(Lease::new(MemoryStore::new())).build().unwrap()).unwrap();
    let last = on_a_new_thread();
    coreflake::installed().unwrap().release().unwrap();
    coreflake::reinstall(manual().1.node(1).build().unwrap());
    assert!(on_a_new_thread() > last);

    let store = MemoryStore::new();
    let first = leased(&store, 9);
    coreflake::reinstall(first.clone());
    let before = coreflake::next_id().unwrap();
    assert_eq!(node_of(before), 9);

    // Installing the same generator again must not stop it.
    coreflake::reinstall(first.clone());
    assert_eq!(next_node(), 9);

    // The old lease stops, but stays in the store, since a snapshot's other copies may be using it.
    coreflake::reinstall(leased(&store, 2));
    let after = coreflake::next_id().unwrap();
    assert!(after > before && node_of(after) == 2);
    assert_fails(first.next_id(), LeaseReleased, &[]);
    first.release().unwrap();
    drop(first);
    assert!(store.list(&"default".parse().unwrap()).unwrap().iter().all(|record| record.live));

    // A child's replacement leaves its parent's lease alone.
    let replace_in_a_child = || {
        coreflake::reinstall(leased(&MemoryStore::new(), 5));
        vec![next_node().into()]
    };
    assert_eq!(fork(replace_in_a_child).join(), [5]);
    assert_eq!(next_node(), 2);

    // A daemon whose parent has released the lease follows the error's advice.
    let set = coreflake::installed().unwrap();
    assert_eq!(set.generators()[0].lease_status().unwrap().node, 2);
    set.release().unwrap();
    let daemon = fork(|| {
        assert_fails(coreflake::next_id(), LeaseInherited, &["build a generator"]);
        replace_in_a_child()
    });
    assert_eq!(daemon.join(), [5]);

    // Threads that are calling meanwhile see no error, and each one's IDs keep increasing.
    coreflake::reinstall(leased(&store, 100));
    let lists = on_threads(3, |thread| {
        if thread == 0 {
            (10..60).rev().for_each(|node| coreflake::reinstall(leased(&store, node)));
        }
        let mut ids = vec![coreflake::next_id().unwrap()];
        while node_of(ids[ids.len() - 1]) != 10 {
            ids.push(coreflake::next_id().unwrap());
        }
        assert_increasing(&ids);
        ids
    });
    let all = lists.concat();
    assert_distinct(all.clone(), all.len());

    // A thread that got no ID from one generator must not read its old tick in that one's layout.
    let discord = |node| Generator::builder().layout(Layout::DISCORD).node(node).build().unwrap();
    let released =
        Generator::builder().layout(Layout::DISCORD).lease(Lease::new(MemoryStore::new()));
    let released = released.build().unwrap();
    released.release().unwrap();
    coreflake::reinstall(released);
    assert_fails(coreflake::next_id(), LeaseReleased, &[]);
    coreflake::reinstall(discord(1));
    assert!(Layout::DISCORD.decode(coreflake::next_id().unwrap()).unix_ms() <= now());

    a_wrong_clock_is_not_handed_on();
    replaced_nodes_of_a_directory_come_free_at_their_marks();
    quick_calls_use_up_no_nodes();
    #[cfg(target_os = "linux")]
    replaced_generators_are_freed();
}

fn a_wrong_clock_is_not_handed_on() {
    let (clock, builder) = manual();
    clock.advance(Duration::from_secs(365 * 86_400));
    coreflake::reinstall(builder.build().unwrap());
    coreflake::next_id().unwrap();
    for time in [T, T + 1] {
        coreflake::reinstall(manual().1.clock(ManualClock::new(at(time))).build().unwrap());
        assert_eq!(slot(coreflake::next_id().unwrap()), (time, 0));
    }
}

/// The process lives on, and so does the store, which holds each node's liveness lock.
fn replaced_nodes_of_a_directory_come_free_at_their_marks() {
    let (directory, own) = (tempfile::tempdir().unwrap(), OwnLayout::new("time=41,node=1,seq=12"));
    let store = DirectoryStore::new(directory.path()).unwrap();
    let lease = Lease::new(store).time(Duration::from_millis(300));
    for lease in [lease.clone(), lease.renew_manually()] {
        let builder = Generator::builder().layout(own.0).lease(lease);
        // With two nodes, each claim needs the one that the last call has left to rest.
        for _ in 0..4 {
            coreflake::reinstall(eventually(|| builder.clone().build().ok()));
        }
    }
}

fn quick_calls_use_up_no_nodes() {
    let (directory, own) = (tempfile::tempdir().unwrap(), OwnLayout::new("time=41,node=2,seq=12"));
    let store = DirectoryStore::new(directory.path()).unwrap();
    let lease = Lease::new(store).time(Duration::from_secs(3600)).claim_wait(10_000 * MS);
    let builder = Generator::builder().layout(own.0).lease(lease);
    let next = |_| {
        coreflake::reinstall(builder.clone().build().unwrap());
        coreflake::next_id().unwrap()
    };
    assert_increasing(&Vec::from_iter((0..100).map(next)));
}

/// A thread that has ended, or that never calls again, must not keep its generator.
#[cfg(target_os = "linux")]
fn replaced_generators_are_freed() {
    let count_mappings = || {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        maps.lines().filter(|line| line.contains(" rw-s ")).count()
    };
    let before = count_mappings();
    let idle = std::sync::Barrier::new(101);
    let after = std::thread::scope(|scope| {
        for _ in 0..100 {
            let lease = Lease::new(MemoryStore::new()).renew_manually();
            coreflake::reinstall(Generator::builder().lease(lease).build().unwrap());
            let (sender, has_called) = std::sync::mpsc::channel();
            let idle = &idle;
            scope.spawn(move || {
                sender.send(coreflake::next_id()).unwrap();
                idle.wait();
            });
            has_called.recv().unwrap().unwrap();
        }
        let after = count_mappings();
        idle.wait();
        after
    });
    assert!(after < before + 10, "{before} shared mappings, and then {after}");
}
