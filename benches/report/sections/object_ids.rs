//! ObjectIds, beside the `bson` crate's.

use std::time::Instant;

use coreflake::ObjectId;
use coreflake_benches::limits;
use coreflake_benches::object_ids::{self, BSON, NEW};

use super::Findings;
use crate::rounds::and_all_cores;
use crate::table::{Column, Table, side_by_side};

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
