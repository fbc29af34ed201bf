//! Tests that are specific to MySQL and MariaDB: privileges, durability, accounts and TLS.

use std::path::Path;
use std::process::Command;

use coreflake::ErrorKind::{InvalidSetting, StoreRefused, StoreUnavailable};
use coreflake::lease::SqlxStore;
use coreflake_server_tests::{Certificates, Mishap, MySql, Proxy, command_path, wait_until};

use crate::server::{Frozen, Server, advice, assert_fails, lease, list, on_node, source_of};

macro_rules! on_both {
    ($($scenario:ident),*) => {$(
        mod $scenario {
            #[test]
            #[ignore = "needs a server: run .ci/servers"]
            fn mariadb() {
                super::$scenario(super::MySql::start());
            }

            #[test]
            #[ignore = "needs a server: run .ci/servers"]
            fn mysql() {
                super::$scenario(super::MySql::start_version_9(None));
            }
        }
    )*};
}

on_both!(
    the_documented_table_and_privileges_are_enough,
    a_server_that_may_forget_is_refused_until_its_advice_is_followed,
    an_account_that_cannot_log_in_is_no_outage,
    a_replica_gets_every_record_whatever_the_format_of_the_log
);

fn as_app(server: &MySql) -> String {
    Server::url(server).replace("admin:open-", "app:")
}

fn the_documented_table_and_privileges_are_enough(server: MySql) {
    let options: sqlx09::mysql::MySqlConnectOptions = server.url().parse().unwrap();
    let sql = SqlxStore::new(options).create_tables_sql();
    assert!(include_str!("../../../../docs/stores.md").contains(&sql), "{sql}");
    server.sql(&format!(
        "CREATE DATABASE shop; USE shop; {sql} CREATE USER app IDENTIFIED BY 'sesame';
        GRANT SELECT, INSERT, UPDATE ON shop.coreflake_records TO app; SET GLOBAL autocommit = 0"
    ));
    let url = as_app(&server).replace("/test", "/shop");
    Frozen::build(on_node(0, &url)).renew().unwrap();
    assert_eq!(server.sql("SELECT record_key FROM shop.coreflake_records"), "namespace\nnode-0");
    assert_fails(list(&url.replace("sesame", "shut-sesame")), StoreRefused, "Access denied");

    let socket = format!("mysql://root@localhost/shop?socket={}", server.socket().display());
    assert_eq!(list(&socket).unwrap().len(), 1);
}

fn a_server_that_may_forget_is_refused_until_its_advice_is_followed(server: MySql) {
    let holder = Frozen::build(lease(&Server::url(&server)));
    for (change, words) in [
        ("SET GLOBAL sync_binlog = 0", "sync_binlog is not 1"),
        ("SET GLOBAL innodb_flush_log_at_trx_commit = 2", "innodb_flush_log_at_trx_commit is 2"),
        ("ALTER TABLE coreflake_records ENGINE = MEMORY", "the engine MEMORY"),
    ] {
        server.sql(change);
        server.sql(&advice(holder.renew(), words)[0]);
        holder.renew().unwrap();
    }
    assert_eq!(server.sql("SHOW GLOBAL STATUS LIKE 'Aborted_clients'"), "Aborted_clients\t0");
}

fn an_account_that_cannot_log_in_is_no_outage(server: MySql) {
    server.sql("CREATE USER app IDENTIFIED BY 'sesame'; GRANT ALL ON test.* TO app");
    let url = as_app(&server);
    server.sql("ALTER USER app ACCOUNT LOCK");
    assert_fails(list(&url), StoreRefused, "is locked");
    let error = list(&url).unwrap_err();
    assert!(matches!(source_of(&error), Some(sqlx09::Error::Database(_))), "{error}");
    server.sql("ALTER USER app ACCOUNT UNLOCK; ALTER USER app PASSWORD EXPIRE");
    assert_fails(list(&url), StoreRefused, "password has expired");

    server.sql("ALTER USER app IDENTIFIED BY 'sesame' WITH MAX_CONNECTIONS_PER_HOUR 1");
    assert_fails(list(&url).and(list(&url)), StoreUnavailable, "max_connections_per_hour");
}

fn a_replica_gets_every_record_whatever_the_format_of_the_log(primary: MySql) {
    let replica = primary.start_replica();
    for format in ["STATEMENT", "MIXED", "ROW"] {
        primary.sql(&format!("SET GLOBAL binlog_format = '{format}'"));
        let lease = on_node(0, &Server::url(&primary)).namespace(format);
        Frozen::build(lease.clone()).renew().unwrap();
        lease.fence().unwrap();
    }
    primary.sql("CREATE TABLE last_change (id int)");
    wait_until("the replica has caught up", || replica.sql("SHOW TABLES").contains("last_change"));
    let records = primary.sql("SELECT * FROM coreflake_records");
    assert_eq!(records.lines().count(), 9);
    assert_eq!(replica.sql("SELECT * FROM coreflake_records"), records);
}

/// The account may write in spite of `read_only`, which is set between the store's read and its write.
#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_server_that_has_just_become_a_replica_is_not_written_to() {
    let server = MySql::start();
    let proxy = Proxy::to(server.port());
    let holder = Frozen::build(lease(&<MySql as Server>::url_at(proxy.port(), 3)));
    let records = server.sql("SELECT * FROM coreflake_records");
    proxy.trap(MySql::EXTEND, Mishap::Delay);
    holder.renew().unwrap_err();
    server.set_writable(false);
    proxy.deliver();
    assert_eq!(server.sql("SELECT * FROM coreflake_records"), records);
}

/// Vitess refuses a connection that adds `PIPES_AS_CONCAT`, as sqlx does by default.
#[test]
#[ignore = "needs a server: run .ci/servers"]
fn a_url_leaves_the_sql_mode_alone() {
    let server = MySql::start();
    let proxy = Proxy::to(server.port());
    Frozen::build(lease(&<MySql as Server>::url_at(proxy.port(), 60))).renew().unwrap();
    assert!(proxy.count("time_zone") > 0);
    assert_eq!(proxy.count("sql_mode"), 0);
}

/// Runs `coreflake nodes` on a system whose authorities are those of `trusted`.
fn nodes(server: &MySql, host: &str, parameters: &str, trusted: &Path) -> Result<(), String> {
    let (password, port) = (MySql::PASSWORD, server.port());
    let url =
        format!("mysql://admin:{password}@{host}:{port}/test?connect_timeout=60&{parameters}");
    let mut command = Command::new(command_path());
    command.args(["nodes", "--store", &url]).env_clear().env("SSL_CERT_FILE", trusted);
    let output = command.output().unwrap();
    output.status.success().then_some(()).ok_or(String::from_utf8(output.stderr).unwrap())
}

#[track_caller]
fn assert_says(outcome: Result<(), String>, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.contains(words) && !error.contains("sesame"), "{error}");
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn only_the_authority_of_ssl_ca_is_trusted() {
    let (ours, theirs) = (Certificates::generate(), Certificates::generate());
    let server = MySql::start_version_9(Some(&ours));
    let [right, wrong] = [&ours, &theirs].map(Certificates::authority);
    for mode in ["", "preferred", "REQUIRED", "verify_ca", "verify_identity"] {
        let mode = if mode.is_empty() { String::new() } else { format!("&ssl-mode={mode}") };
        let with = |named: &Path, trusted| {
            nodes(&server, "127.0.0.1", &format!("ssl-ca={}{mode}", named.display()), trusted)
        };
        assert_says(with(&wrong, &right), "set the variable SSL_CERT_FILE to the same file");
        assert_says(with(&wrong, &wrong), "invalid peer certificate");
        assert_eq!(with(&right, &right), Ok(()));
    }
    let url = Server::url(&server).replace("ssl-mode=disabled", &ours.trust());
    assert_fails(list(&url), InvalidSetting, "add yours to them and leave ssl-ca out");

    // Any public authority would do for verify_ca, so without ssl-ca the name is checked too.
    assert_eq!(nodes(&server, "127.0.0.1", "ssl-mode=verify_ca", &right), Ok(()));
    assert_says(nodes(&server, "localhost", "ssl-mode=verify_ca", &right), "not valid for name");
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn the_certificate_of_a_stock_server_is_explained() {
    let (server, system) = (MySql::start_version_9(None), Certificates::generate());
    let (own, hint) = (server.own_authority(), "add ssl-mode=verify_ca&ssl-ca=ca.pem to the URL");
    let named = format!("ssl-ca={}", own.display());
    assert_says(nodes(&server, "127.0.0.1", "ssl-mode=verify_identity", &system.authority()), hint);
    assert_says(nodes(&server, "127.0.0.1", &named, &own), hint);
    assert_eq!(nodes(&server, "127.0.0.1", &format!("ssl-mode=verify_ca&{named}"), &own), Ok(()));

    server.sql("SET GLOBAL require_secure_transport = ON");
    assert_eq!(nodes(&server, "127.0.0.1", "", &system.authority()), Ok(()));
    assert_fails(list(&Server::url(&server)), StoreRefused, "insecure transport");
}
