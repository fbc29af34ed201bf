//! A handle's own view of the clock, which tells cheaply that nothing has changed since it was read.

use core::cell::Cell;

#[cfg(feature = "std")]
use super::cached;
use super::exact::Reading;
use super::source::{ClockSource, Kind};
use crate::os::Generation;
use crate::sync::{AtomicU64, Ordering};
use crate::timestamp::Timestamp;

pub(crate) struct LocalClock {
    watched: Cell<Option<WatchedWord>>,
    reading: Cell<Reading>,
}

/// A word that a fork changes, and the value that it had when the clock was read.
#[derive(Clone, Copy)]
struct WatchedWord {
    word: &'static AtomicU64,
    seen: u64,
    /// True if the word is the cached time. If it is the fork generation, it says nothing about the
    /// time, so the reading must be fresh as well.
    tells_time: bool,
}

impl LocalClock {
    pub(crate) const fn new() -> Self {
        Self { watched: Cell::new(None), reading: Cell::new(Reading::STALE) }
    }

    /// Whether `read` would give the same millisecond and generation as it last did.
    #[inline(always)]
    pub(crate) fn is_unchanged(&self) -> bool {
        // Relaxed: only compared. After a fork, this very thread is the one that ran the wipe.
        let holds = |watched: WatchedWord| watched.word.load(Ordering::Relaxed) == watched.seen;
        match self.watched.get() {
            Some(watched) if watched.tells_time => holds(watched),
            // The reading first: it is stale on a quiet thread, which then touches no other page.
            Some(watched) => self.reading.get().is_fresh() && holds(watched),
            None => false,
        }
    }

    #[inline(always)]
    pub(crate) fn read(&self, source: &ClockSource) -> (Timestamp, Generation) {
        let generation = source.process.generation();
        let forks =
            WatchedWord { word: &source.process.generation, seen: generation.0, tells_time: false };
        let (now, watched) = match &source.kind {
            Kind::Exact => (Reading::refresh(&self.reading, source.rate), Some(forks)),
            #[cfg(feature = "std")]
            Kind::Cached(ticker) => {
                let word = &source.process.cached_time;
                // Relaxed: no other data depends on this word, and uniqueness never rests on a clock.
                let seen = word.load(Ordering::Relaxed);
                if let Some(now) = cached::time_in(seen) {
                    (now, Some(WatchedWord { word, seen, tells_time: true }))
                } else {
                    let now = Reading::refresh(&self.reading, source.rate);
                    ticker.note_miss(now);
                    (now, Some(forks))
                }
            }
            Kind::Custom(_) => (source.true_now(), None),
        };
        self.watched.set(watched);
        (now, generation)
    }
}
