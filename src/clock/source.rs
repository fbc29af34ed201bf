//! The clock that a generator was built with, and the ways to read it.

use alloc::sync::Arc;
use core::fmt;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::time::Duration;

#[cfg(feature = "std")]
use super::cached::{self, Ticker};
use super::custom::Clock;
use super::exact;
use crate::error::Error;
use crate::os::{self, OnceBox, ProcessWords, counter::Rate};
use crate::sync::{AtomicU64, Ordering, process_wide};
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

/// Adds the two setters for the clock to a builder that has a field `clock: ClockChoice`. The doc
/// comment says what a user's clock means for that kind of ID.
macro_rules! clock_setters {
    ($(#[$with_own_clock:meta])*) => {
        /// Uses the cached clock, which is the fastest. A background thread stores the time every
        /// millisecond, and a call only loads it.
        ///
        /// An ID's time then lags behind the real time for as long as that thread has to wait for a
        /// core. The process has one such thread, which sleeps while calls are few.
        #[cfg(feature = "std")]
        pub fn cached_clock(self) -> Self {
            Self { clock: ClockChoice::Cached, ..self }
        }

        /// Takes the time from a clock of your own, such as a [`ManualClock`](crate::ManualClock).
        ///
        $(#[$with_own_clock])*
        pub fn clock(self, clock: impl $crate::clock::Clock) -> Self {
            Self { clock: ClockChoice::Custom(alloc::sync::Arc::new(clock)), ..self }
        }
    };
}

pub(crate) use clock_setters;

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
            None if self.is_system() => {
                let now = self.exact_now();
                self.note_demand(now, 1);
                now
            }
            None => self.true_now(),
        }
    }

    /// [`now`](Self::now), for a caller that knows this to be the exact clock.
    #[inline(always)]
    pub(crate) fn exact_now(&self) -> Timestamp {
        exact::now(self.rate)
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

    /// Tells the cached clock's thread, if there is one and it is parked, that the caller expects to
    /// make about `ids` IDs in the millisecond `now`.
    #[inline(always)]
    #[cfg_attr(not(feature = "std"), allow(unused_variables))]
    pub(crate) fn note_demand(&self, now: Timestamp, ids: u64) {
        #[cfg(feature = "std")]
        if let Kind::Cached(ticker) = self.kind
            && self.cached_time().is_none()
        {
            ticker.note_misses(now, ids.max(1));
        }
    }

    /// The Unix second, in the 32 bits that an ObjectId has for it.
    #[inline(always)]
    pub(crate) fn second(&self) -> u32 {
        if matches!(self.kind, Kind::Exact)
            && let Some(second) = Self::coarse_second()
        {
            return second;
        }
        match self.cached_time() {
            Some((now, _)) => now.wrapping_second(),
            None => self.second_of_now(),
        }
    }

    /// The default clock's second, if the kernel's coarse clock can tell it.
    #[inline(always)]
    pub(crate) fn coarse_second() -> Option<u32> {
        os::coarse_second(COARSE_IS_RIGHT_UNTIL_NS)
    }

    #[inline(never)]
    pub(crate) fn second_of_now(&self) -> u32 {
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

/// The wall clock less the monotonic one, in wrapping milliseconds. It changes only when the wall
/// clock is stepped, or the machine is suspended or restored from a snapshot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Offset(pub(crate) u64);

impl Offset {
    /// This is over a second, so that a leap second, which steps a whole fleet at once, is no jump.
    const LARGEST_DRIFT_MS: u64 = 1100;

    #[inline]
    pub(crate) fn between(wall: Timestamp, monotonic: Duration) -> Self {
        Self(wall.unix_ms().wrapping_sub(monotonic.as_millis() as u64))
    }

    #[inline]
    pub(crate) fn has_jumped_from(self, earlier: Self) -> bool {
        (self.0.wrapping_sub(earlier.0) as i64).unsigned_abs() > Self::LARGEST_DRIFT_MS
    }
}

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
