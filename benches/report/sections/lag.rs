//! How far an ID's time is behind the wall clock.

use std::thread;
use std::time::{Duration, SystemTime};

use coreflake::Builder;
use coreflake_benches::ours::{WIDE, wide};
use coreflake_benches::peers;
use coreflake_benches::subject::together;
use hdrhistogram::Histogram;

use super::Findings;
use crate::rounds::{and_all_cores, interleave};
use crate::table::{Column, on_threads, side_by_side};
use crate::target::{Goal, Target};

const NAMES: [&str; 3] = ["default clock", "cached clock", "ferroid"];
const ROUND: Duration = Duration::from_millis(60);

/// Makes an ID, and gives its time in Unix milliseconds.
type Stamp = Box<dyn Fn() -> u64 + Sync>;

pub fn measure(findings: &mut Findings) {
    let ours = |builder: Builder| -> Stamp {
        let ids = builder.build().expect("a generator");
        Box::new(move || WIDE.decode(ids.next_id().expect("an ID")).unix_ms())
    };
    let ferroid = peers::ferroid();
    let ferroid =
        move || WIDE.epoch().unix_ms() + ferroid.next_id(|_| thread::yield_now()).timestamp();
    let stamps = [ours(wide()), ours(wide().cached_clock()), Box::new(ferroid)];

    findings.add(
        "The wall clock is read just before each call. The lag is how long before that the ID's \
         millisecond had ended, over all calls of all rounds. Ferroid's ticks are not aligned with \
         the wall clock's, which adds up to 1 ms that differs from run to run.",
    );
    for threads in and_all_cores(&[1]) {
        let samples = interleave(&stamps, 15, |stamp| together(threads, || stamp, record));
        let lags: Vec<Histogram<u64>> =
            samples.into_iter().map(|rounds| rounds.into_iter().flatten().sum()).collect();
        let columns = [("p50", 50.0), ("p99", 99.0), ("p99.9", 99.9), ("Worst", 100.0)].map(
            |(heading, percent)| {
                let micros =
                    lags.iter().map(|lag| lag.value_at_percentile(percent) as f64 / 1000.0);
                Column::new(heading, "µs", NAMES.into_iter().zip(micros))
            },
        );
        let case = on_threads(threads);
        findings.add(side_by_side(&format!("Lag, {case}"), &columns));
        let ([_, p99, _, worst], [default, cached, ferroid]) = (&columns, NAMES);
        findings.targets.extend([
            Target::limit(format!("Worst lag: {default}, {case}"), worst.get(default), 50.0),
            Target::new(
                format!("p99 of lag: {cached}, {case}"),
                p99.get(cached),
                p99.get(ferroid),
                Goal::AtMost(1.0),
            ),
        ]);
    }
}

fn record(stamp: &Stamp) -> Histogram<u64> {
    let wall = || SystemTime::UNIX_EPOCH.elapsed().expect("a clock after 1970");
    let mut lags = Histogram::new_with_max(60_000_000_000, 3).expect("valid bounds");
    let end = wall() + ROUND;
    loop {
        let before = wall();
        let tick_end = Duration::from_millis(stamp() + 1);
        lags.saturating_record(before.saturating_sub(tick_end).as_nanos() as u64);
        if before >= end {
            return lags;
        }
    }
}
