//! Tests that are specific to etcd: TLS, clusters, and logins that expire.

use std::thread::sleep;
use std::time::Duration;

use coreflake::ErrorKind::StoreRefused;
use coreflake::lease::conformance;
use coreflake_server_tests::{Certificates, Etcd, Proxy, store_at, wait_until};

use crate::server::{Frozen, assert_fails, lease, list};
use crate::setup::{MINUTE, new_fleet, short_lease};

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn conforms_over_verified_tls_with_a_password() {
    let (ours, theirs) = (Certificates::generate(), Certificates::generate());
    let mut server = Etcd::start_with(1, &["--bcrypt-cost=4"], Some(&ours));
    server.ask_for_passwords();
    let [right, wrong] =
        [&ours, &theirs].map(|c| format!("sslrootcert={}", c.authority().display()));
    let (port, password) = (server.port(0), Etcd::PASSWORD);
    let url = format!("etcd://app:{password}@127.0.0.1:{port}?connect_timeout=60&{right}");
    conformance::check(|| store_at(&url)).unwrap();

    for (part, replacement, words) in [
        (&right[..], &wrong[..], "invalid peer certificate"),
        (&right, "sslmode=verify-full", "UnknownIssuer"),
        ("127.0.0.1", "localhost", "not valid for name"),
        (password, "shut-sesame", "authentication failed"),
        (&format!("app:{password}@"), "", "it wants a user and a password"),
    ] {
        assert_fails(list(&url.replace(part, replacement)), StoreRefused, words);
    }
    server.ctl("role revoke-permission app --prefix coreflake/");
    assert_fails(list(&url), StoreRefused, "permission denied");
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn never_goes_without_the_tls_that_was_asked_for() {
    let server = Etcd::start();
    let proxy = Proxy::to(server.port(0));
    let url = format!("etcd://app:sesame@127.0.0.1:{}?sslmode=require", proxy.port());
    assert!(list(&url).is_err());
    assert_eq!((proxy.connections(), proxy.count("sesame")), (1, 0));
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn logs_in_again_whenever_it_must() {
    let mut server = Etcd::start_with(1, &["--bcrypt-cost=4", "--auth-token-ttl=2"], None);
    let proxy = Proxy::to(server.port(0));
    let url =
        format!("etcd://app:{}@127.0.0.1:{}?connect_timeout=60", Etcd::PASSWORD, proxy.port());
    let holder = Frozen::build(lease(&url));

    server.ask_for_passwords();
    holder.renew().unwrap();
    server.ctl("role add another");
    holder.renew().unwrap();

    let logins = proxy.count("auth/authenticate");
    wait_until("the token expires", || {
        // Each use extends the token's life, so leave it unused for longer than that.
        sleep(Duration::from_secs(4));
        holder.renew().unwrap();
        proxy.count("auth/authenticate") > logins
    });
    assert_eq!(proxy.connections(), 1);
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn the_leader_is_lost() {
    let (mut cluster, fleet) = (Etcd::start_with(3, &[], None), new_fleet());
    // Each holder connects to a different member first, so one of them uses the leader.
    let ports = [0, 1, 2].map(|member| cluster.port(member));
    let terms = |first: usize| {
        let hosts = [0, 1, 2].map(|next| format!("127.0.0.1:{}", ports[(first + next) % 3]));
        let url = format!("etcd://{}?connect_timeout=2", hosts.join(","));
        short_lease(&url).nodes(0..=9)
    };
    let hasty = [0, 1, 2].map(|first| fleet.start(&terms(first).label(&format!("hasty {first}"))));

    for round in 0..2 {
        wait_until("there is a leader", || cluster.leader().is_some());
        let leader = cluster.leader().unwrap_or(0);
        cluster.crash(leader);
        let newcomer = terms(leader).lease_time(MINUTE).clock_offset_ms(-2000);
        let _newcomer = fleet.start(&newcomer.label(&format!("newcomer {round}")));

        // After one lease time, any further ID shows that the new leader has granted a renewal.
        sleep(Duration::from_millis(1500));
        for holder in &hasty {
            holder.wait_for_ids();
        }
        cluster.restart();
    }

    // With two of three members down, the cluster cannot grant a renewal.
    cluster.crash(0);
    cluster.crash(1);
    hasty.iter().for_each(|holder| holder.wait_for_expiry());
    cluster.restart();
    for holder in &hasty {
        holder.wait_for_ids();
    }
}
