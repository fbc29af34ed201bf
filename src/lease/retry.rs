//! Pauses between attempts on a store.

use core::time::Duration;

use crate::error::{Error, ErrorKind};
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

/// Repeats a compare-and-set for up to `limit`. `attempt` returns `None` if another process changed
/// the record first.
pub(super) fn until_no_conflict<T>(
    limit: Duration,
    mut attempt: impl FnMut() -> Result<Option<T>, Error>,
) -> Result<T, Error> {
    let (started, mut retry) = (os::monotonic(), RetryDelay::new(limit));
    loop {
        let began = os::monotonic();
        if let Some(answer) = attempt()? {
            return Ok(answer);
        }
        let now = os::monotonic();
        if now.saturating_sub(started) > limit {
            let message = "other processes kept changing the store's records first";
            return Err(Error::fixed(ErrorKind::StoreUnavailable, message));
        }
        // A slow attempt means that many processes are competing. To spread them out, wait a random
        // time of up to eight times as long as the attempt took.
        let spread = now.saturating_sub(began) * (os::random()? % 1024) as u32 / 128;
        os::sleep((retry.pause() + spread).min(limit));
    }
}
