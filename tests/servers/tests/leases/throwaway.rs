//! Servers as test containers start them, and the way out that each refusal names.

use coreflake::ErrorKind::{StoreRefused, StoreUnavailable};
use coreflake::lease::{Lease, SqlxStore, conformance};
use coreflake_server_tests::{MySql, Postgres, Valkey, free_port, store_at};
use sqlx09::mysql::MySqlConnectOptions;
use sqlx09::postgres::PgConnectOptions;

use crate::server::{Frozen, Server, assert_fails, build, lease, list};

const IN_THE_URL: &str = "add throwaway=true to the store's URL";
const ON_A_POOL: &str = "call SqlxStore::throwaway";

/// Checks that the server is refused with `words`, and returns the URL that the refusal advises.
#[track_caller]
fn follow_the_way_out(url: &str, words: &str) -> String {
    assert_fails(build(lease(url)), StoreRefused, words);
    assert_fails(build(lease(&format!("{url}&throwaway=false"))), StoreRefused, IN_THE_URL);
    let url = format!("{url}&throwaway=true");
    Frozen::build(lease(&url)).renew().unwrap();
    url
}

#[track_caller]
fn follow_the_way_out_on_a_pool(store: SqlxStore) {
    assert_fails(build(Lease::new(store.clone())), StoreRefused, ON_A_POOL);
    Frozen::build(Lease::new(store.throwaway()).renew_manually()).renew().unwrap();
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn postgres_without_fsync() {
    let server = Postgres::start_with(&["fsync=off"], None);
    let url =
        follow_the_way_out(&Server::url(&server), "repeat IDs: start the server with -c fsync=on");
    conformance::check(|| store_at(&url)).unwrap();
    server.sql("ALTER TABLE coreflake_nodes SET UNLOGGED");
    build(lease(&url)).unwrap();
    follow_the_way_out_on_a_pool(SqlxStore::new(server.url().parse::<PgConnectOptions>().unwrap()));

    server.sql("CREATE ROLE anon; GRANT ALL ON coreflake_nodes TO anon");
    assert_fails(build(lease(&url)), StoreRefused, "public API key");
}

/// The container's own flag comes first, and the user's is added to it.
#[test]
#[ignore = "needs a server: run .ci/servers"]
fn postgres_with_the_advised_flag() {
    let server = Postgres::start_with(&["fsync=off", "fsync=on"], None);
    build(lease(&Server::url(&server))).unwrap();
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn mysql_that_syncs_nothing() {
    let server = MySql::start();
    server.sql("SET GLOBAL sync_binlog = 0");
    follow_the_way_out(&Server::url(&server), "sync_binlog is not 1");
    server.sql("SET GLOBAL innodb_flush_log_at_trx_commit = 0");
    follow_the_way_out(&Server::url(&server), "innodb_flush_log_at_trx_commit is 0");
    server.sql("ALTER TABLE coreflake_records ENGINE = MEMORY");
    let url = follow_the_way_out(&Server::url(&server), "the engine MEMORY");
    conformance::check(|| store_at(&url)).unwrap();
    follow_the_way_out_on_a_pool(SqlxStore::new(
        server.url().parse::<MySqlConnectOptions>().unwrap(),
    ));

    server.set_writable(false);
    assert_fails(list(&url), StoreUnavailable, "read-only");
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn valkey_as_a_cache() {
    let server = Valkey::start_with("--maxmemory-policy allkeys-lru", None);
    let url = follow_the_way_out(&server.url(), "appendonly is off");
    conformance::check(|| store_at(&url)).unwrap();

    server.cli(&format!("REPLICAOF 127.0.0.1 {}", free_port()));
    assert_fails(list(&url), StoreUnavailable, "replica");
}

/// Redis has had the command only since 7.2.
#[test]
#[ignore = "needs a server: run .ci/servers"]
fn valkey_without_waitaof() {
    let server = Valkey::start_with("--appendonly yes --rename-command WAITAOF hidden", None);
    follow_the_way_out(&server.url(), "it has no WAITAOF");
}
