//! The time of single calls.

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use hdrhistogram::Histogram;

/// What a thread does between two calls.
#[derive(Clone, Copy)]
pub enum Load {
    ClosedLoop,
    Sleep(Duration),
}

/// Nanoseconds a call, the timer's own cost included.
pub struct Latency {
    all: Histogram<u64>,
    /// The calls of the least served thread, as a share of the most served one's.
    pub fairness: f64,
}

impl Latency {
    pub fn percentile(&self, percent: f64) -> f64 {
        self.all.value_at_percentile(percent) as f64
    }

    pub(crate) fn merge(threads: Vec<Histogram<u64>>) -> Self {
        let calls = || threads.iter().map(Histogram::len);
        let fairness = calls().min().unwrap_or(0) as f64 / calls().max().unwrap_or(1) as f64;
        Self { all: threads.into_iter().sum(), fairness }
    }
}

pub(crate) fn record<Id>(
    mut next: impl FnMut() -> Id,
    load: Load,
    span: Duration,
) -> Histogram<u64> {
    let mut histogram = Histogram::new_with_max(60_000_000_000, 3).expect("valid bounds");
    let end = Instant::now() + span;
    loop {
        let before = Instant::now();
        black_box(next());
        let after = Instant::now();
        histogram.saturating_record((after - before).as_nanos() as u64);
        if after >= end {
            return histogram;
        }
        match load {
            Load::ClosedLoop => {}
            Load::Sleep(pause) => thread::sleep(pause),
        }
    }
}
