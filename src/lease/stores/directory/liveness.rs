//! Liveness locks. A holder keeps its node's `.live` file locked, and the operating system unlocks
//! the file when the process dies, so other processes can tell whether the holder is still running.
//!
//! These locks only keep a node from being taken from a running holder. IDs stay unique without
//! them, because that depends on the mark alone.

use core::time::Duration;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::lock::Lock;
use crate::error::Error;
use crate::lease::contract::store::Token;
use crate::os::{self, Generation, OnceMap};

/// How long to wait for a liveness lock. A process that tests the lock holds it for only
/// microseconds, unless it is paused at that moment.
const LONGEST_WAIT: Duration = Duration::from_millis(20);

type HeldLocks = HashMap<(Token, PathBuf), Lock>;

/// The liveness locks that a store holds. Each process has its own map, because a forked child
/// could inherit the parent's mutex in a locked state, and nothing would ever unlock it.
pub(super) struct LivenessLocks(OnceMap<Generation, Mutex<HeldLocks>>);

impl LivenessLocks {
    pub(super) fn new() -> Self {
        Self(OnceMap::new())
    }

    fn held(&self) -> Result<MutexGuard<'_, HeldLocks>, Error> {
        let process = os::process_words()?.generation();
        let held = self.0.get_or_make(process, || Ok(Mutex::default()))?;
        Ok(held.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Takes the lock for this token, unless it is already held for it.
    ///
    /// Finding the file locked by someone else is not an error. The node's mark still keeps other
    /// claims away, and the next extension tries again.
    pub(super) fn acquire(&self, token: Token, path: PathBuf) -> Result<(), Error> {
        let key = (token, path);
        let is_held = self.held()?.contains_key(&key);
        if !is_held && let Some(lock) = Lock::take_within(&key.1, LONGEST_WAIT)? {
            self.held()?.insert(key, lock);
        }
        Ok(())
    }

    pub(super) fn release(&self, token: Token, path: PathBuf) -> Result<(), Error> {
        self.held()?.remove(&(token, path));
        Ok(())
    }
}
