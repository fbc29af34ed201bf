//! A handle's own view of the clock, which tells cheaply that nothing has changed since it was read.

use core::cell::Cell;

use super::exact::Reading;
use super::source::ClockSource;
use super::watched::WatchedWord;
use crate::os::Generation;
use crate::sync::const_fn;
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
