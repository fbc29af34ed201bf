//! Where the time comes from. Reading a clock costs more than the CAS, so this decides the speed.

#[cfg(feature = "std")]
pub(crate) mod cached;
mod custom;
mod exact;
mod local;
pub(crate) mod source;

pub use custom::{Clock, ManualClock};
pub(crate) use local::{LocalClock, WatchedWord};
pub(crate) use source::{ClockChoice, ClockSource, Offset, Stopwatch, clock_setters};
