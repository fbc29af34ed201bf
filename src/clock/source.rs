//! The clock that a generator was built with.

use alloc::sync::Arc;
use core::fmt;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::time::Duration;

#[cfg(feature = "std")]
use super::cached::{self, Ticker};
use super::{Clock, exact};
use crate::error::Error;
use crate::os::{self, ProcessWords, Published, counter::Rate};
#[cfg(feature = "std")]
use crate::sync::Ordering;
use crate::sync::process_wide;
use crate::timestamp::Timestamp;

/// What a builder was asked for.
#[derive(Clone, Default)]
pub(crate) enum ClockChoice {
    #[default]
    Exact,
    #[cfg(feature = "std")]
    Cached,
    Callers(Arc<dyn Clock>),
}

impl fmt::Debug for ClockChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exact => "exact",
            #[cfg(feature = "std")]
            Self::Cached => "cached",
            Self::Callers(_) => "the caller's",
        })
    }
}

/// A clock that is ready to be read.
#[derive(Clone)]
pub(crate) struct Source {
    pub(crate) kind: Kind,
    pub(super) rate: Rate,
    pub(crate) process: &'static ProcessWords,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Exact,
    #[cfg(feature = "std")]
    Cached(&'static Ticker),
    Callers(Arc<dyn Clock>),
}

/// The coarse clock is at most 10 ms behind, or 50 ms while the core that updates it is stalled.
/// Up to this far into a second, it therefore shows the right one.
const COARSE_IS_RIGHT_UNTIL_NS: u32 = 940_000_000;

process_wide! {
    static COUNTER_RATE: Published<Rate> = Published::new();
}

impl Source {
    pub(crate) fn start(choice: &ClockChoice) -> Result<Self, Error> {
        let process = os::process_words()?;
        let kind = match choice {
            ClockChoice::Callers(clock) => {
                return Ok(Self {
                    kind: Kind::Callers(Arc::clone(clock)),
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

    pub(crate) fn is_system(&self) -> bool {
        !matches!(self.kind, Kind::Callers(_))
    }

    /// The time, as cheaply as this clock can tell it. It may be a little old.
    #[inline]
    pub(crate) fn now(&self) -> Timestamp {
        match &self.kind {
            Kind::Exact => exact::now(self.rate),
            #[cfg(feature = "std")]
            // Relaxed: the word stands alone, and uniqueness never rests on a clock.
            Kind::Cached(ticker) => {
                cached::time_in(self.process.cached_time.load(Ordering::Relaxed))
                    .unwrap_or_else(|| self.now_without(ticker))
            }
            Kind::Callers(_) => self.true_now(),
        }
    }

    /// The Unix second, in the 32 bits that an ObjectId has for it.
    #[inline(always)]
    pub(crate) fn second(&self) -> u32 {
        if matches!(self.kind, Kind::Exact)
            && let Some(coarse) = os::coarse_wall()
            && coarse.subsec_nanos() < COARSE_IS_RIGHT_UNTIL_NS
        {
            return coarse.as_secs() as u32;
        }
        (self.now().unix_ms() / 1000) as u32
    }

    #[cfg(feature = "std")]
    #[inline(never)]
    fn now_without(&self, ticker: &Ticker) -> Timestamp {
        let now = exact::now(self.rate);
        ticker.note_miss(now);
        now
    }

    /// The time, from no cache.
    #[inline(never)]
    pub(crate) fn true_now(&self) -> Timestamp {
        Timestamp::from_wall(self.wall())
    }

    pub(crate) fn wall(&self) -> Duration {
        match &self.kind {
            Kind::Callers(clock) => clock.wall(),
            _ => os::wall(),
        }
    }

    pub(crate) fn monotonic(&self) -> Duration {
        match &self.kind {
            Kind::Callers(clock) => clock.monotonic(),
            _ => os::monotonic(),
        }
    }
}

// A caller's clock that panics leaves nothing half done: it is only read, and before any write.
impl UnwindSafe for Source {}
impl RefUnwindSafe for Source {}
