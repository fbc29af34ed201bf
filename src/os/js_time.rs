//! The clocks of a JavaScript host, and a sleep for a target that has none.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use web_time::{Instant, SystemTime};

pub(crate) const HAS_CLOCK: bool = true;

/// A clock that gives the same reading this many times in a row is taken to be frozen. A reading
/// calls into JavaScript, so this outlasts the 17 ms to which a browser may round its clock, even at
/// 10 ns a reading.
const READINGS_UNTIL_FROZEN: u32 = 2_000_000;

/// The reading at which the host's clock was last found frozen. Remembering it keeps a call that
/// sleeps a thousand times from finding that out a thousand times.
static FROZEN_AT_NS: AtomicU64 = AtomicU64::new(u64::MAX);

/// How much sleep was skipped on a frozen clock. [`monotonic`] counts it as time that has passed, so
/// that every loop which sleeps until a deadline ends.
static SKIPPED_NS: AtomicU64 = AtomicU64::new(0);

#[inline]
pub(crate) fn wall() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub(crate) fn monotonic() -> Duration {
    // Relaxed: no other data depends on this word, and it only grows.
    Duration::from_nanos(host_ns().saturating_add(SKIPPED_NS.load(Ordering::Relaxed)))
}

/// Keeps the thread busy until [`monotonic`] has moved by `span`.
///
/// Some serverless hosts move their clock only between requests or at I/O, which cannot happen while
/// this runs. There the rest of the sleep is skipped.
pub(crate) fn sleep(span: Duration) {
    let mut now = host_ns();
    let end = now.saturating_add(nanos(span));
    while now < end {
        match reading_after(now) {
            Some(later) => now = later,
            None => return skip(end - now),
        }
    }
}

/// Waits for the host's clock to pass `reading`. `None` if it is frozen there.
fn reading_after(reading: u64) -> Option<u64> {
    // Relaxed, here and below: a thread that misses the store only finds out for itself.
    if FROZEN_AT_NS.load(Ordering::Relaxed) == reading {
        return None;
    }
    let later = (0..READINGS_UNTIL_FROZEN).map(|_| host_ns()).find(|&now| now > reading);
    if later.is_none() {
        FROZEN_AT_NS.store(reading, Ordering::Relaxed);
    }
    later
}

fn skip(span_ns: u64) {
    // Relaxed: as in `monotonic`. The update cannot fail, because it always gives a value.
    let add = |skipped: u64| Some(skipped.saturating_add(span_ns));
    let _ = SKIPPED_NS.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
}

/// `performance.now()`, counted from its first reading.
fn host_ns() -> u64 {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    nanos(ORIGIN.elapsed())
}

fn nanos(span: Duration) -> u64 {
    span.as_nanos().try_into().unwrap_or(u64::MAX)
}
