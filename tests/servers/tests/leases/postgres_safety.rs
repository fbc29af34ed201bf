//! PostgreSQL servers that could lose a mark or show it to anyone, and URLs that name two stores.

use std::process::Command;
use std::thread;

use coreflake::ErrorKind::{StoreRefused, StoreUnavailable};
use coreflake::lease::{Lease, PostgresStore, SqlxStore};
use coreflake_server_tests::{Postgres, command_path, wait_until};
use sqlx09::postgres::PgConnectOptions;

use crate::server::{Frozen, Server, advice, assert_fails, build, lease, list};

/// The URLs for `PostgresStore` and for `SqlxStore`.
fn both_stores(url: &str) -> [String; 2] {
    [url.into(), format!("sqlx+{url}")]
}

fn configure(server: &Postgres, name: &str, value: &str) {
    server.sql(&format!("ALTER SYSTEM SET {name} = '{value}'"));
    server.sql("SELECT pg_reload_conf()");
    wait_until("it has reloaded", || server.sql(&format!("SHOW {name}")) == value);
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_server_that_may_forget_is_refused_until_its_advice_is_followed() {
    let server = Postgres::start();
    for url in both_stores(&Server::url(&server)) {
        let holder = Frozen::build(lease(&url));
        configure(&server, "fsync", "off");
        assert_fails(holder.renew(), StoreRefused, "fsync is off");
        assert_fails(build(lease(&url)), StoreRefused, "set fsync = on");
        let as_on_neon = url.replace('?', "?options=-c%20neon.timeline_id%3D1&");
        list(&as_on_neon).unwrap();
        configure(&server, "fsync", "on");

        for table in ["coreflake_nodes", "coreflake_namespaces"] {
            server.sql(&format!("ALTER TABLE {table} SET UNLOGGED"));
            server.sql(&advice(holder.renew(), &format!("{table} is unlogged"))[0]);
            holder.renew().unwrap();
        }
    }
}

/// A standby is there, but it is not the one that commits wait for.
#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_commit_that_no_standby_confirmed_does_not_count() {
    let server = Postgres::start();
    let _standby = server.start_standby();
    configure(&server, "client_min_messages", "error");
    for url in both_stores(&<Postgres as Server>::url_at(server.port(), 10)) {
        configure(&server, "synchronous_standby_names", "walreceiver");
        let holder = Frozen::build(lease(&url));
        for names in ["absent", "ANY 2 (walreceiver, absent)"] {
            configure(&server, "synchronous_standby_names", names);
            thread::scope(|scope| {
                let renewal = scope.spawn(|| holder.renew());
                wait_until("the renewal ends", || {
                    server.sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
                    renewal.is_finished()
                });
                assert_fails(renewal.join().unwrap(), StoreUnavailable, "synchronous replication");
            });
        }
        configure(&server, "synchronous_standby_names", "ANY 1 (walreceiver, absent)");
        holder.renew().unwrap();
    }

    server
        .sql("CREATE USER app PASSWORD 'sesame'; GRANT ALL ON ALL TABLES IN SCHEMA public TO app");
    let [own, sqlx] = both_stores(&Server::url(&server).replace("postgres:open-", "app:"));
    build(lease(&own)).unwrap();
    // These are the rights of a database's owner on Neon.
    server.sql("CREATE ROLE owner; GRANT pg_monitor TO owner WITH ADMIN OPTION");
    let grant = &advice(build(lease(&sqlx)), "cannot see whether a commit has reached")[0];
    server.sql(&format!("SET ROLE owner; {grant}"));
    build(lease(&sqlx)).unwrap();
}

/// Supabase has these roles and default privileges, and anyone can act as `anon` through its API.
#[test]
#[ignore = "needs a server: run .ci/servers"]
fn the_tables_are_closed_to_supabases_public_key() {
    let server = Postgres::start();
    server.sql(
        "CREATE ROLE anon; CREATE ROLE authenticated;
        ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO anon, authenticated",
    );
    let grants = "SELECT count(*) FROM information_schema.table_privileges
        WHERE grantee IN ('anon', 'authenticated')";
    for url in both_stores(&Server::url(&server)) {
        lease(&url).create_namespace(coreflake::Layout::TWITTER).unwrap();
        assert_eq!(server.sql(grants), "0");
        let holder = Frozen::build(lease(&url));

        server.sql("GRANT ALL ON coreflake_nodes, coreflake_namespaces TO anon, authenticated");
        holder.renew().unwrap();
        for _each_table in 0..2 {
            server.sql(&advice(build(lease(&url)), "public API key")[0]);
        }
        build(lease(&url)).unwrap();
        drop(holder);
        server.sql("DROP TABLE coreflake_nodes, coreflake_namespaces");
    }
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_url_with_a_schema_leads_both_stores_to_one_place_or_fails() {
    let server = Postgres::start();
    let url = Server::url(&server) + "&schema=ids";
    let pool = || SqlxStore::new(url.parse::<PgConnectOptions>().unwrap());
    let start = |store| build(Lease::new(store).renew_manually());

    let first = build(lease(&url)).unwrap();
    assert_fails(start(pool()), StoreRefused, r#"call SqlxStore::schema with "ids" to share"#);
    assert_eq!(server.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), "0");
    let second = start(pool().schema("ids")).unwrap();
    assert_eq!(list(&url).unwrap().len(), 2);
    drop((first, second));

    server.sql("DROP SCHEMA ids CASCADE");
    let running = Frozen::build(Lease::new(pool()).renew_manually());
    assert_fails(build(lease(&url)), StoreRefused, "leave schema out to share them");
    assert_eq!(list(&Server::url(&server)).unwrap().len(), 1);

    // Two stores are allowed once both sides say that they mean it.
    server.sql(&PostgresStore::new(&url).unwrap().create_tables_sql());
    build(lease(&url)).unwrap();
    running.renew().unwrap();
    assert_fails(start(pool()), StoreRefused, r#"or with "public" for a separate store"#);
    start(pool().schema("public")).unwrap();
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_variable_that_would_lead_sqlx_elsewhere_is_refused() {
    let server = Postgres::start();
    let nodes = |url: &str, variable: &str, value: &str| {
        let mut command = Command::new(command_path());
        let output = command.args(["nodes", "--store", url]).env(variable, value).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    let (whole, port) = (Server::url(&server), server.port().to_string());
    let without_database = whole.replace("/postgres?", "?");
    let on_socket = format!("postgres://?host={}&port={port}", server.socket_directory().display());
    for (url, variable, value) in [
        (&without_database, "PGDATABASE", "shop"),
        (&on_socket, "PGUSER", "app"),
        (&on_socket.replace(&format!("&port={port}"), ""), "PGPORT", &port),
        (&whole, "PGHOSTADDR", "127.0.0.2"),
    ] {
        assert!(nodes(url, variable, value).contains(&format!("would follow {variable}")));
    }
    build(lease(&whole)).unwrap();
    assert_eq!(nodes(&without_database, "PGDATABASE", "postgres"), "");
    for (variable, value) in [("PGDATABASE", "shop"), ("PGPORT", "1"), ("PGHOSTADDR", "127.0.0.1")]
    {
        assert_eq!(nodes(&whole, variable, value), "");
    }
}
