//! Calls as a quiet service makes them: after a sleep, with cold caches.

use std::time::Duration;

use coreflake_benches::latency::Load;
use coreflake_benches::uuids;

use super::{Findings, HANDLE, MUTEXES, SHARED, latency};
use crate::rounds::{interleave, median};
use crate::table::{Column, side_by_side};
use crate::target::{Goal, Target};

pub fn measure(findings: &mut Findings) {
    let mut subjects = latency::subjects();
    subjects.extend([uuids::now(), uuids::uuid_crate()]);
    let cases = [
        ("One call every 100 µs", Duration::from_micros(100), Duration::from_millis(10), 1.1),
        ("One call after a 10 ms sleep", Duration::from_millis(10), Duration::from_millis(65), 1.3),
    ];
    let columns = cases.map(|(heading, pause, span, times)| {
        let samples = interleave(&subjects, 25, |subject| {
            subject.latency(1, Load::Sleep(pause), span).percentile(50.0)
        });
        let names = subjects.iter().map(|subject| subject.name);
        let column = Column::new(heading, "ns", names.zip(samples.into_iter().map(median)));
        findings.targets.extend([SHARED, HANDLE].map(|ours| {
            let measure = format!("{heading}: {ours}");
            Target::new(measure, column.get(ours), column.least(&MUTEXES), Goal::AtMost(times))
        }));
        column
    });
    findings
        .add("One thread sleeps between its calls. Every figure includes the timer's own cost.");
    findings.add(side_by_side("Median call", &columns));
}
