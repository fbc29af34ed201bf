//! What the test binaries share.

#![allow(dead_code)] // Each uses a part.

#[cfg(unix)]
pub(crate) mod fork;
pub(crate) mod host;
#[cfg(target_os = "linux")]
pub(crate) mod signals;
#[cfg(target_os = "linux")]
pub(crate) mod snapshot;

use std::fmt::Debug;
use std::time::{Duration, Instant, SystemTime};

use coreflake::{Builder, Error, ErrorKind, Generator, Layout, ManualClock, Snowflake, Timestamp};
use proptest::test_runner::{Config, RngSeed};

/// 2024-01-01T00:00:00Z.
pub(crate) const T: u64 = 1_704_067_200_000;
pub(crate) const MS: Duration = Duration::from_millis(1);

pub(crate) fn at(unix_ms: u64) -> Timestamp {
    Timestamp::from_unix_ms(unix_ms)
}

pub(crate) fn now() -> u64 {
    Timestamp::from(SystemTime::now()).unix_ms()
}

/// A builder for node 7, on a manual clock at `T`.
pub(crate) fn manual() -> (ManualClock, Builder) {
    let clock = ManualClock::new(at(T));
    (clock.clone(), Generator::builder().node(7).clock(clock))
}

/// A layout whose sequence no test uses up by accident.
pub(crate) const WIDE: Layout = coreflake::layout!("time=39,node=4,seq=20,epoch=1704067200000");

/// The time and sequence of an ID on Twitter's layout.
pub(crate) fn slot(id: Snowflake) -> (u64, u32) {
    let parts = Layout::TWITTER.decode(id);
    (parts.unix_ms(), parts.sequence())
}

#[track_caller]
pub(crate) fn assert_distinct<Id: Ord + Debug>(mut ids: Vec<Id>, count: usize) {
    assert_eq!(ids.len(), count);
    ids.sort_unstable();
    assert_eq!(ids.windows(2).find(|pair| pair[0] == pair[1]), None, "a duplicate");
}

#[track_caller]
pub(crate) fn assert_increasing<Id: Ord + Debug>(ids: &[Id]) {
    assert_eq!(ids.windows(2).find(|pair| pair[0] >= pair[1]), None, "out of order");
}

/// Checks the kind, and that the message holds each of `words`.
#[track_caller]
pub(crate) fn assert_fails<Value: Debug>(
    result: Result<Value, Error>,
    kind: ErrorKind,
    words: &[&str],
) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "{word:?} is not in: {error}");
    }
}

/// Polls until `attempt` gives a value. The deadline only keeps a broken build from hanging.
#[track_caller]
pub(crate) fn eventually<Value>(mut attempt: impl FnMut() -> Option<Value>) -> Value {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(started.elapsed() < Duration::from_secs(30), "it never happened");
        std::thread::sleep(MS);
    }
}

/// Runs `work` on that many threads, which start together and are given their numbers.
pub(crate) fn on_threads<Output: Send>(
    threads: usize,
    work: impl Fn(usize) -> Output + Sync,
) -> Vec<Output> {
    let (ready, work) = (&std::sync::Barrier::new(threads), &work);
    std::thread::scope(|scope| {
        let start = |index| {
            scope.spawn(move || {
                ready.wait();
                work(index)
            })
        };
        let workers: Vec<_> = (0..threads).map(start).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    })
}

/// Property tests that take the same cases in every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
