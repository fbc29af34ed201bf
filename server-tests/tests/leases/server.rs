//! What the scenarios need from either kind of server.

use std::fmt::Debug;
use std::fs::File;
use std::io::{Seek, Write};
use std::time::Duration;

use coreflake::lease::{Lease, Record};
use coreflake::{Error, ErrorKind, Generator, ManualClock, Timestamp};
use coreflake_server_tests::{Etcd, Postgres, store_at, wait_until};

pub trait Server {
    /// Text by which the proxy recognises the request for a claim, an extension or a release.
    const CLAIM: &str;
    const EXTEND: &str;
    const RELEASE: &str;

    fn new() -> Self;
    fn port(&self) -> u16;
    fn url_without_timeout(port: u16) -> String;
    fn crash(&mut self);
    fn restart(&mut self);
    fn set_writable(&self, is_writable: bool);

    /// The server's URL, with a time-out that is long enough for a loaded machine.
    fn url(&self) -> String {
        Self::url_at(self.port(), 60)
    }

    fn url_at(port: u16, timeout_seconds: u32) -> String {
        format!("{}&connect_timeout={timeout_seconds}", Self::url_without_timeout(port))
    }

    fn records(&self) -> Vec<Record> {
        list(&self.url()).unwrap()
    }
}

impl Server for Postgres {
    const CLAIM: &str = "FOR UPDATE";
    const EXTEND: &str = "greatest(";
    const RELEASE: &str = "token = NULL";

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
}

/// Lists the records of the namespace `default`, over a new connection.
pub fn list(url: &str) -> Result<Vec<Record>, Error> {
    store_at(url)?.list(&"default".parse()?)
}

/// A lease that never retries a claim, and renews only when the test asks it to.
pub fn lease(url: &str) -> Lease {
    Lease::new(store_at(url).unwrap()).claim_wait(Duration::ZERO).renew_manually()
}

pub fn build(lease: Lease) -> Result<Generator, Error> {
    Generator::builder().lease(lease).build()
}

/// A generator on a manual clock, which starts at 2024-01-01T00:00:00Z.
pub struct Frozen {
    pub ids: Generator,
    clock: ManualClock,
}

impl Frozen {
    pub const START: Timestamp = Timestamp::from_unix_ms(1_704_067_200_000);

    pub fn build(lease: Lease) -> Self {
        let clock = ManualClock::new(Self::START);
        Self { ids: Generator::builder().clock(clock.clone()).lease(lease).build().unwrap(), clock }
    }

    /// Advances the clock by ten seconds, so that a renewal is due, and renews.
    pub fn renew(&self) -> Result<(), Error> {
        self.clock.advance(Duration::from_secs(10));
        self.ids.renew()
    }
}

#[track_caller]
pub fn assert_fails(outcome: Result<impl Debug, Error>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
    assert!(!format!("{error:?}").contains("sesame"), "a password is in {error:?}");
}
