//! URLs with several hosts: hosts that are down, two names for one server, and two primaries.

use std::time::Duration;

use coreflake::ErrorKind::StoreRefused;
use coreflake::Generator;
use coreflake_server_tests::{Etcd, Postgres, Proxy, Valkey, free_port, wait_until};

use crate::server::{Frozen, Server, assert_fails, build, lease};
use crate::setup::{LAYOUT, MINUTE, new_fleet, short_lease};

on_each_server!(postgres, Postgres: a_host_that_is_down_is_passed_over, two_names_are_one_server);
on_each_server!(valkey, Valkey: a_host_that_is_down_is_passed_over, two_names_are_one_server);
on_each_server!(etcd, Etcd: a_host_that_is_down_is_passed_over, two_names_are_one_server);
on_each_server!(postgres_failover, Postgres: the_old_primary_comes_back);
on_each_server!(valkey_failover, Valkey: the_old_primary_comes_back);

fn url_of<S: Server>(ports: &[u16], timeout_seconds: u32) -> String {
    let hosts = Vec::from_iter(ports.iter().map(|port| format!("127.0.0.1:{port}")));
    S::url_at(1, timeout_seconds).replace("127.0.0.1:1", &hosts.join(","))
}

fn a_host_that_is_down_is_passed_over<S: Server>(server: S) {
    let hung = Proxy::to(server.port());
    hung.set_hanging(true);
    let holder = Frozen::build(lease(&url_of::<S>(&[free_port(), hung.port(), server.port()], 10)));
    assert_eq!(hung.connections(), 2, "the first call tries it, and the claim asks it");
    holder.renew().unwrap();
    assert_eq!(hung.connections(), 2, "other calls go straight to the host that works");
}

fn two_names_are_one_server<S: Server>(server: S) {
    let other_name = Proxy::to(server.port());
    build(lease(&url_of::<S>(&[server.port(), other_name.port()], 60))).unwrap();
    assert_eq!(other_name.connections(), 1);
}

trait Replicated: Server {
    fn start_replica(&self) -> Self;
    fn has_a_node(&self) -> bool;
    fn promote(&self);
}

impl Replicated for Postgres {
    fn start_replica(&self) -> Self {
        self.start_standby()
    }

    fn has_a_node(&self) -> bool {
        !self.records().is_empty()
    }

    fn promote(&self) {
        self.sql("BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_promote()");
    }
}

impl Replicated for Valkey {
    fn start_replica(&self) -> Self {
        let replica = Self::start();
        replica.follow(self);
        replica
    }

    fn has_a_node(&self) -> bool {
        self.cli("HKEYS coreflake:default").contains("node-")
    }

    fn promote(&self) {
        self.cli("REPLICAOF NO ONE");
    }
}

/// On the old primary the holder's lease has run out, so that one would grant its node again.
fn the_old_primary_comes_back<S: Replicated>(mut old: S) {
    let (fleet, new) = (new_fleet(), old.start_replica());
    let url = url_of::<S>(&[old.port(), new.port()], 60);
    let holder = fleet.start(&short_lease(&url).lease_time(Duration::from_secs(3)).label("holder"));
    wait_until("the replica has its record", || new.has_a_node());

    old.crash();
    new.promote();
    let has_renewed = || {
        let mark = || new.records().first().map(|record| record.mark);
        let before = mark();
        wait_until("the holder renews on the new primary", || mark() > before);
    };
    has_renewed();
    old.restart();
    wait_until("the old record runs out", || old.records().iter().all(|record| !record.live));

    let newcomer = |url: &str| Generator::builder().layout(LAYOUT).lease(lease(url)).build();
    let names = format!("at 127.0.0.1:{} and at 127.0.0.1:{}", old.port(), new.port());
    assert_fails(newcomer(&url), StoreRefused, &format!("{names} both accept writes"));
    let reversed = url_of::<S>(&[new.port(), old.port()], 60);
    assert_fails(newcomer(&reversed), StoreRefused, "stop the one that was replaced");
    has_renewed();
    holder.wait_for_ids();

    old.crash();
    let terms = short_lease(&url).lease_time(MINUTE).nodes(0..=1);
    assert_eq!(fleet.start(&terms.label("newcomer")).last().node(), 1);
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_primary_that_was_made_read_only_is_no_second_primary() {
    let (old, new) = (<Postgres as Server>::new(), <Postgres as Server>::new());
    let url = url_of::<Postgres>(&[new.port(), old.port()], 60);
    assert_fails(build(lease(&url)), StoreRefused, "both accept writes");
    old.set_writable(false);
    wait_until("it has reloaded", || build(lease(&url)).is_ok());
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn members_of_different_clusters_are_refused() {
    let (cluster, other) = (Etcd::start_with(2, &[], None), Etcd::start());
    let start = |ports: &[u16]| build(lease(&url_of::<Etcd>(ports, 60)));
    let names =
        format!(":{} and at 127.0.0.1:{} belong to different", cluster.port(0), other.port(0));
    assert_fails(start(&[cluster.port(0), cluster.port(1), other.port(0)]), StoreRefused, &names);
    start(&[cluster.port(0), cluster.port(1)]).unwrap();

    let twins = Etcd::start_twins();
    assert_eq!(twins[0].status(0, "ClusterID"), twins[1].status(0, "ClusterID"));
    assert_eq!(twins[0].ctl("member list"), twins[1].ctl("member list"));
    assert_fails(start(&twins.each_ref().map(|it| it.port(0))), StoreRefused, "different clusters");
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn the_test_for_one_cluster_needs_only_the_documented_role_and_leaves_nothing_behind() {
    let mut twins = Etcd::start_twins();
    twins.iter_mut().for_each(Etcd::ask_for_passwords);
    let login = format!("://app:{}@", Etcd::PASSWORD);
    let url = url_of::<Etcd>(&[twins[0].port(0), twins[1].port(0)], 10).replace("://", &login);
    assert_fails(build(lease(&url)), StoreRefused, "different clusters");
    let probes = || twins[1].ctl("get --prefix coreflake/.probe/");
    assert_ne!(probes(), "");
    wait_until("the key has expired", || probes().is_empty());
}
