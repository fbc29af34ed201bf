//! Waiting for another thread, but never for ever.

use core::time::Duration;
use std::sync::PoisonError;

use crate::os;
use crate::sync::{Condvar, Mutex, MutexGuard};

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
        let (started, mut is_open) = (os::monotonic(), lock(&self.is_open));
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
