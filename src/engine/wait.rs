//! How a call waits: for the next tick or for a renewal, up to a deadline, and after a lost CAS.

use core::panic::RefUnwindSafe;
use core::time::Duration;

use super::stats::Counters;
use crate::clock::ClockSource;
use crate::error::{Error, ErrorKind};
use crate::os;

/// About the shortest sleep that an operating system grants.
const SHORTEST_PAUSE: Duration = Duration::from_micros(50);
/// How often a call looks whether its lease has been renewed. It polls because the renewal may run
/// in another process.
const RENEWAL_POLL: Duration = Duration::from_millis(1);

/// Whatever renews a leased node's grant, as a call that has run past the grant sees it.
pub(crate) trait Renewer: Send + Sync + RefUnwindSafe {
    /// Asks for a renewal now, without taking a lock, and says whether one is worth waiting for.
    fn request_renewal(&self) -> bool;

    /// Whether it has shown no sign of life for a whole lease time.
    fn is_silent(&self) -> bool;

    /// Whether it has lately found another process on the node.
    fn has_clashed(&self) -> bool;
}

/// What a call can wait for: one node, or a set of them.
pub(crate) trait Waitable {
    fn timing(&self) -> Timing<'_>;

    /// Asks for a renewal of each lease, and says whether any is worth waiting for.
    fn request_renewal(&self) -> bool;
}

/// What sets a call's deadline, and where its waits are counted.
pub(crate) struct Timing<'a> {
    pub(super) clock: &'a ClockSource,
    pub(super) max_wait: Duration,
    pub(super) counters: &'a Counters,
}

/// The deadline of one waiting call.
pub(crate) struct Deadline<'a, Source> {
    source: &'a Source,
    started: Duration,
    /// The sum of the pauses so far. It ends the wait even if a user's clock stands still.
    paused: Duration,
}

impl<'a, Source: Waitable> Deadline<'a, Source> {
    pub(crate) fn new(source: &'a Source) -> Self {
        Self { source, started: source.timing().clock.monotonic(), paused: Duration::ZERO }
    }

    /// How long to pause before the next attempt, or the error that ends the call.
    pub(crate) fn pause_after(&mut self, error: Error) -> Result<Duration, Error> {
        let Timing { clock, max_wait, counters } = self.source.timing();
        let (pause, at_the_deadline) = match error.retry_after() {
            Some(pause) => (pause, Error::timed_out(max_wait)),
            None if is_about_a_lease(&error) && self.source.request_renewal() => {
                (RENEWAL_POLL, error)
            }
            None => return Err(error),
        };
        let elapsed = clock.monotonic().saturating_sub(self.started);
        if elapsed.max(self.paused).saturating_add(pause) > max_wait {
            return Err(at_the_deadline);
        }
        self.paused = self.paused.saturating_add(pause.max(SHORTEST_PAUSE));
        counters.count_wait();
        Ok(pause)
    }
}

/// A released node counts too, since the other nodes of its set may only have expired.
fn is_about_a_lease(error: &Error) -> bool {
    use ErrorKind::{LeaseExpired, LeaseInherited, LeaseReleased};
    matches!(error.kind(), LeaseExpired | LeaseInherited | LeaseReleased)
}

/// What a call does when no ID is to be had just now: a `try_*` call fails, and the others wait.
#[derive(Clone, Copy)]
pub(crate) enum IfExhausted {
    Fail,
    Wait,
}

impl IfExhausted {
    /// Finishes a call whose first attempt gave `first`, by repeating `attempt` if it may wait.
    #[inline]
    pub(crate) fn follow<T>(
        self,
        source: &impl Waitable,
        first: Result<T, Error>,
        attempt: impl FnMut() -> Result<T, Error>,
    ) -> Result<T, Error> {
        match (self, first) {
            (Self::Wait, Err(error)) => sleep_and_retry(source, error, attempt),
            (_, result) => result,
        }
    }
}

#[cold]
fn sleep_and_retry<T>(
    source: &impl Waitable,
    mut error: Error,
    mut attempt: impl FnMut() -> Result<T, Error>,
) -> Result<T, Error> {
    let mut deadline = Deadline::new(source);
    loop {
        os::sleep(deadline.pause_after(error)?);
        match attempt() {
            Ok(value) => return Ok(value),
            Err(next) => error = next,
        }
    }
}

const RETRIES_AT_ONCE: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_nanos(32);
const LONGEST_PAUSE: Duration = Duration::from_nanos(512);

/// What a call does after it loses the CAS.
///
/// Most losses are chance collisions, and the next attempt wins. Any pause would go straight into
/// the slowest calls' latency, so the first retries come at once. But when many cores retry without
/// a pause, they mostly pass the cache line around, so a call that keeps losing does pause.
///
/// Pauses are measured on the clock, because a spin hint takes from 3 to 45 ns depending on the CPU.
#[derive(Default)]
pub(super) struct Backoff {
    losses: u32,
}

impl Backoff {
    #[inline]
    pub(super) fn after_loss(&mut self) {
        if let Some(pause) = self.next_pause() {
            os::spin_for(pause);
        }
    }

    #[inline]
    fn next_pause(&mut self) -> Option<Duration> {
        let earlier_pauses = self.losses.checked_sub(RETRIES_AT_ONCE);
        self.losses = self.losses.saturating_add(1);
        Some(FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(earlier_pauses?)).min(LONGEST_PAUSE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_retries_come_at_once_and_then_pauses_double_up_to_a_limit() {
        let mut backoff = Backoff::default();
        let pauses = [(); 100].map(|()| backoff.next_pause().map_or(0, |pause| pause.as_nanos()));
        assert_eq!(pauses[..9], [0, 0, 0, 32, 64, 128, 256, 512, 512]);
        assert_eq!(pauses[99], 512);
    }
}
