//! The fastest calls, in several loops.

use coreflake_benches::loops::{self, NAMES, SIZE};
use coreflake_benches::ours::wide;
use coreflake_benches::peers::{self, FERROID_UNSHARED};

use super::{CACHED_HANDLE, Findings};
use crate::table::{Column, side_by_side};
use crate::target::{Goal, Target};

pub fn measure(findings: &mut Findings) {
    let ids = wide().cached_clock().build().expect("a generator");
    let ours = loops::around(CACHED_HANDLE, move || {
        let mut local = ids.handle();
        move || local.next_id().expect("an ID").to_u64()
    });
    let theirs = loops::around(FERROID_UNSHARED, || peers::ferroid_unshared(0));

    let mut columns = Vec::new();
    for (name, pair) in NAMES.into_iter().zip(ours.into_iter().zip(theirs)) {
        let mut column = Column::of_costs(&<[_; 2]>::from(pair), 1);
        column.heading = name.into();
        column.figures.iter_mut().for_each(|figure| figure.value /= SIZE as f64);
        let (ours, theirs) = (column.get(CACHED_HANDLE), column.get(FERROID_UNSHARED));
        let measure = format!("{name}: {CACHED_HANDLE}");
        findings.targets.push(Target::new(measure, ours, theirs, Goal::AtMost(1.0)));
        columns.push(column);
    }
    findings.add("A call of a few CPU cycles depends on the code around it. One thread is used.");
    findings.add(side_by_side("Time for an ID", &columns));
}
