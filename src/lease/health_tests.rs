//! These tests need the real clock, so they stand outside `health`, which loom compiles.

use alloc::string::ToString;
use core::time::Duration;
use std::thread::sleep;

use super::health::Health;
use crate::error::{Error, ErrorKind};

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
