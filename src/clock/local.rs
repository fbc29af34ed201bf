//! A handle's own view of the clock, which tells cheaply that nothing has changed since it was read.

use core::cell::Cell;

use super::exact::Reading;
use super::source::ClockSource;
use crate::os::{Generation, StaticRef};
use crate::sync::{AtomicU64, Ordering, const_fn, process_wide};
use crate::timestamp::Timestamp;

/// At most one of the two words is watched at a time, and neither on a user's clock.
pub(crate) struct LocalClock {
    /// The cached clock's word, which changes with each millisecond and with a fork.
    cached_time: WatchedWord,
    /// The fork generation. On the exact clock it changes with a fork, and `reading` expires with
    /// each millisecond.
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

    /// Whether `read` last used the cached clock, and would give the same result again.
    #[inline(always)]
    pub(crate) fn is_cached_time_unchanged(&self) -> bool {
        self.cached_time.is_unchanged()
    }

    /// Whether `read` last used the exact clock, and would give the same result again.
    #[inline(always)]
    pub(crate) fn is_exact_time_unchanged(&self) -> bool {
        self.reading.get().is_fresh() && self.generation.is_unchanged()
    }

    #[inline(always)]
    pub(crate) fn read(&self, source: &ClockSource) -> (Timestamp, Generation) {
        let generation = source.process.generation();
        let cached = source.watch_cached_time(&self.cached_time);
        let is_exact = cached.is_none() && source.is_system();
        self.generation.watch(&source.process.generation, is_exact.then_some(generation.0));
        let now = match cached {
            Some(now) => now,
            None if is_exact => source.note_miss(Reading::refresh(&self.reading, source.rate)),
            None => source.true_now(),
        };
        (now, generation)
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
