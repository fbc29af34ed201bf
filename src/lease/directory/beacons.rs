//! The locks that show holders to be alive. Uniqueness never rests on them.

use alloc::vec::Vec;
use core::time::Duration;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::lock::{Lock, this_process};
use crate::error::Error;
use crate::lease::store::Token;
use crate::os::{Generation, PublishedMap};

/// Whoever looks at a beacon has it for microseconds, unless paused just then.
const LONGEST_WAIT: Duration = Duration::from_millis(20);

type Lit = Vec<(Token, Lock)>;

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
    pub(super) fn light(&self, token: Token, path: &Path) -> Result<(), Error> {
        let is_lit = self.lit()?.iter().any(|(owner, _)| *owner == token);
        if !is_lit && let Some(lock) = Lock::take_within(path, LONGEST_WAIT)? {
            self.lit()?.push((token, lock));
        }
        Ok(())
    }

    pub(super) fn put_out(&self, token: Token) -> Result<(), Error> {
        self.lit()?.retain(|(owner, _)| *owner != token);
        Ok(())
    }
}
