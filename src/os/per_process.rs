//! A locked value of which each process has its own.

use std::sync::PoisonError;

use super::fork::Generation;
use super::once::OnceMap;
use super::platform::process_words;
use crate::error::Error;
use crate::sync::{Mutex, MutexGuard, const_fn};

/// A forked child starts from the default value. It could have inherited its parent's mutex in a
/// locked state, and nothing would ever unlock it.
pub(crate) struct PerProcess<T: Send>(OnceMap<Generation, Mutex<T>>);

impl<T: Default + Send> PerProcess<T> {
    const_fn! {
        pub(crate) fn new() -> Self {
            Self(OnceMap::new())
        }
    }

    pub(crate) fn lock(&self) -> Result<MutexGuard<'_, T>, Error> {
        let own = self.0.get_or_make(process_words()?.generation(), || Ok(Mutex::default()))?;
        Ok(own.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
