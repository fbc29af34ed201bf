//! Where the time comes from. Reading a clock costs more than the CAS, so this decides the speed.

#[cfg(feature = "std")]
pub(crate) mod cached;
mod exact;
mod local;
mod manual;
pub(crate) mod source;
mod stopwatch;
mod watched;

use core::time::Duration;

pub(crate) use local::LocalClock;
pub use manual::ManualClock;
pub(crate) use source::{ClockChoice, ClockSource};
pub(crate) use stopwatch::Stopwatch;
pub(crate) use watched::WatchedWord;

/// A clock of your own, for [`Builder::clock`](crate::Builder::clock).
///
/// A generator reads it on every call, from whichever thread makes the call. No value that it
/// returns can cause a duplicate or a panic. For tests, [`ManualClock`] is ready to use.
///
/// ```
/// use std::time::{Duration, Instant};
///
/// /// The wall time at start-up, carried forward by a clock that never steps.
/// struct Steady(Duration, Instant);
///
/// impl coreflake::Clock for Steady {
///     fn wall(&self) -> Duration {
///         self.0 + self.monotonic()
///     }
///     fn monotonic(&self) -> Duration {
///         self.1.elapsed()
///     }
/// }
/// ```
pub trait Clock: Send + Sync + 'static {
    /// Time since the Unix epoch. It may step either way.
    fn wall(&self) -> Duration;

    /// Time since any fixed moment, which should never go back. It times deadlines, and says when a
    /// generator whose wall clock went back may move on to another tick.
    fn monotonic(&self) -> Duration;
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
