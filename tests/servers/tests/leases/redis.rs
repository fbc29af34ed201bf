//! Tests that are specific to Redis and Valkey: durability, eviction, TLS and permissions.

use coreflake::ErrorKind::{StoreRefused, StoreUnavailable};
use coreflake::lease::conformance;
use coreflake_server_tests::{Certificates, Valkey, free_port, store_at, wait_until};

use crate::server::{Frozen, Server, advice, assert_fails, build, lease, list, on_node};
use crate::urls::impostor_at;

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn conforms_over_tls_with_the_documented_permissions() {
    let (ours, theirs) = (Certificates::generate(), Certificates::generate());
    let server = Valkey::start_with("--appendonly yes --appendfsync always", Some(&ours));
    let page = include_str!("../../../../docs/stores.md");
    server.cli(page.lines().find(|line| line.starts_with("ACL SETUSER app on >secret")).unwrap());
    let url = format!("rediss://app:secret@127.0.0.1:{}/3?connect_timeout=60&", server.tls_port());
    conformance::check(|| store_at(&(url.clone() + &ours.trust()))).unwrap();
    assert!(server.cli("INFO keyspace").contains("db3:"));
    let as_valkey = url.replace("rediss", "valkeys").replace("/3?", "?db=4&") + &ours.trust();
    build(lease(&as_valkey)).unwrap();
    build(lease(&(server.url().replace("redis", "valkey") + "&db=5"))).unwrap();
    assert!(["db4:", "db5:"].iter().all(|db| server.cli("INFO keyspace").contains(db)));

    assert_fails(list(&url), StoreRefused, "UnknownIssuer");
    assert_fails(list(&(url.clone() + &theirs.trust())), StoreRefused, "invalid peer certificate");
    let wrong_password = url.replace("secret", "sesame") + &ours.trust();
    assert_fails(list(&wrong_password), StoreRefused, "WRONGPASS");
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn the_advice_to_turn_appendonly_on_loses_no_key() {
    let mut server = Valkey::start_with("", None);
    server.cli("SET cart full");
    server.cli("SAVE");
    let refusal = build(lease(&server.url()));
    let message = refusal.as_ref().unwrap_err().to_string();
    let steps = advice(refusal, "Do not turn it on by editing the configuration and restarting");
    let [turn_on, look, keep] = &steps[..] else { panic!("{steps:?}") };
    assert_eq!(server.cli("DBSIZE"), "1");

    server.cli(turn_on);
    let signs = Vec::from_iter(message.split([' ', ',']).filter(|word| word.starts_with("aof_")));
    wait_until("it shows them", || signs.iter().all(|sign| server.cli(look).contains(sign)));
    server.cli(keep);
    server.restart();
    assert_eq!((signs.len(), server.cli("GET cart")), (3, "full".into()));
    build(lease(&server.url())).unwrap();
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_sentinel_is_called_by_its_name() {
    let sentinel = Valkey::start_with("--sentinel", None);
    assert_fails(list(&(sentinel.url() + "&db=3")), StoreRefused, "it is a Sentinel");
    sentinel.cli("ACL SETUSER default nopass");
    assert_fails(list(&sentinel.url()), StoreRefused, "list the primary and its replicas");
}

/// The peer gives the lines of `INFO` by which ElastiCache differs.
#[test]
fn elasticache_is_not_told_to_change_a_setting_that_it_lacks() {
    let port =
        impostor_at(b"$51\r\nos:Amazon ElastiCache\r\nrole:master\r\naof_enabled:0\r\n\r\n\r\n");
    let url = format!("redis://127.0.0.1:{port}?connect_timeout=60");
    assert_fails(list(&url), StoreRefused, "ElastiCache has no append-only file");
}

/// The peer gives the line of `INFO` by which Upstash is known.
#[test]
fn upstash_is_not_told_to_change_a_setting_that_it_lacks() {
    for parameter in ["", "throwaway=true"] {
        let port = impostor_at(b"$37\r\nupstash_version:1.19.4\r\nrole:master\r\n\r\n");
        let url = format!("redis://127.0.0.1:{port}?connect_timeout=60&{parameter}");
        assert_fails(list(&url), StoreRefused, "Upstash is only eventually consistent");
    }
}

/// In TLS 1.3, the server objects only after the handshake, so the error comes through the driver.
#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_missing_client_certificate_is_no_outage() {
    let certificates = Certificates::generate();
    let server = Valkey::start_with("--appendonly yes", Some(&certificates));
    let authority = certificates.authority();
    server
        .cli(&format!("CONFIG SET tls-ca-cert-file {} tls-auth-clients yes", authority.display()));
    let url = format!(
        "rediss://:{}@127.0.0.1:{}?{}",
        Valkey::PASSWORD,
        server.tls_port(),
        certificates.trust()
    );
    // The server also resets the connection, which can overtake its alert.
    wait_until("the alert arrives", || list(&url).unwrap_err().kind() == StoreRefused);
    list(&format!("{url}&{}", certificates.issue("client", "/CN=app"))).unwrap();
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_server_that_may_forget_is_refused_by_its_setting() {
    let server = Valkey::start_with("--appendonly yes --maxmemory-policy volatile-lru", None);
    let holder = Frozen::build(lease(&server.url()));
    server.cli("CONFIG SET maxmemory-policy allkeys-lru");
    for step in advice(holder.renew(), "maxmemory-policy is allkeys-lru") {
        server.cli(&step);
    }
    holder.renew().unwrap();

    server.cli("CONFIG SET appendfsync no");
    let hasty = lease(&<Valkey as Server>::url_at(server.port(), 5));
    assert_fails(build(hasty), StoreUnavailable, "appendfsync must be");

    server.cli(&format!("REPLICAOF 127.0.0.1 {}", free_port()));
    assert_fails(list(&server.url()), StoreUnavailable, "replica");
}

/// By default the server acknowledges a write up to a second before it syncs it. A kill leaves the
/// system's cache intact, so it alone would not show a missing sync. The case of `appendfsync no`,
/// above, shows that the store waits for one.
#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_confirmed_mark_survives_a_kill_under_the_default_sync_policy() {
    let mut server = Valkey::start_with("--appendonly yes --appendfsync everysec", None);
    let holder = Frozen::build(lease(&server.url()));
    for renewals in 1..=3 {
        holder.renew().unwrap();
        server.restart();
        let mark = Frozen::START.unix_ms() + 60_000 + renewals * 10_000;
        assert_eq!(server.records()[0].mark.unix_ms(), mark);
    }
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn records_keep_their_format_and_damaged_ones_are_left_alone() {
    let server = Valkey::start();
    let url = server.url();
    let holder = Frozen::build(on_node(0, &url).holder("wéb"));
    lease(&url).fence_until(coreflake::Timestamp::from_unix_ms(7)).unwrap();
    let get = |key| server.cli(&format!("--raw HGET coreflake:default {key}"));
    assert!(get("namespace").starts_with("coreflake namespace 1\nlayout=time=41,"));
    assert!(get("fence").starts_with("coreflake fence 1\nuntil=7\ncrc32="));
    let fields = Vec::from_iter(
        get("node-0").lines().map(|line| line.split('=').next().unwrap().to_owned()),
    );
    assert_eq!(fields, ["coreflake lease 1", "mark", "token", "live_until", "holder", "crc32"]);

    server.cli("HSET coreflake:default node-0 \x1b[2J");
    crate::records::assert_node_is_refused(
        &url,
        &holder,
        "node-0 of namespace default is damaged",
        || get("node-0"),
    );
}
