//! What a lease costs.

use coreflake_benches::ours::{self, leased, wide};

use super::{CACHED_HANDLE, Findings, SHARED};
use crate::table::{Column, side_by_side};
use crate::target::{Goal, Target};

pub fn measure(findings: &mut Findings) {
    let subjects = [
        ours::shared(SHARED, wide()),
        ours::shared("shared, leased", leased()),
        ours::handle(CACHED_HANDLE, wide().cached_clock()),
        ours::handle("handle, cached clock, leased", leased().cached_clock()),
    ];
    subjects.iter().for_each(|subject| subject.assert_distinct(2));
    let columns = [1, 2].map(|threads| Column::of_costs(&subjects, threads));
    findings.add("The store is in memory: no call touches it, so its kind does not matter.");
    findings.add(side_by_side("Time for an ID", &columns));
    for column in &columns {
        for &[unleased, leased] in column.figures.as_chunks().0 {
            let measure = format!("Lease: {}, {}", leased.name, column.heading);
            findings.targets.push(Target::new(measure, leased, unleased, Goal::AtMost(1.05)));
        }
    }
}
