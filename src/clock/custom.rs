//! Clocks that the user supplies, and one for tests.

use alloc::sync::Arc;
use core::fmt;
use core::time::Duration;

use crate::sync::{AtomicU64, Ordering};
use crate::timestamp::Timestamp;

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

/// A clock that moves only when told to, in either direction. Clones share its time.
///
/// It counts nanoseconds in 64 bits, so it stops at the year 2554.
///
/// ```
/// use std::time::Duration;
/// use coreflake::lease::{Lease, MemoryStore};
/// use coreflake::{Generator, ManualClock, Timestamp};
///
/// let clock = ManualClock::new(Timestamp::from_unix_ms(1_704_067_200_000));
/// let lease = Lease::new(MemoryStore::new());
/// let ids = Generator::builder().lease(lease).clock(clock.clone()).build()?;
/// let first = ids.next_id()?;
/// assert_eq!(u64::from(first), 1741610183687143424);
///
/// clock.step_back(Duration::from_secs(3600));
/// assert!(ids.next_id()? > first);
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone)]
pub struct ManualClock(Arc<Times>);

struct Times {
    wall: AtomicTime,
    monotonic: AtomicTime,
}

impl ManualClock {
    /// A clock that shows `wall`, with monotonic time at zero.
    pub fn new(wall: Timestamp) -> Self {
        Self(Arc::new(Times {
            wall: AtomicTime::new(wall.to_wall()),
            monotonic: AtomicTime::new(Duration::ZERO),
        }))
    }

    /// Lets time pass: both wall and monotonic time move on.
    pub fn advance(&self, span: Duration) {
        self.0.monotonic.update(|time| time.saturating_add(span));
        self.0.wall.update(|time| time.saturating_add(span));
    }

    /// Moves the wall time back, as a correction by NTP does. Monotonic time stays.
    pub fn step_back(&self, span: Duration) {
        self.0.wall.update(|time| time.saturating_sub(span));
    }

    /// Sets the wall time. Monotonic time stays.
    pub fn set_wall(&self, wall: Timestamp) {
        self.0.wall.update(|_| wall.to_wall());
    }

    /// Sets the monotonic time. The wall time stays.
    pub fn set_monotonic(&self, monotonic: Duration) {
        self.0.monotonic.update(|_| monotonic);
    }
}

impl Clock for ManualClock {
    fn wall(&self) -> Duration {
        self.0.wall.read()
    }

    fn monotonic(&self) -> Duration {
        self.0.monotonic.read()
    }
}

impl fmt::Debug for ManualClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ManualClock")
            .field("wall", &Timestamp::from_wall(self.wall()))
            .field("monotonic", &self.monotonic())
            .finish()
    }
}

/// A time in nanoseconds. Every access is `Relaxed`, because no other data depends on it.
struct AtomicTime(AtomicU64);

impl AtomicTime {
    fn new(time: Duration) -> Self {
        Self(AtomicU64::new(saturating_nanos(time)))
    }

    fn read(&self) -> Duration {
        Duration::from_nanos(self.0.load(Ordering::Relaxed))
    }

    fn update(&self, change: impl Fn(Duration) -> Duration) {
        let changed = |nanos| Some(saturating_nanos(change(Duration::from_nanos(nanos))));
        // It cannot fail: `changed` always gives a value.
        let _ = self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, changed);
    }
}

fn saturating_nanos(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}
