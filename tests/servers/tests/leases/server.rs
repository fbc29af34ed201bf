//! What the scenarios need from each kind of server.

use std::error::Error as StdError;
use std::fmt::Debug;
use std::iter;
use std::time::Duration;

use coreflake::lease::{Lease, Record};
use coreflake::{Error, ErrorKind, Generator, ManualClock, Timestamp};
use coreflake_server_tests::store_at;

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
    /// Deletes all the records that the store has written. Tables stay.
    fn lose_records(&self);

    /// The server's URL, with a time-out that is long enough for a loaded machine.
    fn url(&self) -> String {
        Self::url_at(self.port(), 60)
    }

    fn url_for_the_command(&self) -> String {
        self.url()
    }

    fn url_at(port: u16, timeout_seconds: u32) -> String {
        format!("{}&connect_timeout={timeout_seconds}", Self::url_without_timeout(port))
    }

    fn records(&self) -> Vec<Record> {
        list(&self.url()).unwrap()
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

/// Like [`lease`], for a test that must know its node.
pub fn on_node(node: u32, url: &str) -> Lease {
    lease(url).within(node..=node)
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

/// The commands between backticks in an error that must be a refusal, for a test to run as they are.
#[track_caller]
pub fn advice(outcome: Result<impl Debug, Error>, words: &str) -> Vec<String> {
    let message = outcome.as_ref().unwrap_err().to_string();
    assert_fails(outcome, ErrorKind::StoreRefused, words);
    message.split('`').skip(1).step_by(2).map(String::from).collect()
}

/// The first error of type `T` among the sources of `error`.
pub fn source_of<T: StdError + 'static>(error: &Error) -> Option<&T> {
    iter::successors(error.source(), |cause| (*cause).source()).find_map(|it| it.downcast_ref())
}

#[track_caller]
pub fn assert_fails(outcome: Result<impl Debug, Error>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
    for cause in iter::successors(Some(&error as &dyn StdError), |cause| (*cause).source()) {
        let text = format!("{cause} {cause:?}");
        assert!(!text.contains("sesame") && !text.contains('\x1b'), "unsafe to print: {text:?}");
    }
}
