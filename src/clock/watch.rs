//! A handle's cheap test that nothing has happened since it last read the clock.

use core::cell::Cell;

#[cfg(feature = "std")]
use super::cached;
use super::exact::Reading;
use super::source::{Kind, Source};
use crate::os::Generation;
use crate::sync::{AtomicU64, Ordering};
use crate::timestamp::Timestamp;

pub(crate) struct Watch {
    sign: Cell<Option<Sign>>,
    reading: Cell<Reading>,
}

/// A word that a fork changes, and the value that it had.
#[derive(Clone, Copy)]
struct Sign {
    word: &'static AtomicU64,
    seen: u64,
    /// True for the cached time. With the fork generation, the reading must be fresh as well.
    tells_time: bool,
}

impl Watch {
    pub(crate) const fn new() -> Self {
        Self { sign: Cell::new(None), reading: Cell::new(Reading::STALE) }
    }

    /// Whether `read` would give the same millisecond and generation as it last did.
    #[inline(always)]
    pub(crate) fn is_unchanged(&self) -> bool {
        // Relaxed: only compared. After a fork, this very thread is the one that ran the wipe.
        let holds = |sign: Sign| sign.word.load(Ordering::Relaxed) == sign.seen;
        match self.sign.get() {
            Some(sign) if sign.tells_time => holds(sign),
            // The reading first: it is stale on a quiet thread, which then touches no other page.
            Some(sign) => self.reading.get().is_fresh() && holds(sign),
            None => false,
        }
    }

    #[inline(always)]
    pub(crate) fn read(&self, source: &Source) -> (Timestamp, Generation) {
        let generation = source.process.generation();
        let forks =
            Sign { word: &source.process.generation, seen: generation.0, tells_time: false };
        let (now, sign) = match &source.kind {
            Kind::Exact => (Reading::refresh(&self.reading, source.rate), Some(forks)),
            #[cfg(feature = "std")]
            Kind::Cached(ticker) => {
                let word = &source.process.cached_time;
                // Relaxed: the word stands alone, and uniqueness never rests on a clock.
                let seen = word.load(Ordering::Relaxed);
                if let Some(now) = cached::time_in(seen) {
                    (now, Some(Sign { word, seen, tells_time: true }))
                } else {
                    let now = Reading::refresh(&self.reading, source.rate);
                    ticker.note_miss(now);
                    (now, Some(forks))
                }
            }
            Kind::Callers(_) => (source.true_now(), None),
        };
        self.sign.set(sign);
        (now, generation)
    }
}
