//! Liveness locks. A holder keeps its node's `.live` file locked, and the operating system unlocks
//! the file when the process dies, so other processes can tell whether the holder is still running.
//!
//! These locks only keep a node from being taken from a running holder. IDs stay unique without
//! them, because that depends on the mark alone.

use core::time::Duration;
use std::collections::HashMap;
use std::path::PathBuf;

use super::lock::Lock;
use crate::error::Error;
use crate::lease::contract::store::Token;
use crate::os::PerProcess;

/// How long to wait for a liveness lock. A process that tests the lock holds it for only
/// microseconds, unless it is paused at that moment.
const LONGEST_WAIT: Duration = Duration::from_millis(20);

type HeldLocks = HashMap<(Token, PathBuf), Lock>;

/// The liveness locks that a store holds in this process.
pub(super) struct LivenessLocks(PerProcess<HeldLocks>);

impl LivenessLocks {
    pub(super) fn new() -> Self {
        Self(PerProcess::new())
    }

    /// Takes the lock for this token, unless it is already held for it.
    ///
    /// Finding the file locked by someone else is not an error. The node's mark still keeps other
    /// claims away, and the next extension tries again.
    pub(super) fn acquire(&self, token: Token, path: PathBuf) -> Result<(), Error> {
        let key = (token, path);
        let is_held = self.0.lock()?.contains_key(&key);
        if !is_held && let Some(lock) = Lock::take_within(&key.1, LONGEST_WAIT)? {
            self.0.lock()?.insert(key, lock);
        }
        Ok(())
    }

    pub(super) fn release(&self, token: Token, path: PathBuf) -> Result<(), Error> {
        self.0.lock()?.remove(&(token, path));
        Ok(())
    }
}
