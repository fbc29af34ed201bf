//! The cost of calls that come evenly spaced, as in a service. A tight loop hides whatever happens only
//! once in a tick.

use std::hint::black_box;
use std::time::Duration;

use hdrhistogram::Histogram;

use crate::stopwatch::{self, COUNTS_PER_NS};

/// The calls of this first stretch are not timed, since a new thread has no seed and no history.
const WARM_UP: Duration = Duration::from_millis(5);

/// How one thread calls.
#[derive(Clone, Copy)]
pub struct Pace {
    pub bursts_in_ms: f64,
    /// The calls of a burst follow each other at once, and are timed together.
    pub burst: u32,
}

impl Pace {
    pub const fn even(calls_in_ms: f64) -> Self {
        Self { bursts_in_ms: calls_in_ms, burst: 1 }
    }
}

/// Timed calls. Each has an empty timing beside it, which gives the timer's own cost.
#[derive(Clone)]
pub struct Timings {
    burst: u32,
    /// All in the timer's counts.
    each: Histogram<u64>,
    total: u64,
    empty_total: u64,
}

impl Timings {
    fn new(burst: u32) -> Self {
        let each = Histogram::new_with_max(1 << 40, 3).expect("valid bounds");
        Self { burst, each, total: 0, empty_total: 0 }
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.each += other.each;
        self.total += other.total;
        self.empty_total += other.empty_total;
        self
    }

    pub fn count(&self) -> u64 {
        self.each.len()
    }

    pub fn mean_ns(&self) -> f64 {
        self.ns_of_a_call(self.total as f64 / self.count() as f64)
    }

    pub fn percentile_ns(&self, percent: f64) -> f64 {
        self.ns_of_a_call(self.each.value_at_percentile(percent) as f64)
    }

    fn ns_of_a_call(&self, counts: f64) -> f64 {
        let empty = self.empty_total as f64 / self.count() as f64;
        (counts - empty).max(0.0) / *COUNTS_PER_NS / f64::from(self.burst)
    }
}

/// Calls `next` at `pace` for about `span`, and spins in between.
pub(crate) fn record<Id>(mut next: impl FnMut() -> Id, pace: Pace, span: Duration) -> Timings {
    let counts_in = |span: Duration| (span.as_nanos() as f64 * *COUNTS_PER_NS) as u64;
    let gap = counts_in(Duration::from_millis(1).div_f64(pace.bursts_in_ms));
    let mut timings = Timings::new(pace.burst);
    // A random start keeps the threads from calling in step.
    let mut due = stopwatch::read() + fastrand::u64(0..=gap);
    let warm_from = due + counts_in(WARM_UP);
    let end = warm_from + counts_in(span);
    loop {
        while stopwatch::read() < due {}
        // Some counters move in steps of 10 ns. A random delay keeps the timings out of step with them.
        (0..fastrand::u32(0..32)).for_each(|turn| _ = black_box(turn));
        let (empty, _) = time(pace.burst, &mut || ());
        let (counts, ended) = time(pace.burst, &mut next);
        if ended >= warm_from {
            timings.each.saturating_record(counts);
            timings.total += counts;
            timings.empty_total += empty;
        }
        if ended >= end {
            return timings;
        }
        // Calls that a stall has delayed are left out, since catching up would be a burst.
        due = (due + gap).max(ended);
    }
}

/// How many counts the calls took, and when they ended.
#[inline(always)]
fn time<Id>(calls: u32, next: &mut impl FnMut() -> Id) -> (u64, u64) {
    let started = stopwatch::read();
    for _ in 0..calls {
        black_box(&next());
    }
    let ended = stopwatch::read();
    (ended.saturating_sub(started), ended)
}
