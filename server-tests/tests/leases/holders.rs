//! Holders that die, stall, fork, or disagree about the time.

use coreflake_server_tests::{Etcd, HOLDER_FORKS, Proxy, wait_until};
use libc::{SIGCONT, SIGSTOP};

use crate::fleet::{Fleet, MINUTE_MS, Plan, node_of};
use crate::server::Server;

on_each_server!(
    killed_holders_hand_their_nodes_on,
    a_paused_holder_resumes,
    a_paused_holder_releases,
    a_restart_onto_an_earlier_clock,
    clocks_minutes_apart,
    a_holder_forks,
);

/// The control for every other scenario: namespaces do not protect one another.
#[test]
#[ignore = "needs a server: run .ci/servers"]
#[should_panic = "IDs were issued twice"]
fn two_holders_of_one_node_are_caught() {
    let (server, fleet) = (Etcd::start(), Fleet::new());
    let plan = Plan::new(server.url());
    let first = fleet.start_issuing("first", &plan);
    let second = fleet.start_issuing("second", &Plan { namespace: "other", ..plan });
    wait_until("they clash", || second.ids().iter().any(|id| first.ids().contains(id)));
}

fn killed_holders_hand_their_nodes_on(server: impl Server) {
    let (fleet, plan) = (Fleet::new(), Plan { nodes: 0..=2, ..Plan::new(server.url()) });
    for round in 0..3 {
        // Each round's clock is earlier, so it would repeat the IDs of the round before.
        let plan = Plan { clock_offset_ms: -1000 * round, ..plan.clone() };
        let holders = [0, 1, 2].map(|index| fleet.start(&format!("{round}-{index}"), &plan));
        holders.iter().for_each(|holder| holder.wait_for_ids());
    }
    assert_eq!(server.records().len(), 3);
}

fn a_paused_holder_resumes(server: impl Server) {
    let (fleet, plan) = (Fleet::new(), Plan::new(server.url()));
    let paused = fleet.start_issuing("paused", &Plan { nodes: 0..=1, ..plan.clone() });
    paused.signal(SIGSTOP);
    let successor = fleet.start_issuing("successor", &Plan { lease_ms: 10 * MINUTE_MS, ..plan });

    paused.signal(SIGCONT);
    paused.wait_for_ids();
    successor.wait_for_ids();
    assert_eq!((successor.node(), paused.node()), (0, 1));
    assert!(paused.ids().is_sorted());
}

fn a_paused_holder_releases(server: impl Server) {
    let (fleet, plan) = (Fleet::new(), Plan::new(server.url()));
    let paused = fleet.start_issuing("paused", &plan);
    paused.signal(SIGSTOP);
    let successor = fleet.start_issuing("successor", &Plan { lease_ms: 60 * MINUTE_MS, ..plan });
    let before = server.records();

    paused.order("release");
    paused.signal(SIGCONT);
    assert_eq!(paused.answer("release"), "release done");
    successor.wait_for_ids();
    assert_eq!(server.records(), before);
}

fn a_restart_onto_an_earlier_clock(server: impl Server) {
    let (fleet, plan) = (Fleet::new(), Plan::new(server.url()));
    let before = fleet.start_issuing("before", &plan).kill();
    wait_until("the holder is seen dead", || !server.records()[0].live);

    let any_node = Plan { clock_offset_ms: -5 * MINUTE_MS, nodes: 0..=9, ..plan.clone() };
    assert_eq!(fleet.start_issuing("any node", &any_node).node(), 1);

    let same_node = fleet.start_issuing("same node", &Plan { clock_offset_ms: -4000, ..plan });
    assert!(same_node.ids().first() > before.last());
}

fn clocks_minutes_apart(server: impl Server) {
    let fleet = Fleet::new();
    let plan = Plan { lease_ms: 2 * MINUTE_MS, nodes: 0..=9, ..Plan::new(server.url()) };
    let start = |label, minutes: i64| {
        fleet.start_issuing(label, &Plan { clock_offset_ms: minutes * MINUTE_MS, ..plan.clone() })
    };
    // Each finds the marks of those before it long past, and yet must leave them their nodes.
    let holders = [start("behind", -5), start("right", 0), start("ahead", 5)];
    assert_eq!(holders.each_ref().map(|holder| holder.node()), [0, 1, 2]);

    // A released node stays out of use until the claimant's clock has caught up.
    holders[2].order("release");
    assert_eq!(holders[2].answer("release"), "release done");
    assert_eq!(start("also right", 0).node(), 3);
    assert_eq!(start("further ahead", 6).node(), 2);
    assert_eq!([holders[0].errors(), holders[1].errors()].concat(), [""; 0]);
}

fn a_holder_forks<S: Server>(server: S) {
    let (fleet, proxy) = (Fleet::new(), Proxy::to(server.port()));
    let plan = Plan { lease_ms: 2 * MINUTE_MS, nodes: 0..=99, ..Plan::new(server.url()) };
    let parent = fleet.start_issuing("parent", &plan);

    parent.order(&format!("fork {}", S::url_at(proxy.port(), 60)));
    assert_eq!(parent.answer("fork"), "fork done");
    assert_eq!(proxy.connections(), 1 + HOLDER_FORKS, "one for each process, kept throughout");
    let on_own_nodes = parent.ids().into_iter().filter(|id| node_of(*id) != 0).count();
    assert_eq!(on_own_nodes, 100 * HOLDER_FORKS);

    parent.wait_for_ids();
    assert_eq!(parent.errors(), [""; 0]);
    let live = server.records().into_iter().filter(|record| record.live);
    assert_eq!(Vec::from_iter(live.map(|record| record.node)), [0]);
}
