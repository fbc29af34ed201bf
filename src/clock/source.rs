//! The clock that a generator was built with.

use alloc::sync::Arc;
use core::fmt;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::time::Duration;

#[cfg(feature = "std")]
use super::cached::{self, Ticker};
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

    pub(crate) fn is_system(&self) -> bool {
        !matches!(self.kind, Kind::Custom(_))
    }

    /// The time, as cheaply as this clock can tell it. It may be a little old.
    #[inline]
    pub(crate) fn now(&self) -> Timestamp {
        match &self.kind {
            Kind::Exact => exact::now(self.rate),
            #[cfg(feature = "std")]
            // Relaxed: no other data depends on this word, and uniqueness never rests on a clock.
            Kind::Cached(ticker) => {
                cached::time_in(self.process.cached_time.load(Ordering::Relaxed))
                    .unwrap_or_else(|| self.now_without_ticker(ticker))
            }
            Kind::Custom(_) => self.true_now(),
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
    fn now_without_ticker(&self, ticker: &Ticker) -> Timestamp {
        let now = exact::now(self.rate);
        ticker.note_miss(now);
        now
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
