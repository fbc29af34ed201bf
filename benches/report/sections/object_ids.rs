//! ObjectIds, beside the `bson` crate's.

use std::time::Instant;

use coreflake::ObjectId;
use coreflake_benches::limits::{self, COARSE_CLOCK_AND_ADD};
use coreflake_benches::object_ids::{self, BSON, CACHED_HANDLE, NEW};

use super::Findings;
use crate::rounds::and_all_cores;
use crate::table::{Column, Table, side_by_side};
use crate::target::{Goal, Target};

/// The values of an ObjectId's counter.
const FULL_TURN: usize = 1 << 24;

pub fn measure(findings: &mut Findings) {
    let (mut subjects, threads) = (object_ids::all(), and_all_cores(&[1, 2, 8]));
    for subject in &subjects {
        threads.iter().for_each(|&threads| subject.assert_distinct(threads));
    }
    subjects.push(limits::coarse_clock_and_add());
    let columns: Vec<Column> =
        threads.into_iter().map(|threads| Column::of_costs(&subjects, threads)).collect();
    findings.add("The last row is the floor for `ObjectId::new`: the two steps that it must take.");
    findings.add(side_by_side("Time for an ID", &columns));

    let versus = |column: &Column, ours, other, goal| {
        let measure = format!("ObjectId: {ours}, {}", column.heading);
        Target::new(measure, column.get(ours), column.get(other), goal)
    };
    // `ObjectId::new` may meet either of its goals, since the floor is high on some processors.
    let against_bson = versus(&columns[0], NEW, BSON, Goal::Faster(4.5));
    let against_floor = versus(&columns[0], NEW, COARSE_CLOCK_AND_ADD, Goal::AtMost(1.15));
    findings.targets = vec![
        if against_bson.is_met() { against_bson } else { against_floor },
        versus(&columns[0], CACHED_HANDLE, BSON, Goal::Faster(20.0)),
    ];

    findings.add(
        "One thread stores IDs in memory that it has already touched, and all are then compared. \
         The counter has 16,777,216 values, so only a longer run can wrap it within a second. \
         Each row is one run.",
    );
    let mut table = Table::new(["In a plain loop", "IDs", "Time", "Repeated"]);
    for count in [FULL_TURN, 3 * FULL_TURN] {
        let repeats = plain_loop(&mut table, NEW, count, || ObjectId::new().to_bytes());
        assert_eq!(repeats, 0, "{NEW} repeats IDs");
        plain_loop(&mut table, BSON, count, || bson::oid::ObjectId::new().bytes());
    }
    findings.add(table);
}

/// Adds a row, and returns how many IDs repeat an earlier one.
fn plain_loop(table: &mut Table, name: &str, count: usize, next: impl Fn() -> [u8; 12]) -> usize {
    let mut ids = vec![[1; 12]; count];
    let started = Instant::now();
    ids.fill_with(next);
    let time = started.elapsed();
    // The IDs form a few ascending runs, which the stable sort only has to merge.
    ids.sort();
    ids.dedup();
    let repeats = count - ids.len();
    table.push([
        name.into(),
        count.to_string(),
        format!("{} ms", time.as_millis()),
        repeats.to_string(),
    ]);
    repeats
}
