//! Waiting for the next tick, up to a deadline.

use core::time::Duration;

use super::issuer::Issuer;
use crate::error::Error;
use crate::os;

/// About the shortest sleep that an operating system grants.
const SHORTEST_PAUSE: Duration = Duration::from_micros(50);

/// The deadline of one waiting call.
pub(crate) struct Patience<'a> {
    issuer: &'a Issuer,
    started: Duration,
    /// The pauses added up, which end the wait even if the clock is frozen.
    paused: Duration,
}

impl<'a> Patience<'a> {
    pub(crate) fn new(issuer: &'a Issuer) -> Self {
        Self { issuer, started: issuer.clock.monotonic(), paused: Duration::ZERO }
    }

    /// How long to pause before the next attempt, or the error that ends the call.
    pub(crate) fn pause_after(&mut self, error: Error) -> Result<Duration, Error> {
        let pause = error.retry_after().ok_or(error)?;
        let elapsed = self.issuer.clock.monotonic().saturating_sub(self.started);
        if elapsed.max(self.paused).saturating_add(pause) > self.issuer.max_wait {
            return Err(Error::timed_out(self.issuer.max_wait));
        }
        self.paused = self.paused.saturating_add(pause.max(SHORTEST_PAUSE));
        self.issuer.state.counters.count_wait();
        Ok(pause)
    }
}

/// The difference between a `try_*` call and its waiting twin.
#[derive(Clone, Copy)]
pub(crate) enum IfExhausted {
    Fail,
    Wait,
}

impl IfExhausted {
    /// The result of a call whose first attempt gave `first`.
    #[inline]
    pub(super) fn follow<T>(
        self,
        issuer: &Issuer,
        first: Result<T, Error>,
        attempt: impl FnMut() -> Result<T, Error>,
    ) -> Result<T, Error> {
        match (self, first) {
            (Self::Wait, Err(error)) => sleep_and_retry(issuer, error, attempt),
            (_, result) => result,
        }
    }
}

#[cold]
fn sleep_and_retry<T>(
    issuer: &Issuer,
    mut error: Error,
    mut attempt: impl FnMut() -> Result<T, Error>,
) -> Result<T, Error> {
    let mut patience = Patience::new(issuer);
    loop {
        os::sleep(patience.pause_after(error)?);
        match attempt() {
            Ok(value) => return Ok(value),
            Err(next) => error = next,
        }
    }
}
