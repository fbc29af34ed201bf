//! The time of single calls under load, and how fairly threads are served.

use std::time::Duration;

use coreflake_benches::classic;
use coreflake_benches::latency::Load;
use coreflake_benches::ours::{self, WIDE, wide};
use coreflake_benches::peers;
use coreflake_benches::subject::Subject;

use super::{CACHED_HANDLE, CACHED_SHARED, Findings, HANDLE, MUTEXES, SHARED};
use crate::rounds::{and_all_cores, interleave, median};
use crate::table::{Column, on_threads, side_by_side};
use crate::target::Goal::{AtMost, Faster};
use crate::target::Target;

const PERCENTILES: [f64; 4] = [50.0, 99.0, 99.9, 99.99];

/// Ours, the classic algorithm, and nothing at all, which shows the timer's own cost.
pub fn subjects() -> Vec<Subject> {
    vec![
        Subject::new("the timer alone", || || ()),
        ours::shared(SHARED, wide()),
        ours::shared(CACHED_SHARED, wide().cached_clock()),
        ours::handle(HANDLE, wide()),
        ours::handle(CACHED_HANDLE, wide().cached_clock()),
        classic::std_mutex(*WIDE),
        classic::parking_lot_mutex(*WIDE),
    ]
}

pub fn measure(findings: &mut Findings) {
    let mut subjects = subjects();
    subjects.push(peers::ferroid_yielding());
    findings.add(
        "Every figure includes the timer's own cost, which is the first row. Fairness is the calls \
         of the least served thread as a share of the most served one's.",
    );
    for threads in and_all_cores(&[2, 8]) {
        let columns = percentiles(&subjects, threads);
        findings.add(side_by_side(&on_threads(threads), &columns));
        if matches!(threads, 2 | 8) {
            findings.targets.extend(targets(threads, &columns));
        }
    }
    ours::assert_nothing_waited();
}

/// A column for each of the percentiles, and one for fairness.
fn percentiles(subjects: &[Subject], threads: usize) -> Vec<Column> {
    let samples = interleave(subjects, 9, |subject| {
        let latency = subject.latency(threads, Load::ClosedLoop, Duration::from_millis(100));
        let mut figures = PERCENTILES.map(|percent| latency.percentile(percent)).to_vec();
        figures.push(latency.fairness * 100.0);
        figures
    });
    let headings = PERCENTILES.map(|percent| (format!("p{percent}"), "ns"));
    let headings = headings.into_iter().chain([("Fairness".into(), "%")]);
    let column = |(index, (heading, unit)): (usize, (String, _))| {
        let medians = samples.iter().map(|rounds| median(rounds.iter().map(|round| round[index])));
        Column::new(heading, unit, subjects.iter().map(|subject| subject.name).zip(medians))
    };
    headings.enumerate().map(column).collect()
}

fn targets(threads: usize, columns: &[Column]) -> Vec<Target> {
    let versus = |column: &Column, ours: &str, goal| {
        let measure = format!("{}: {ours}, {}", column.heading, on_threads(threads));
        Target::new(measure, column.get(ours), column.least(&MUTEXES), goal)
    };
    let [_, _, p999, p9999, _] = columns else { unreachable!("`percentiles` gives five columns") };
    let mut targets =
        vec![versus(p999, HANDLE, Faster(5.0)), versus(p999, CACHED_HANDLE, Faster(5.0))];
    if threads == 2 {
        targets.push(versus(p999, SHARED, AtMost(0.75)));
    } else {
        targets.extend([versus(p999, SHARED, Faster(3.0)), versus(p9999, SHARED, Faster(20.0))]);
    }
    targets
}
