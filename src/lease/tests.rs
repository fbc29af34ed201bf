//! These tests need the real clock and real random bytes, so they stand outside the files that loom
//! compiles.

use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::Duration;

use super::health::Health;
use super::waiting::{RetryDelay, until_no_conflict};
use crate::error::{Error, ErrorKind};
use crate::os;

#[test]
fn a_child_reads_the_kind_and_the_first_512_bytes_of_an_error() {
    let health = Health::new();
    for kind in [ErrorKind::StoreUnavailable, ErrorKind::StoreRefused, ErrorKind::NoFreeNode] {
        health.set_last_error(Some(&Error::new(kind, "x".repeat(600))));
        let seen = health.last_error().unwrap();
        assert_eq!((seen.kind(), seen.to_string()), (kind, "x".repeat(512)));
    }
    health.set_last_error(None);
    assert_eq!(health.last_error(), None);
}

#[test]
fn a_child_waits_one_second_from_when_it_asks_and_again_after_each_heartbeat() {
    let health = Health::new();
    assert!(health.may_parent_answer());
    sleep(Duration::from_secs(1));
    assert!(!health.may_parent_answer());

    let silence = health.silence();
    assert!(silence >= Duration::from_secs(1));
    health.beat();
    assert!(health.silence() < silence);
    assert!(health.may_parent_answer() && health.may_parent_answer());
}

#[test]
fn pauses_double_up_to_a_limit_and_vary() {
    let mut retry = RetryDelay::new(Duration::from_secs(4));
    for step_ms in [4, 8, 16, 32, 64, 128, 256, 512, 1000, 1000] {
        let step = Duration::from_millis(step_ms);
        assert!((step / 2..step).contains(&retry.pause()), "step {step:?}");
    }
    let pauses: BTreeSet<_> = (0..100).map(|_| retry.pause()).collect();
    assert!(pauses.len() > 50);
    let spread = *pauses.last().unwrap() - *pauses.first().unwrap();
    assert!(spread > Duration::from_millis(250), "{spread:?}");
}

#[test]
fn an_attempt_that_was_paused_brings_no_longer_wait() {
    let mut waits = Vec::new();
    let mut ended = None;
    let attempt = || {
        waits.extend(ended.map(|ended| os::monotonic() - ended));
        sleep(Duration::from_millis(400));
        ended = Some(os::monotonic());
        Ok((waits.len() == 4).then_some(()))
    };
    until_no_conflict(Duration::from_secs(60), attempt).unwrap();
    // With waits of up to eight times the attempt, these would come to 6.4 s on average.
    assert!(waits.iter().sum::<Duration>() < Duration::from_secs(2), "{waits:?}");
}

#[test]
fn a_conflict_is_retried_until_the_limit_and_no_longer() {
    let mut answers = [None, None, Some(7)].into_iter();
    assert_eq!(until_no_conflict(Duration::from_secs(60), || Ok(answers.next().flatten())), Ok(7));

    let limit = Duration::from_millis(20);
    let started = os::monotonic();
    let error = until_no_conflict(limit, || Ok(None::<()>)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::StoreUnavailable);
    assert!(os::monotonic() - started >= limit);
}
