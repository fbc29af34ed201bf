//! Where the time comes from. Reading a clock costs more than the CAS, so this decides the speed.

#[cfg(feature = "std")]
pub(crate) mod cached;
mod exact;
mod manual;
pub(crate) mod source;
mod watch;

use core::time::Duration;

pub use manual::ManualClock;
pub(crate) use source::{ClockChoice, Source};
pub(crate) use watch::Watch;

/// A clock of your own, for [`Builder::clock`](crate::Builder::clock).
///
/// It is read on every call, from any thread. No reading can cause a duplicate or a panic.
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

    /// Time since any fixed moment. It paces a generator whose wall clock went back.
    fn monotonic(&self) -> Duration;
}
