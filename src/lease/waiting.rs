//! Waiting, but never for ever: between attempts on a store, and for another thread.

use std::sync::PoisonError;
use std::time::Duration;

use crate::error::{Error, ErrorKind};
use crate::os;
use crate::sync::{Condvar, Mutex, MutexGuard};

const FIRST: Duration = Duration::from_millis(4);
const LONGEST: Duration = Duration::from_secs(2);
const LONGEST_SPREAD: Duration = Duration::from_millis(250);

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

    pub(super) fn pause(&mut self) -> Duration {
        let step = self.next;
        self.next = (step * 2).min(self.longest);
        with_jitter(step)
    }
}

/// A random time from half of `pause` to all of it.
pub(super) fn with_jitter(pause: Duration) -> Duration {
    pause / 2 + random_up_to(pause / 2)
}

fn random_up_to(limit: Duration) -> Duration {
    // Without random bytes, only the jitter is lost.
    limit * (os::random().unwrap_or(0) % 1024) as u32 / 1024
}

/// Repeats a compare-and-set for up to `limit`. `attempt` returns `None` if another process changed
/// the record first.
pub(super) fn until_no_conflict<T>(
    limit: Duration,
    mut attempt: impl FnMut() -> Result<Option<T>, Error>,
) -> Result<T, Error> {
    let started = os::monotonic();
    let mut retry = RetryDelay::new(limit);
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
        // A slow attempt usually means that many processes are competing, and a wait of several times
        // its length spreads them out. But this process may only have been paused, so there is a limit.
        let spread = (now.saturating_sub(began) * 8).min(LONGEST_SPREAD);
        os::sleep(retry.pause() + random_up_to(spread));
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    // Only a panic in a user's store or clock poisons a lock, and that leaves a valid state behind.
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Something that happens once, such as the start or the end of a thread.
pub(super) struct Latch {
    is_open: Mutex<bool>,
    opened: Condvar,
}

impl Latch {
    pub(super) fn new() -> Self {
        Self { is_open: Mutex::new(false), opened: Condvar::new() }
    }

    pub(super) fn open(&self) {
        *lock(&self.is_open) = true;
        self.opened.notify_all();
    }

    /// Whether the latch was opened before `limit` had passed.
    pub(super) fn wait(&self, limit: Duration) -> bool {
        let started = os::monotonic();
        let mut is_open = lock(&self.is_open);
        loop {
            let left = limit.saturating_sub(os::monotonic().saturating_sub(started));
            if *is_open || left.is_zero() {
                return *is_open;
            }
            let woken = self.opened.wait_timeout(is_open, left);
            is_open = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}
