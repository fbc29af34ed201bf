//! The locks that show holders to be alive. Uniqueness never rests on them.

use core::time::Duration;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::lock::{Lock, this_process};
use crate::error::Error;
use crate::lease::contract::store::Token;
use crate::os::{Generation, PublishedMap};

/// Whoever looks at a beacon has it for microseconds, unless paused just then.
const LONGEST_WAIT: Duration = Duration::from_millis(20);

type Lit = HashMap<(Token, PathBuf), Lock>;

/// Each process has its own list: a forked child may find its parent's locked for ever.
pub(super) struct Beacons(PublishedMap<Generation, Mutex<Lit>>);

impl Beacons {
    pub(super) fn new() -> Self {
        Self(PublishedMap::new())
    }

    fn lit(&self) -> Result<MutexGuard<'_, Lit>, Error> {
        let lit = self.0.get_or_make(this_process()?, || Ok(Mutex::default()))?;
        Ok(lit.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// If another has the lock, the holder goes by its mark alone until its next extension.
    pub(super) fn light(&self, token: Token, path: PathBuf) -> Result<(), Error> {
        let key = (token, path);
        let is_lit = self.lit()?.contains_key(&key);
        if !is_lit && let Some(lock) = Lock::take_within(&key.1, LONGEST_WAIT)? {
            self.lit()?.insert(key, lock);
        }
        Ok(())
    }

    pub(super) fn put_out(&self, token: Token, path: PathBuf) -> Result<(), Error> {
        self.lit()?.remove(&(token, path));
        Ok(())
    }
}
