//! Each kind of server, as the scenarios see it.

use std::fs::File;
use std::io::{Seek, Write};

use coreflake_server_tests::wait_until;
pub use coreflake_server_tests::{Etcd, Kubernetes, MySql, Postgres, Valkey};

pub use crate::reused_kubernetes::ReusedKubernetes;
use crate::server::Server;

impl Server for Postgres {
    const CLAIM: &str = "DO NOTHING RETURNING node";
    const EXTEND: &str = "live_until = CASE WHEN true";
    const RELEASE: &str = "live_until = CASE WHEN false";

    fn new() -> Self {
        // The store must override these defaults, or a crash loses up to ten seconds of commits.
        let lax = ["synchronous_commit=off", "wal_writer_delay=10s"];
        Self::start_with(&[lax[0], lax[1], "default_transaction_isolation=serializable"], None)
    }

    fn port(&self) -> u16 {
        self.port()
    }

    fn url_without_timeout(port: u16) -> String {
        Postgres::url_at(port)
    }

    fn crash(&mut self) {
        self.crash();
    }

    fn restart(&mut self) {
        self.restart();
    }

    fn set_writable(&self, is_writable: bool) {
        self.sql(&format!("ALTER SYSTEM SET default_transaction_read_only = {}", !is_writable));
        self.sql("SELECT pg_reload_conf()");
    }

    fn lose_records(&self) {
        self.sql("TRUNCATE coreflake_namespaces, coreflake_nodes");
    }
}

/// PostgreSQL, reached through sqlx.
pub struct SqlxPostgres(Postgres);

impl Server for SqlxPostgres {
    const CLAIM: &str = Postgres::CLAIM;
    const EXTEND: &str = Postgres::EXTEND;
    const RELEASE: &str = Postgres::RELEASE;

    fn new() -> Self {
        Self(Server::new())
    }

    fn port(&self) -> u16 {
        self.0.port()
    }

    fn url_without_timeout(port: u16) -> String {
        format!("sqlx+{}", Postgres::url_at(port))
    }

    /// The command has only the other client, which shares its SQL with this one.
    fn url_for_the_command(&self) -> String {
        Server::url(&self.0)
    }

    fn crash(&mut self) {
        self.0.crash();
    }

    fn restart(&mut self) {
        self.0.restart();
    }

    fn set_writable(&self, is_writable: bool) {
        self.0.set_writable(is_writable);
    }

    fn lose_records(&self) {
        self.0.lose_records();
    }
}

impl Server for MySql {
    // The texts of `Valkey`, in hex.
    const CLAIM: &str = "6c6976655f756e74696c";
    const EXTEND: &str = Self::CLAIM;
    const RELEASE: &str = "746f6b656e3d6e6f6e65";

    fn new() -> Self {
        Self::start()
    }

    fn port(&self) -> u16 {
        self.port()
    }

    fn url_without_timeout(port: u16) -> String {
        MySql::url_at(port)
    }

    fn crash(&mut self) {
        self.crash();
    }

    fn restart(&mut self) {
        self.restart();
    }

    fn set_writable(&self, is_writable: bool) {
        self.sql(&format!("SET GLOBAL read_only = {}", !is_writable));
    }

    fn lose_records(&self) {
        self.sql("TRUNCATE coreflake_records");
    }
}

/// MySQL itself, whose logins and errors differ from MariaDB's.
pub struct MySql9(MySql);

impl Server for MySql9 {
    const CLAIM: &str = MySql::CLAIM;
    const EXTEND: &str = MySql::EXTEND;
    const RELEASE: &str = MySql::RELEASE;

    fn new() -> Self {
        Self(MySql::start_version_9(None))
    }

    fn port(&self) -> u16 {
        self.0.port()
    }

    fn url_without_timeout(port: u16) -> String {
        MySql::url_at(port)
    }

    fn crash(&mut self) {
        self.0.crash();
    }

    fn restart(&mut self) {
        self.0.restart();
    }

    fn set_writable(&self, is_writable: bool) {
        self.0.set_writable(is_writable);
    }

    fn lose_records(&self) {
        self.0.lose_records();
    }
}

impl Server for Valkey {
    // A compare-and-set store writes the same kind of value for a claim and for an extension.
    const CLAIM: &str = "live_until";
    const EXTEND: &str = Self::CLAIM;
    const RELEASE: &str = "token=none";

    fn new() -> Self {
        Self::start()
    }

    fn port(&self) -> u16 {
        self.port()
    }

    fn url_without_timeout(port: u16) -> String {
        Valkey::url_at(port)
    }

    fn crash(&mut self) {
        self.crash();
    }

    fn restart(&mut self) {
        self.restart();
    }

    fn set_writable(&self, is_writable: bool) {
        self.cli(&format!("CONFIG SET min-replicas-to-write {}", u8::from(!is_writable)));
    }

    fn lose_records(&self) {
        self.cli("FLUSHALL");
    }
}

impl Server for Kubernetes {
    const CLAIM: &str = Valkey::CLAIM;
    const EXTEND: &str = Valkey::EXTEND;
    const RELEASE: &str = Valkey::RELEASE;

    fn new() -> Self {
        // Small enough to fill quickly, and large enough for the history of many scenarios.
        Self::start_on(Etcd::start_with(1, &["--quota-backend-bytes=16000000"], None))
    }

    /// A test's proxy cannot read TLS, so it goes in front of `kubectl proxy`.
    fn port(&self) -> u16 {
        self.plain_port()
    }

    fn url_without_timeout(port: u16) -> String {
        format!("kubernetes://{}?server=127.0.0.1:{port}&sslmode=disable", Self::NAMESPACE)
    }

    fn url(&self) -> String {
        self.url() + "&connect_timeout=60"
    }

    fn crash(&mut self) {
        self.crash();
    }

    fn restart(&mut self) {
        self.restart();
    }

    fn set_writable(&self, is_writable: bool) {
        self.etcd().set_writable(is_writable);
    }

    fn lose_records(&self) {
        self.kubectl(&format!(
            "delete --raw /apis/coordination.k8s.io/v1/namespaces/{}/leases",
            Self::NAMESPACE
        ));
    }
}

impl Server for Etcd {
    const CLAIM: &str = "\"lease\":";
    const EXTEND: &str = "request_txn";
    const RELEASE: &str = "request_delete_range";

    fn new() -> Self {
        Self::start_with(1, &["--quota-backend-bytes=4000000"], None)
    }

    fn port(&self) -> u16 {
        self.port(0)
    }

    fn url_without_timeout(port: u16) -> String {
        format!("etcd://127.0.0.1:{port}?sslmode=disable")
    }

    fn crash(&mut self) {
        self.crash(0);
    }

    fn restart(&mut self) {
        self.restart();
    }

    /// Stops writes by filling etcd's database to its quota, and allows them by making room again.
    fn set_writable(&self, is_writable: bool) {
        if is_writable {
            self.ctl(&format!("compact --physical {}", self.status(0, "Revision")));
            self.ctl("defrag");
            self.ctl("alarm disarm");
            return;
        }
        let mut ballast: File = tempfile::tempfile().unwrap();
        ballast.write_all(&vec![b'x'; 1_000_000]).unwrap();
        wait_until("etcd is full", || {
            ballast.rewind().unwrap();
            self.command("put ballast").stdin(ballast.try_clone().unwrap()).output().unwrap();
            self.ctl("alarm list").contains("NOSPACE")
        });
    }

    fn lose_records(&self) {
        self.ctl("del --prefix coreflake/");
    }
}
