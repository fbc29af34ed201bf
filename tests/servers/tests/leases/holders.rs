//! Holders that die, stall, fork, or disagree about the time.

use std::collections::BTreeSet;

use coreflake_server_tests::{Etcd, wait_until};

use crate::fleet::{MINUTE_MS, forks};
use crate::server::Server;
use crate::setup::{LAYOUT, MINUTE, make_mature, new_fleet, short_lease};

on_each_server!(
    killed_holders_hand_their_nodes_on,
    a_paused_holder_resumes,
    a_paused_holder_releases,
    a_restart_onto_an_earlier_clock,
    clocks_minutes_apart,
    a_holder_forks,
);

/// Shows that the check at the end of every other scenario can fail. Holders in different
/// namespaces can get the same node, and so issue the same IDs.
#[test]
#[ignore = "needs a server: run .ci/servers"]
#[should_panic = "IDs were issued twice"]
fn two_holders_of_one_node_are_caught() {
    let (server, fleet) = (Etcd::start(), new_fleet());
    let terms = short_lease(&server.url());
    let first = fleet.start(&terms.label("first"));
    let second = fleet.start(&terms.namespace("other").label("second"));
    wait_until("they clash", || {
        let first_ids = first.ids();
        second.ids().iter().any(|id| first_ids.contains(id))
    });
}

fn killed_holders_hand_their_nodes_on(server: impl Server) {
    let (fleet, terms) = (new_fleet(), short_lease(&server.url()).nodes(0..=2));
    for round in 0..3 {
        // Each round's clock is further behind, so only the marks keep it from repeating IDs.
        let terms = terms.clock_offset_ms(-1000 * round);
        let holders =
            [0, 1, 2].map(|index| fleet.launch(&terms.label(&format!("{round}-{index}"))));
        for holder in &holders {
            holder.wait_for_ids();
        }
    }
    assert_eq!(server.records().len(), 3);
}

fn a_paused_holder_resumes(server: impl Server) {
    let (fleet, terms) = (new_fleet(), short_lease(&server.url()));
    make_mature(&server.url());
    let paused = fleet.start(&terms.nodes(0..=1).label("paused"));
    paused.pause();
    let successor = fleet.start(&terms.lease_time(10 * MINUTE).label("successor"));

    paused.resume();
    paused.wait_for_ids();
    successor.wait_for_ids();
    assert_eq!((successor.last().node(), paused.last().node()), (0, 1));
    assert!(paused.ids().is_sorted());
}

fn a_paused_holder_releases(server: impl Server) {
    let (fleet, terms) = (new_fleet(), short_lease(&server.url()));
    let paused = fleet.start(&terms.label("paused"));
    paused.pause();
    let successor = fleet.start(&terms.lease_time(60 * MINUTE).label("successor"));
    let before = server.records();

    paused.send("release");
    paused.resume();
    paused.reply().unwrap();
    successor.wait_for_ids();
    assert_eq!(server.records(), before);
}

fn a_restart_onto_an_earlier_clock(server: impl Server) {
    let (fleet, terms) = (new_fleet(), short_lease(&server.url()));
    let mut before = fleet.start(&terms.label("before"));
    before.kill();
    wait_until("the holder is seen dead", || !server.records()[0].live);

    let any_node = terms.clock_offset_ms(-5 * MINUTE_MS).nodes(0..=9);
    assert_ne!(fleet.start(&any_node.label("any node")).last().node(), 0);

    let same_node = fleet.start(&terms.clock_offset_ms(-4000).label("same node"));
    assert!(same_node.ids().first() > before.ids().last());
}

fn clocks_minutes_apart(server: impl Server) {
    let fleet = new_fleet();
    let terms = short_lease(&server.url()).lease_time(2 * MINUTE).nodes(0..=3);
    let start =
        |label, minutes: i64| fleet.start(&terms.clock_offset_ms(minutes * MINUTE_MS).label(label));
    // By each new holder's clock, the earlier holders' marks are long past. It must not take their
    // nodes, because they are still live.
    let holders = [start("behind", -5), start("right", 0), start("ahead", 5)];
    let nodes = holders.each_ref().map(|holder| holder.last().node());
    assert_eq!(BTreeSet::from(nodes).len(), 3);

    // A released node stays out of use until a new holder's clock has passed its mark.
    holders[2].order("release").unwrap();
    let fourth = start("also right", 0);
    assert!(!nodes.contains(&fourth.last().node()));
    assert_eq!(start("further ahead", 6).last().node(), nodes[2]);
    assert_eq!([holders[0].errors(), holders[1].errors()].concat(), [""; 0]);
}

fn a_holder_forks(server: impl Server) {
    let fleet = new_fleet();
    let terms = short_lease(&server.url()).lease_time(10 * MINUTE).nodes(0..=99);
    let parent = fleet.start(&terms.label("parent"));

    let node = parent.last().node();
    parent.order(&format!("fork-while-busy {}", server.url())).unwrap();
    let on_own_nodes =
        parent.ids().into_iter().filter(|id| LAYOUT.decode(*id).node() != node).count();
    assert_eq!(on_own_nodes, forks::IDS_PER_CHILD * forks::CHILDREN);

    parent.wait_for_ids();
    assert_eq!(parent.errors(), [""; 0]);
    let live = server.records().into_iter().filter(|record| record.live);
    assert_eq!(Vec::from_iter(live.map(|record| record.node)), [node]);
}
