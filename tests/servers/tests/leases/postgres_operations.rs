//! PostgreSQL as teams run it: providers' URLs, limits on connections, rotated credentials,
//! standbys and migration tools.

use std::fs;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use coreflake::ErrorKind::{StoreRefused, StoreUnavailable};
use coreflake::Generator;
use coreflake::lease::{Lease, PostgresStore};
use coreflake_server_tests::{
    Certificates, PgBouncer, Postgres, Proxy, free_port, program, run, wait_until,
};

use crate::postgres::{admit, superuser, url};
use crate::server::{Frozen, Server, assert_fails, build, lease, list, on_node};

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn takes_the_urls_of_providers_and_of_other_clients() {
    let server = Postgres::start_version_18(Some(&Certificates::generate()));
    let at = |parameters: &str| url(&server, &superuser(), "127.0.0.1", parameters);
    for parameters in [
        "sslmode=require&channel_binding=require",
        "sslmode=require&sslnegotiation=direct",
        "ssl=true&sslsni=1&channel_binding=require",
        "pgbouncer=true&connection_limit=1&pool_timeout=0&statement-cache-capacity=0",
        "target_session_attrs=read-write&keepalives=1&gssencmode=disable&ssl-mode=require",
    ] {
        build(on_node(0, &at(parameters))).unwrap_or_else(|error| panic!("{parameters}: {error}"));
    }
    build(on_node(0, &at("").replace("connect_timeout=60", "connect_timeout=0"))).unwrap();

    // These are honoured, and not just passed over.
    assert_fails(
        list(&at("sslmode=disable&channel_binding=require")),
        StoreRefused,
        "channel binding",
    );
    for options in [
        "options=-c%20default_transaction_read_only%3Don",
        "options[default_transaction_read_only]=on",
    ] {
        assert_fails(build(lease(&at(options))), StoreUnavailable, "read-only");
    }
    let proxy = Proxy::to(server.port());
    let direct = at("sslmode=require&sslnegotiation=direct");
    list(&direct.replace(&server.port().to_string(), &proxy.port().to_string())).unwrap();
    // The handshake names the protocol, and no request for TLS comes before it.
    assert!(proxy.count("postgresql") > 0 && proxy.count("\0\0\0\x08\x04") == 0);

    for sni in [0, 1] {
        let (user, port) = (superuser(), proxy.port());
        list(&format!("postgres://{user}@localhost:{port}?ssl=true&sslsni={sni}")).unwrap();
        assert_eq!(proxy.count("localhost") > 0, sni == 1);
    }
    let ports = format!("host=127.0.0.1,127.0.0.1&port={},{}", free_port(), server.port());
    list(&format!("postgres://{}@/postgres?{ports}", superuser())).unwrap();

    let (user, socket, port) = (superuser(), server.socket_directory().display(), server.port());
    let encoded = socket.to_string().replace('/', "%2F");
    for url in [
        format!("postgres://{user}@/postgres?host={socket}&port={port}"),
        format!("postgres://{user}@localhost:{port}?host={socket}&dbname=postgres&sslmode=require"),
        format!("postgres://{user}@{encoded}:{port}/postgres"),
    ] {
        assert_eq!(list(&url).unwrap().len(), 1, "{url}");
    }
}

/// Starts 200 holders, and lets each renew while an application's client also connects.
fn two_hundred_holders_leave_room(url: &str) {
    let holders = Vec::from_iter((0..200).map(|_| Frozen::build(lease(url))));
    for holders in holders.chunks(50) {
        holders.iter().for_each(|holder| holder.renew().unwrap());
        assert_eq!(
            run(Command::new(program("psql")).args(["-XAt", "-d", url, "-c", "SELECT 1"])),
            "1"
        );
    }
    assert_eq!(list(url).unwrap().iter().filter(|record| record.live).count(), 200);
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn two_hundred_holders_fit_a_limit_of_twenty_connections() {
    let server = Postgres::start();
    let (secret, user) = (Postgres::SCRAM_SECRET, format!("app:{}", Postgres::PASSWORD));
    server.sql(&format!("CREATE USER app PASSWORD '{secret}' CONNECTION LIMIT 20"));
    server.sql("GRANT ALL ON SCHEMA public TO app");
    two_hundred_holders_leave_room(&url(&server, &user, "127.0.0.1", "sslmode=disable"));
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn two_hundred_holders_fit_the_hundred_clients_of_a_default_pgbouncer() {
    let server = Postgres::start();
    let pooler = PgBouncer::start(&server);
    two_hundred_holders_leave_room(&(pooler.url() + "&connect_timeout=60"));
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_holder_follows_a_rotated_password() {
    let server = Postgres::start();
    server.sql("CREATE USER app SUPERUSER PASSWORD 'old-sesame'");
    let (file, secret) =
        (tempfile::NamedTempFile::new().unwrap(), Arc::new(Mutex::new(Some("old-sesame"))));
    fs::write(&file, "old-sesame\n").unwrap();
    let at = |parameters: &str| url(&server, "app", "127.0.0.1", parameters);
    let from_file = Frozen::build(lease(&at(&format!("password_file={}", file.path().display()))));
    let shared = Arc::clone(&secret);
    let store = PostgresStore::new(&at("")).unwrap();
    let store =
        store.password_from(move || Ok(shared.lock().unwrap().ok_or("no token yet")?.into()));
    let from_callback = Frozen::build(Lease::new(store).renew_manually());

    server.sql("ALTER USER app PASSWORD 'new-sesame'");
    *secret.lock().unwrap() = None;
    assert_fails(from_file.renew(), StoreRefused, "authentication failed");
    assert_fails(from_callback.renew(), StoreUnavailable, "no token yet");

    fs::write(&file, "new-sesame\n").unwrap();
    *secret.lock().unwrap() = Some("new-sesame");
    assert_eq!((from_file.renew(), from_callback.renew()), (Ok(()), Ok(())));
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_holder_follows_rotated_certificates() {
    let (old, new) = (Certificates::generate(), Certificates::generate());
    let trust_clients = format!("ssl_ca_file={}", old.authority().display());
    let mut server = Postgres::start_with(&[&trust_clients], Some(&old));
    server.sql("CREATE USER app SUPERUSER");
    admit(&mut server, "hostssl all app all cert");
    let files = format!("{}&{}", old.trust(), old.issue("client", "/CN=app"));
    let holder = Frozen::build(lease(&url(&server, "app", "127.0.0.1", &files)));

    // A process that has dropped its privileges can no longer read its key.
    fs::remove_file(old.authority().with_file_name("client.key")).unwrap();
    holder.renew().unwrap();

    new.issue("client", "/CN=app");
    let rotate =
        |name| fs::copy(new.authority().with_file_name(name), old.authority().with_file_name(name));
    rotate("ca.pem").unwrap();
    server.set_certificates(&new);
    assert!(holder.renew().is_err());
    rotate("client.pem").and(rotate("client.key")).unwrap();
    holder.renew().unwrap();
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_version_1_certificate_is_explained() {
    let certificates = Certificates::generate_version_1();
    let server = Postgres::start_with(&[], Some(&certificates));
    for parameters in ["sslmode=require", &certificates.trust()] {
        let outcome = list(&url(&server, &superuser(), "127.0.0.1", parameters));
        assert_fails(
            outcome,
            StoreRefused,
            "X.509 version 1, which cannot be verified: issue it again",
        );
    }
}

/// Both servers default to serializable transactions, which a standby cannot run.
#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_standby_is_passed_over_and_never_taken_for_a_loss() {
    let primary = <Postgres as Server>::new();
    primary.sql(
        "REVOKE ALL ON pg_stat_database FROM PUBLIC;
        CREATE USER app PASSWORD 'sesame'; GRANT ALL ON SCHEMA public TO app",
    );
    let standby = primary.start_standby();
    standby.sql("BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_wal_replay_pause()");
    let both = url(&primary, "app:sesame", &format!("127.0.0.1:{},127.0.0.1", standby.port()), "");
    lease(&both).create_namespace(coreflake::Layout::TWITTER).unwrap();
    Frozen::build(lease(&both).existing()).renew().unwrap();

    let only_standby = url(&standby, "app:sesame", "127.0.0.1", "");
    assert_fails(build(lease(&only_standby).existing()), StoreUnavailable, "standby");
    assert_eq!(list(&only_standby), Ok(vec![]));
    assert_eq!(list(&format!("{both}target_session_attrs=primary")).unwrap().len(), 1);
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_dropped_table_of_marks_is_cured_by_a_fence_on_every_namespace() {
    let server = Postgres::start();
    let url = Server::url(&server);
    for namespace in ["default", "other"] {
        build(lease(&url).namespace(namespace)).unwrap();
    }
    server.sql("DROP TABLE coreflake_nodes");
    assert_fails(build(lease(&url)), StoreRefused, "run `coreflake fence`");
    assert_fails(list(&url), StoreRefused, "run `coreflake fence`");

    let fence = lease(&url).time(Duration::from_secs(1)).fence().unwrap();
    let fences = server.sql("SELECT namespace, mark_ms FROM coreflake_nodes ORDER BY 1");
    assert_eq!(fences, format!("default|{0}\nother|{0}", fence.unix_ms()));
    wait_until("the fence has passed", || build(lease(&url).existing()).is_ok());

    // The marks survive the loss of the other table, so that one is simply made again.
    let held = build(lease(&url)).unwrap();
    server.sql("DROP TABLE coreflake_namespaces");
    assert_fails(build(lease(&url).existing()), StoreRefused, "coreflake init");
    assert_ne!(build(lease(&url)).unwrap().node(), held.node());
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn the_tables_come_from_the_documented_sql_or_with_their_own_schema() {
    let server = Postgres::start();
    let store =
        |parameters| PostgresStore::new(&url(&server, &superuser(), "127.0.0.1", parameters));
    let sql = store("").unwrap().create_tables_sql();
    assert!(include_str!("../../../../docs/stores.md").contains(&sql), "{sql}");
    for parameters in ["schema=new%22%241", ""] {
        if parameters.is_empty() {
            server.sql(&sql);
        }
        Generator::builder().lease(Lease::new(store(parameters).unwrap())).build().unwrap();
    }
    let commented = "SELECT relnamespace::regnamespace, count(*) FROM pg_class
        WHERE obj_description(oid) LIKE '%can repeat IDs.' GROUP BY 1 ORDER BY 1";
    assert_eq!(server.sql(commented), "public|2\n\"new\"\"$1\"|2");
}

/// The client never hears from the server again, so it sends nothing after its first message.
#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_client_that_stalls_during_its_claim_blocks_no_other() {
    let server = Postgres::start();
    let proxy = Proxy::to(server.port());
    proxy.trap(Postgres::CLAIM, coreflake_server_tests::Mishap::LoseReply);
    std::thread::scope(|scope| {
        let stalled = scope.spawn(|| build(lease(&<Postgres as Server>::url_at(proxy.port(), 10))));
        proxy.wait_for_lost_reply();
        assert_eq!(
            server.sql("SELECT count(*) FROM pg_locks WHERE locktype = 'transactionid'"),
            "0"
        );
        let _other = build(lease(&Server::url(&server))).unwrap();
        assert_eq!(server.records().len(), 2);
        assert_fails(stalled.join().unwrap(), StoreUnavailable, "timed out");
    });
}
