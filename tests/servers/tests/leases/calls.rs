//! The stores while their server is healthy.

use std::collections::BTreeSet;
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use coreflake::ErrorKind::NoFreeNode;
use coreflake::Generator;
use coreflake::lease::conformance;
use coreflake_server_tests::{Proxy, free_port, store_at};

use crate::server::{Frozen, Server, assert_fails, build, lease};
use crate::setup::{LAYOUT, MINUTE, new_fleet, short_lease};

on_each_server!(
    conforms,
    a_crowd_starts_at_once,
    every_node_is_taken,
    the_lowest_node_is_found_among_many,
    works_inside_an_async_runtime,
);
on_each_server!(postgres_hosts, Postgres: an_endpoint_that_is_down_is_passed_over);
on_each_server!(valkey_hosts, Valkey: an_endpoint_that_is_down_is_passed_over);
on_each_server!(etcd_hosts, Etcd: an_endpoint_that_is_down_is_passed_over);

fn conforms(server: impl Server) {
    conformance::check(|| store_at(&server.url())).unwrap();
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
    // A claim that timed out may have taken a node too, so there can be gaps.
    assert_eq!(nodes.len(), CROWD as usize);
}

fn every_node_is_taken(server: impl Server) {
    let fleet = new_fleet();
    let terms = short_lease(&server.url()).lease_time(60 * MINUTE).nodes(0..=1);
    let holders = ["first", "second"].map(|label| fleet.start(&terms.label(label)));
    let waiting = fleet.launch(&terms.label("waiting"));

    let refused = Generator::builder().layout(LAYOUT).lease(lease(&server.url()).within(0..=1));
    assert_fails(refused.build(), NoFreeNode, &server.records()[0].mark.to_string());
    assert_eq!(waiting.ids(), []);

    holders[1].send("release");
    waiting.wait_for_ids();
    assert_eq!(waiting.last().node(), 1);
}

fn the_lowest_node_is_found_among_many(server: impl Server) {
    let lease = lease(&server.url()).time(Duration::from_secs(600)).within(5..=74);
    let holders: Vec<_> = (5..=74).map(|_| build(lease.clone()).unwrap()).collect();
    assert_eq!(Vec::from_iter(holders.iter().map(Generator::node)), Vec::from_iter(5..=74));
    assert_fails(build(lease.clone()), NoFreeNode, "from 5 to 74");

    // These holders have issued no ID, so their nodes can be taken as soon as they are released.
    [69, 32, 31].iter().for_each(|index| holders[*index].release().unwrap());
    let next = [(); 3].map(|()| build(lease.clone()).unwrap());
    assert_eq!(next.each_ref().map(Generator::node), [36, 37, 74]);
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

fn an_endpoint_that_is_down_is_passed_over<S: Server>(server: S) {
    let (down, hung) = (free_port(), Proxy::to(server.port()));
    hung.set_hanging(true);
    let hosts = format!("127.0.0.1:{down},127.0.0.1:{},localhost:", hung.port());
    let url = S::url_at(server.port(), 10).replace("127.0.0.1:", &hosts);

    Frozen::build(lease(&url)).renew().unwrap();
    assert_eq!(hung.connections(), 1, "later calls go straight to the endpoint that works");
}
