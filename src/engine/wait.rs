//! Waiting for the next tick, up to a deadline.

use core::time::Duration;

use super::cas_loop::Engine;
use crate::error::Error;
use crate::os;

/// About the shortest sleep that an operating system grants.
const SHORTEST_PAUSE: Duration = Duration::from_micros(50);

/// The deadline of one waiting call.
pub(crate) struct Deadline<'a> {
    engine: &'a Engine,
    started: Duration,
    /// The sum of the pauses so far. It ends the wait even if a user's clock stands still.
    paused: Duration,
}

impl<'a> Deadline<'a> {
    pub(crate) fn new(engine: &'a Engine) -> Self {
        Self { engine, started: engine.clock.monotonic(), paused: Duration::ZERO }
    }

    /// How long to pause before the next attempt, or the error that ends the call.
    pub(crate) fn pause_after(&mut self, error: Error) -> Result<Duration, Error> {
        let pause = error.retry_after().ok_or(error)?;
        let elapsed = self.engine.clock.monotonic().saturating_sub(self.started);
        if elapsed.max(self.paused).saturating_add(pause) > self.engine.max_wait {
            return Err(Error::timed_out(self.engine.max_wait));
        }
        self.paused = self.paused.saturating_add(pause.max(SHORTEST_PAUSE));
        self.engine.state.counters.count_wait();
        Ok(pause)
    }
}

/// What a call does when its tick has no IDs left: a `try_*` call fails, and the others wait.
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
        engine: &Engine,
        first: Result<T, Error>,
        attempt: impl FnMut() -> Result<T, Error>,
    ) -> Result<T, Error> {
        match (self, first) {
            (Self::Wait, Err(error)) => sleep_and_retry(engine, error, attempt),
            (_, result) => result,
        }
    }
}

#[cold]
fn sleep_and_retry<T>(
    engine: &Engine,
    mut error: Error,
    mut attempt: impl FnMut() -> Result<T, Error>,
) -> Result<T, Error> {
    let mut deadline = Deadline::new(engine);
    loop {
        os::sleep(deadline.pause_after(error)?);
        match attempt() {
            Ok(value) => return Ok(value),
            Err(next) => error = next,
        }
    }
}
