//! Pauses between attempts on a store.

use core::time::Duration;

use crate::os;

const FIRST: Duration = Duration::from_millis(4);
const LONGEST: Duration = Duration::from_secs(2);

/// Pauses that double, with jitter so that a fleet does not come back all at once.
pub(super) struct RetryDelay {
    next: Duration,
    longest: Duration,
}

impl RetryDelay {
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
