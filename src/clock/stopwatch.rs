//! The milliseconds since an epoch, in as few instructions as the clock allows.

use super::exact;
use super::source::{ClockSource, Kind};
use crate::os::counter::Rate;
use crate::sync::{AtomicU64, Ordering};
use crate::timestamp::Timestamp;

/// A shortcut for [`ClockSource::now`]. Everything that does not change from call to call is worked
/// out beforehand, so that one subtraction and one comparison cover all the unusual cases.
#[derive(Clone)]
pub(crate) struct Stopwatch {
    /// Set if the time comes from the exact clock, and otherwise it comes from `word`.
    is_exact: bool,
    rate: Rate,
    word: &'static AtomicU64,
    /// What the clock or the word reads at the epoch.
    origin: u64,
    /// Only results below this are given. It is zero if there is no shortcut.
    limit: u64,
}

impl Stopwatch {
    /// A stopwatch that gives the times from `epoch` to just before `span_ms` later.
    pub(crate) fn new(source: &ClockSource, epoch: Timestamp, span_ms: u64) -> Self {
        let (origin, limit) = match source.kind {
            Kind::Exact => (epoch.unix_ms(), span_ms),
            #[cfg(feature = "std")]
            Kind::Cached(ticker) => {
                let words = ticker.words_from(epoch);
                (words.start, span_ms.min(words.end.wrapping_sub(words.start)))
            }
            Kind::Custom(_) => (0, 0),
        };
        let is_exact = matches!(source.kind, Kind::Exact) && limit != 0;
        Self { is_exact, rate: source.rate, word: &source.process.cached_time, origin, limit }
    }

    /// `None` outside the span, on a user's clock, and while the cached clock's thread is parked or
    /// belongs to another process. The caller then asks the [`ClockSource`].
    #[inline(always)]
    pub(crate) fn elapsed_ms(&self) -> Option<u64> {
        let now = if self.is_exact {
            exact::now(self.rate).unix_ms()
        } else {
            // Relaxed: no other data depends on this word, and uniqueness never rests on a clock.
            self.word.load(Ordering::Relaxed)
        };
        Some(now.wrapping_sub(self.origin)).filter(|&elapsed| elapsed < self.limit)
    }
}
