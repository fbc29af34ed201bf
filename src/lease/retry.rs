//! Pauses between attempts on a store.

use core::time::Duration;

use crate::os;

const FIRST: Duration = Duration::from_millis(4);
const LONGEST: Duration = Duration::from_secs(2);

/// Pauses that double, with jitter so that a fleet does not come back all at once.
pub(super) struct Retry {
    next: Duration,
    longest: Duration,
}

impl Retry {
    /// A short lease needs several attempts within one renewal interval.
    pub(super) fn new(renewal_interval: Duration) -> Self {
        Self { next: FIRST, longest: (renewal_interval / 4).clamp(FIRST, LONGEST) }
    }

    /// From half of the current step to all of it.
    pub(super) fn pause(&mut self) -> Duration {
        let half = self.next / 2;
        self.next = (self.next * 2).min(self.longest);
        // Without random bytes, only the jitter is lost.
        half + half * (os::random().unwrap_or(0) % 1024) as u32 / 1024
    }
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeSet;

    use super::*;

    #[test]
    fn pauses_double_up_to_a_limit_and_vary() {
        let mut retry = Retry::new(Duration::from_secs(4));
        for step_ms in [4, 8, 16, 32, 64, 128, 256, 512, 1000, 1000] {
            let step = Duration::from_millis(step_ms);
            assert!((step / 2..step).contains(&retry.pause()), "step {step:?}");
        }
        let pauses: BTreeSet<_> = (0..100).map(|_| retry.pause()).collect();
        assert!(pauses.len() > 50);
        let spread = *pauses.last().unwrap() - *pauses.first().unwrap();
        assert!(spread > Duration::from_millis(250), "{spread:?}");
    }
}
