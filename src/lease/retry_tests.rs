//! This test needs real random bytes, so it stands outside `retry`, which loom compiles.

use alloc::collections::BTreeSet;
use core::time::Duration;

use super::retry::RetryDelay;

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
