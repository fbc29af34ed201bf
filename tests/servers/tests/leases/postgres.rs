//! Tests that are specific to PostgreSQL: poolers, TLS, logins, privileges and standbys.

use std::process::Command;
use std::sync::Barrier;
use std::thread;

use coreflake::ErrorKind::StoreRefused;
use coreflake::lease::{Store, conformance};
use coreflake_server_tests::{Certificates, PgBouncer, Postgres, program, run, store_at};

use crate::server::{Frozen, Server, assert_fails, build, lease, list};

/// `user` may have `:password` after it.
pub fn url(server: &Postgres, user: &str, host: &str, parameters: &str) -> String {
    format!("postgres://{user}@{host}:{}/postgres?connect_timeout=60&{parameters}", server.port())
}

pub fn superuser() -> String {
    format!("postgres:{}", Postgres::PASSWORD)
}

/// Adds login rules at the top of `pg_hba.conf`, where they take precedence.
pub fn admit(server: &mut Postgres, rules: &str) {
    let file = server.sql("SHOW hba_file");
    let old = std::fs::read_to_string(&file).unwrap();
    std::fs::write(file, format!("{rules}\n{old}")).unwrap();
    server.restart();
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn conforms_through_pgbouncer() {
    let server = Postgres::new();
    let pooler = PgBouncer::start(&server);
    let url = pooler.url() + "&connect_timeout=60";
    conformance::check(|| store_at(&url)).unwrap();

    let state =
        "SELECT current_setting('synchronous_commit'), current_setting('statement_timeout'),
        (SELECT count(*) FROM pg_prepared_statements),
        (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')";
    for _each_pooled_session in 0..2 {
        let mut psql = Command::new(program("psql"));
        assert_eq!(run(psql.args(["-XAt", "-d", &url, "-c", state])), "off|0|0|0");
    }
    assert_fails(list(&url.replace("open-", "shut-")), StoreRefused, "authentication failed");
    assert_fails(list(&url.replace("/postgres?", "/absent?")), StoreRefused, "no such database");
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn conforms_through_a_pgbouncer_that_allows_no_transaction_blocks() {
    let server = Postgres::new();
    let pooler = PgBouncer::start_in_mode(&server, "statement");
    let store: std::sync::Arc<dyn Store> =
        store_at(&(pooler.url() + "&connect_timeout=60")).unwrap().into();
    conformance::check(|| Ok(store.clone())).unwrap();
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn conforms_over_verified_tls() {
    let (ours, theirs) = (Certificates::generate(), Certificates::generate());
    let server = Postgres::start_with(&["log_connections=on"], Some(&ours));
    let [right, wrong] = [&ours, &theirs].map(Certificates::trust);
    let at = |host, parameters: &str| url(&server, &superuser(), host, parameters);
    conformance::check(|| store_at(&at("127.0.0.1", &right))).unwrap();

    for mode in
        ["", "sslmode=prefer", "sslmode=require", "sslmode=verify-ca", "sslmode=verify-full"]
    {
        let url = at("127.0.0.1", &format!("{wrong}&{mode}"));
        assert_fails(list(&url), StoreRefused, "invalid peer certificate");
    }
    for by_system in ["sslmode=verify-full", "sslmode=verify-ca", "sslrootcert=system"] {
        assert_fails(list(&at("127.0.0.1", by_system)), StoreRefused, "UnknownIssuer");
    }
    assert_fails(list(&at("localhost", &right)), StoreRefused, "not valid for name");

    let verify_ca = format!("sslmode=verify-ca&{right}");
    // Each new row notes how its session had connected.
    server.sql(
        "ALTER TABLE coreflake_nodes ADD ssl bool;
        CREATE FUNCTION is_encrypted() RETURNS bool
            RETURN (SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid());
        ALTER TABLE coreflake_nodes ALTER ssl SET DEFAULT is_encrypted(),
            ADD application text DEFAULT current_setting('application_name')",
    );
    for (index, (parameters, is_encrypted)) in
        [("", "t"), ("sslmode=require", "t"), (&verify_ca, "t"), ("sslmode=disable", "f")]
            .into_iter()
            .enumerate()
    {
        let url = at("localhost", &format!("{parameters}&application_name=app{index}"));
        build(lease(&url).namespace(index.to_string())).unwrap();
        let ssl = format!("SELECT ssl FROM coreflake_nodes WHERE application = 'app{index}'");
        assert_eq!(server.sql(&ssl), is_encrypted, "{parameters}");
    }
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn never_goes_without_the_tls_that_was_asked_for() {
    let (server, certificates) = (Postgres::start(), Certificates::generate());
    let at = |parameters: &str| list(&url(&server, &superuser(), "127.0.0.1", parameters));
    let authority = certificates.trust();
    let preferred = format!("sslmode=prefer&{authority}");
    for parameters in ["sslmode=require", "sslmode=verify-full", &authority, &preferred] {
        assert_fails(at(parameters), StoreRefused, "it has no TLS");
    }
    assert_eq!((at(""), at("sslmode=prefer")), (Ok(vec![]), Ok(vec![])));

    // By default, TLS is required unless the host is recognised as loopback. `127.1` reaches the
    // local server, but the store does not recognise that short form.
    assert_fails(list(&url(&server, &superuser(), "127.1", "")), StoreRefused, "it has no TLS");
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn logs_in_by_each_method() {
    let certificates = Certificates::generate();
    let authority = certificates.authority();
    let trust_clients = format!("ssl_ca_file={}", authority.display());
    let mut server = Postgres::start_with(&[&trust_clients], Some(&certificates));
    server.sql(
        "CREATE USER by_scram PASSWORD 'p@ss/?:%'; CREATE USER by_password PASSWORD 'p@ss/?:%';
        SET password_encryption = md5; CREATE USER by_md5 PASSWORD 'p@ss/?:%'; CREATE USER server",
    );
    admit(
        &mut server,
        "host all by_md5 all md5\nhost all by_password all password\nhostssl all server all cert",
    );
    let log_in = |user: &str, parameters: &str| list(&url(&server, user, "127.0.0.1", parameters));

    for user in ["by_scram", "by_md5", "by_password"] {
        assert_eq!(log_in(&format!("{user}:p%40ss%2F%3F:%25"), ""), Ok(vec![]));
        assert_eq!(log_in(user, "password=p%40ss%2F%3F:%25"), Ok(vec![]));
        assert_fails(log_in(&format!("{user}:sesame"), ""), StoreRefused, "authentication failed");
        assert_fails(log_in(user, ""), StoreRefused, "it wants a password");
    }
    let [cert, key] = ["server.pem", "server.key"].map(|name| authority.with_file_name(name));
    let files = format!("sslmode=require&sslcert={}&sslkey={}", cert.display(), key.display());
    assert_eq!(log_in("server", &files), Ok(vec![]));
    assert_fails(log_in("server", "sslmode=require"), StoreRefused, "client certificate");
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn needs_only_the_documented_privileges() {
    let server = Postgres::start();
    server.sql(r#"CREATE SCHEMA "Odd name"; CREATE USER app PASSWORD 'sesame'"#);
    let as_user = |user: &str| lease(&url(&server, user, "127.0.0.1", "schema=Odd%20name"));
    assert_fails(build(as_user("app:sesame")), StoreRefused, "permission denied");

    let first = build(as_user(&superuser())).unwrap();
    server.sql(
        r#"GRANT USAGE ON SCHEMA "Odd name" TO app;
        GRANT SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA "Odd name" TO app"#,
    );
    let second = Frozen::build(as_user("app:sesame"));
    assert_eq!((second.renew(), second.ids.release()), (Ok(()), Ok(())));
    assert_ne!(first.node(), second.ids.node());
}

/// Each claim gets one attempt, so no retry can hide a failure in the race to create the tables.
#[test]
#[ignore = "needs a server: run .ci/servers"]
fn racing_first_starts_all_succeed() {
    let server = Postgres::new();
    let (lease, barrier) = (lease(&server.url()), Barrier::new(4));
    for _ in 0..10 {
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    barrier.wait();
                    build(lease.clone()).unwrap();
                });
            }
        });
        server.sql("DROP TABLE coreflake_namespaces, coreflake_nodes");
    }
}
