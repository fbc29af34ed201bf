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
    let [right, wrong] = [&ours, &theirs].map(Certificates::trust);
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
    holder.renew().unwrap();
    assert_eq!(proxy.count("auth/authenticate"), logins + 1, "the new token is kept");
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_holder_logs_in_again_after_a_restore_from_a_snapshot() {
    let mut server = Etcd::start_with(1, &["--bcrypt-cost=4"], None);
    server.ask_for_passwords();
    // A token names its place in etcd's log, and a restore starts the log again.
    (0..50).for_each(|_| drop(server.ctl("put other value")));
    let url =
        format!("etcd://app:{}@127.0.0.1:{}?connect_timeout=5", Etcd::PASSWORD, server.port(0));
    let holder = Frozen::build(lease(&url));
    server.restore_from_a_snapshot();
    wait_until("it renews", || holder.renew().is_ok());
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_member_with_a_bad_certificate_is_passed_over() {
    let (ours, theirs) = (Certificates::generate(), Certificates::generate());
    let mut cluster = Etcd::start_with(2, &[], Some(&ours));
    // etcd reads its certificate for each connection.
    cluster.set_certificates(0, &theirs);
    let at = |hosts: &str| format!("etcd://{hosts}?connect_timeout=60&{}", ours.trust());
    let [bad, good] = [0, 1].map(|member| format!("localhost:{}", cluster.port(member)));
    let any_name = "&sslmode=verify-ca";
    assert_fails(list(&(at(&bad) + any_name)), StoreRefused, "invalid peer certificate");
    Frozen::build(lease(&(at(&format!("{bad},{good}")) + any_name))).renew().unwrap();
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn the_gateways_own_objections_are_passed_on() {
    let server = Etcd::start_with(1, &["--enable-grpc-gateway=false"], None);
    let outcome = list(&format!("etcd://127.0.0.1:{}", server.port(0)));
    assert_fails(outcome, StoreRefused, "404 page not found): if it is etcd, its gateway is off");

    let certificates = Certificates::generate();
    let trust_clients = format!("--trusted-ca-file={}", certificates.authority().display());
    let flags = ["--bcrypt-cost=4", "--client-cert-auth", &trust_clients];
    let mut server = Etcd::start_with(1, &flags, Some(&certificates));
    server.ask_for_passwords();
    let (port, password, trust) = (server.port(0), Etcd::PASSWORD, certificates.trust());
    let with = |subject| {
        let identity = certificates.issue("client", subject);
        list(&format!(
            "etcd://app:{password}@127.0.0.1:{port}?connect_timeout=60&{trust}&{identity}"
        ))
    };
    assert_fails(with("/CN=app"), StoreRefused, "CommonName of client");
    assert_fails(with("/CN=app"), StoreRefused, "whose subject has no CN");
    assert_eq!(with("/O=shop"), Ok(vec![]));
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
