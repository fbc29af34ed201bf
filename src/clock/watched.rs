//! The cheapest way for a handle to learn that something has changed: compare one atomic word.

use core::cell::Cell;

use crate::os::StaticRef;
use crate::sync::{AtomicU64, Ordering, const_fn, process_wide};

/// No watched word ever has this value.
const NEVER: u64 = u64::MAX;

process_wide! {
    /// Something to point at before the first word is watched, which saves each call a test.
    static NOTHING: AtomicU64 = AtomicU64::new(0);
}

/// An atomic word, and the value that this thread last saw in it.
pub(crate) struct WatchedWord {
    word: Cell<StaticRef<AtomicU64>>,
    seen: Cell<u64>,
}

impl WatchedWord {
    const_fn! {
        pub(crate) fn new() -> Self {
            Self { word: Cell::new(StaticRef::new(&NOTHING)), seen: Cell::new(NEVER) }
        }
    }

    /// With `None` for `seen`, the word always counts as changed.
    #[inline(always)]
    pub(crate) fn watch(&self, word: &'static AtomicU64, seen: Option<u64>) {
        self.word.set(StaticRef::new(word));
        self.seen.set(seen.unwrap_or(NEVER));
    }

    #[inline(always)]
    pub(crate) fn is_unchanged(&self) -> bool {
        // Relaxed: the value is only compared. A change that happened before this call, such as
        // a fork or a finished reseed, is seen under any ordering.
        self.word.get().target().load(Ordering::Relaxed) == self.seen.get()
    }
}
