//! The stores while their server is healthy.

use std::collections::BTreeSet;
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use coreflake::ErrorKind::NoFreeNode;
use coreflake::lease::{Claim, Claimed, Hold, Name, Namespace, conformance};
use coreflake::{Generator, Layout};
use coreflake_server_tests::{Proxy, store_at, wait_until};

use crate::server::{Frozen, Server, assert_fails, build, lease};
use crate::setup::{LAYOUT, MINUTE, new_fleet, short_lease};

on_each_server!(
    conforms,
    each_call_opens_one_connection,
    a_start_opens_two_connections_and_a_renewal_one,
    a_crowd_starts_at_once,
    every_node_is_taken,
    the_last_free_nodes_are_found_among_many,
    works_inside_an_async_runtime,
);
on_each_server!(mysql, MySql9: conforms, each_call_opens_one_connection);

fn conforms(server: impl Server) {
    conformance::check(|| store_at(&server.url())).unwrap();
}

fn each_call_opens_one_connection<S: Server>(server: S) {
    let proxy = Proxy::to(server.port());
    let store = store_at(&S::url_at(proxy.port(), 60)).unwrap();
    let name: Name = "default".parse().unwrap();
    let mut counts = Vec::new();
    let mut count = || counts.push(proxy.connections());

    store.open(&name, &Namespace::new(LAYOUT, 0..=9)).unwrap();
    count();
    let claim = Claim::new(name.clone(), 0..=9, Frozen::START, MINUTE).unwrap();
    let Ok(Claimed::Granted { node, .. }) = store.claim(&claim) else { panic!("no node") };
    count();
    let hold = Hold::new(&claim, node);
    assert!(store.extend(&hold, claim.mark).unwrap());
    count();
    store.release(&hold, claim.now).unwrap();
    count();
    store.fence(&name, claim.mark).unwrap();
    count();
    store.survey(&name).unwrap();
    count();
    assert_eq!(store.list(&name).unwrap().len(), 1);
    count();
    assert_eq!(counts, [1, 2, 3, 4, 5, 6, 7]);
    wait_until("each is closed", || proxy.open_connections() == 0);
}

fn a_start_opens_two_connections_and_a_renewal_one<S: Server>(server: S) {
    lease(&server.url()).create_namespace(Layout::TWITTER).unwrap();
    let proxy = Proxy::to(server.port());
    let holder = Frozen::build(lease(&S::url_at(proxy.port(), 60)));
    assert_eq!(proxy.connections(), 2);
    holder.renew().unwrap();
    assert_eq!(proxy.connections(), 3);
}

/// The server is new, so the claims also race to create PostgreSQL's tables. The crowd is larger
/// than PostgreSQL's limit of 100 connections.
fn a_crowd_starts_at_once(server: impl Server) {
    const CROWD: u32 = 120;
    let (url, barrier) = (server.url(), Barrier::new(CROWD as usize));
    let start = || {
        let lease = lease(&url).time(Duration::from_secs(600)).claim_wait(Duration::from_secs(120));
        barrier.wait();
        build(lease).unwrap()
    };
    let holders: Vec<Generator> = thread::scope(|scope| {
        let threads: Vec<_> = (0..CROWD).map(|_| scope.spawn(start)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let nodes = BTreeSet::from_iter(holders.iter().map(Generator::node));
    assert_eq!(nodes.len(), CROWD as usize);
}

fn every_node_is_taken(server: impl Server) {
    let fleet = new_fleet();
    let terms = short_lease(&server.url()).lease_time(60 * MINUTE).nodes(0..=1);
    let holders = ["first", "second"].map(|label| fleet.start(&terms.label(label)));
    let waiting = fleet.launch(&terms.label("waiting"));

    let refused = Generator::builder().layout(LAYOUT).lease(lease(&server.url()).within(0..=1));
    let earliest = server.records().iter().map(|record| record.mark).min().unwrap();
    assert_fails(refused.build(), NoFreeNode, &earliest.to_string());
    assert_eq!(waiting.ids(), []);

    holders[1].send("release");
    waiting.wait_for_ids();
    assert_eq!(waiting.last().node(), holders[1].last().node());
}

fn the_last_free_nodes_are_found_among_many(server: impl Server) {
    let lease = lease(&server.url()).time(Duration::from_secs(600)).within(5..=74);
    let start = |count| Vec::from_iter((0..count).map(|_| build(lease.clone()).unwrap()));
    let nodes_of = |holders: &[Generator]| BTreeSet::from_iter(holders.iter().map(Generator::node));
    let holders = start(70);
    assert_eq!(nodes_of(&holders), BTreeSet::from_iter(5..=74));
    assert_fails(build(lease.clone()), NoFreeNode, "from 5 to 74");

    // These holders have issued no ID, so their nodes can be taken as soon as they are released.
    holders[..3].iter().for_each(|holder| holder.release().unwrap());
    assert_eq!(nodes_of(&start(3)), nodes_of(&holders[..3]));
}

fn works_inside_an_async_runtime(server: impl Server) {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(async {
        let holder = Frozen::build(lease(&server.url()));
        holder.renew().unwrap();
        assert!(server.records()[0].live);
    });
    assert!(!server.records()[0].live);
}
