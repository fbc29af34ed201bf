//! A handle's own view of the clock, which tells cheaply that nothing has changed since it was read.

use core::cell::Cell;

use super::exact::Reading;
use super::source::ClockSource;
use crate::os::StaticRef;
use crate::sync::{AtomicU64, Ordering, const_fn, process_wide};
use crate::timestamp::Timestamp;

/// On the cached clock it watches that clock's word, and on the exact clock it keeps a reading. A user's
/// clock always counts as changed.
pub(crate) struct LocalClock {
    /// The cached clock's word, which changes with each millisecond and with a fork.
    cached_time: WatchedWord,
    /// The fork generation, which changes with a fork.
    generation: WatchedWord,
    reading: Cell<Reading>,
}

impl LocalClock {
    const_fn! {
        pub(crate) fn new() -> Self {
            Self {
                cached_time: WatchedWord::new(),
                generation: WatchedWord::new(),
                reading: Cell::new(Reading::STALE),
            }
        }
    }

    /// Whether `read` last used the cached clock and would give the same time again, with no fork since.
    #[inline(always)]
    pub(crate) fn is_cached_time_unchanged(&self) -> bool {
        self.cached_time.is_unchanged()
    }

    /// Whether `read` last used the exact clock and would give the same time again, with no fork since.
    #[inline(always)]
    pub(crate) fn is_exact_time_unchanged(&self) -> bool {
        self.reading.get().is_fresh() && self.generation.is_unchanged()
    }

    /// Whether the process has forked since the last call of this. The first call says that it has.
    #[inline(always)]
    pub(crate) fn notice_fork(&self, source: &ClockSource) -> bool {
        let has_forked = !self.generation.is_unchanged();
        if has_forked {
            let process = source.process;
            self.generation.watch(&process.generation, Some(process.generation().0));
        }
        has_forked
    }

    #[inline(always)]
    pub(crate) fn read(&self, source: &ClockSource) -> Timestamp {
        let cached = source.watch_cached_time(&self.cached_time);
        if cached.is_none() && source.is_system() {
            return Reading::refresh(&self.reading, source.rate);
        }
        self.reading.set(Reading::STALE);
        cached.unwrap_or_else(|| source.true_now())
    }

    /// Makes the time count as changed until the next `read`.
    #[cold]
    pub(crate) fn forget(&self) {
        self.cached_time.seen.set(NEVER);
        self.reading.set(Reading::STALE);
    }
}

impl ClockSource {
    /// The cached time, if there is one. `watched` then counts as unchanged until that time changes.
    #[inline(always)]
    pub(crate) fn watch_cached_time(&self, watched: &WatchedWord) -> Option<Timestamp> {
        let (now, word) = self.cached_time().unzip();
        watched.watch(&self.process.cached_time, word);
        now
    }
}

/// No watched word ever has this value.
const NEVER: u64 = u64::MAX;

process_wide! {
    /// Something to point at before the first word is watched, which saves each call a test.
    static NOTHING: AtomicU64 = AtomicU64::new(0);
}

/// An atomic word, and the value that this thread last saw in it. Comparing the two is the cheapest
/// way for a handle to learn that something has changed.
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
