//! Version 7 UUIDs, beside those of other crates and their ULIDs.

use coreflake_benches::uuids;

use super::Findings;
use crate::table::{Column, Table};

pub fn measure(findings: &mut Findings) {
    let rows = uuids::all().into_iter().map(|row| (row.subject, [row.order, row.fresh_bits]));
    let (subjects, traits): (Vec<_>, Vec<_>) = rows.unzip();
    subjects.iter().for_each(|subject| subject.assert_distinct(2));
    let [one, two] = [1, 2].map(|threads| Column::of_costs(&subjects, threads));

    findings.add(
        "The first four rows are coreflake's. The last two columns show what each way gives up: \
         among which IDs the order is strict, and how many random bits are new in each ID. Those \
         columns come from each crate's source.",
    );
    let mut table =
        Table::new(["Time for an ID", "1 thread", "2 threads", "In order within", "Fresh bits"]);
    for ((one, two), [order, fresh_bits]) in one.figures.iter().zip(&two.figures).zip(traits) {
        table.push([one.name, &one.to_string(), &two.to_string(), order, fresh_bits]);
    }
    findings.add(table);
}
