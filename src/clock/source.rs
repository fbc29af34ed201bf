//! The clock that a generator was built with.

use alloc::sync::Arc;
use core::fmt;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::time::Duration;

#[cfg(feature = "std")]
use super::cached::{self, Ticker};
use super::watched::WatchedWord;
use super::{Clock, exact};
use crate::error::Error;
use crate::os::{self, OnceBox, ProcessWords, counter::Rate};
#[cfg(feature = "std")]
use crate::sync::Ordering;
use crate::sync::process_wide;
use crate::timestamp::Timestamp;

/// The clock that the user chose in a builder.
#[derive(Clone, Default)]
pub(crate) enum ClockChoice {
    #[default]
    Exact,
    #[cfg(feature = "std")]
    Cached,
    Custom(Arc<dyn Clock>),
}

impl fmt::Debug for ClockChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exact => "exact",
            #[cfg(feature = "std")]
            Self::Cached => "cached",
            Self::Custom(_) => "the caller's",
        })
    }
}

/// A clock that is ready to be read.
#[derive(Clone)]
pub(crate) struct ClockSource {
    pub(crate) kind: Kind,
    pub(super) rate: Rate,
    pub(crate) process: &'static ProcessWords,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Exact,
    #[cfg(feature = "std")]
    Cached(&'static Ticker),
    Custom(Arc<dyn Clock>),
}

/// The kernel's coarse clock is at most 10 ms behind, or 50 ms while the core that updates it is
/// stalled. So a reading that is less than this far into its second shows the right second.
const COARSE_IS_RIGHT_UNTIL_NS: u32 = 940_000_000;

process_wide! {
    static COUNTER_RATE: OnceBox<Rate> = OnceBox::new();
}

impl ClockSource {
    pub(crate) fn start(choice: &ClockChoice) -> Result<Self, Error> {
        let process = os::process_words()?;
        let kind = match choice {
            ClockChoice::Custom(clock) => {
                return Ok(Self {
                    kind: Kind::Custom(Arc::clone(clock)),
                    rate: Rate::NONE,
                    process,
                });
            }
            _ if !os::HAS_CLOCK => {
                return Err(Error::setting("clock is not set, and this build has no system clock"));
            }
            ClockChoice::Exact => Kind::Exact,
            #[cfg(feature = "std")]
            ClockChoice::Cached => Kind::Cached(Ticker::start(process)?),
        };
        Ok(Self { kind, rate: *COUNTER_RATE.get_or_make(|| Ok(Rate::detect()))?, process })
    }

    #[inline]
    pub(crate) fn is_system(&self) -> bool {
        !matches!(self.kind, Kind::Custom(_))
    }

    /// The time, as cheaply as this clock can tell it. It may be a little old.
    #[inline]
    pub(crate) fn now(&self) -> Timestamp {
        match self.cached_time() {
            Some((now, _)) => now,
            None if self.is_system() => self.note_miss(exact::now(self.rate)),
            None => self.true_now(),
        }
    }

    /// The cached time and the value of its word, if this is the cached clock and its thread runs.
    #[inline(always)]
    pub(crate) fn cached_time(&self) -> Option<(Timestamp, u64)> {
        #[cfg(feature = "std")]
        if let Kind::Cached(_) = self.kind {
            // Relaxed: no other data depends on this word, and uniqueness never rests on a clock.
            let word = self.process.cached_time.load(Ordering::Relaxed);
            return Some((cached::time_in(word)?, word));
        }
        None
    }

    /// The cached time, if there is one. `watched` then counts as unchanged until that time changes.
    #[inline(always)]
    pub(crate) fn watch_cached_time(&self, watched: &WatchedWord) -> Option<Timestamp> {
        let (now, word) = self.cached_time().unzip();
        watched.watch(&self.process.cached_time, word);
        now
    }

    /// Tells the cached clock's thread, if there is one, that the exact clock had to give `now`.
    #[inline(always)]
    pub(super) fn note_miss(&self, now: Timestamp) -> Timestamp {
        #[cfg(feature = "std")]
        if let Kind::Cached(ticker) = self.kind {
            ticker.note_miss(now);
        }
        now
    }

    /// The Unix second, in the 32 bits that an ObjectId has for it.
    #[inline(always)]
    pub(crate) fn second(&self) -> u32 {
        if matches!(self.kind, Kind::Exact)
            && let Some(second) = os::coarse_second(COARSE_IS_RIGHT_UNTIL_NS)
        {
            return second;
        }
        match self.cached_time() {
            Some((now, _)) => now.wrapping_second(),
            None => self.second_of_now(),
        }
    }

    #[inline(never)]
    fn second_of_now(&self) -> u32 {
        self.now().wrapping_second()
    }

    /// The time, read afresh.
    #[inline(never)]
    pub(crate) fn true_now(&self) -> Timestamp {
        Timestamp::from_wall(self.wall())
    }

    pub(crate) fn wall(&self) -> Duration {
        match &self.kind {
            Kind::Custom(clock) => clock.wall(),
            _ => os::wall(),
        }
    }

    pub(crate) fn monotonic(&self) -> Duration {
        match &self.kind {
            Kind::Custom(clock) => clock.monotonic(),
            _ => os::monotonic(),
        }
    }
}

// A user's clock that panics leaves nothing half done, because a call reads it before any write.
impl UnwindSafe for ClockSource {}
impl RefUnwindSafe for ClockSource {}
