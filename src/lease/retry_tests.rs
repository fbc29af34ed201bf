//! These tests need real random bytes, so they stand outside `retry`, which loom compiles.

use alloc::collections::BTreeSet;
use core::time::Duration;

use super::retry::{RetryDelay, until_no_conflict};
use crate::error::ErrorKind;
use crate::os;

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
fn a_conflict_is_retried_until_the_limit_and_no_longer() {
    let mut answers = [None, None, Some(7)].into_iter();
    assert_eq!(until_no_conflict(Duration::from_secs(60), || Ok(answers.next().flatten())), Ok(7));

    let (limit, started) = (Duration::from_millis(20), os::monotonic());
    let error = until_no_conflict(limit, || Ok(None::<()>)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::StoreUnavailable);
    assert!(os::monotonic() - started >= limit);
}
