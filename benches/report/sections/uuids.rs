//! Version 7 UUIDs, beside those of other crates and their ULIDs.

use coreflake_benches::ours::{self, wide};
use coreflake_benches::uuids::{self, CACHED_HANDLE, FAST_UUID, NOW, UUID};

use super::{Findings, latency};
use crate::table::{Column, Table, side_by_side};
use crate::target::Goal::{AtMost, Faster};
use crate::target::Target;

const SNOWFLAKE: &str = "a shared Snowflake";

pub fn measure(findings: &mut Findings) {
    costs(findings);
    let pair = [uuids::now(), uuids::uuid_crate()];
    findings.add("Single calls, including those that refill their buffer of random bytes:");
    for (load, label) in latency::LOADS {
        let case = format!("2 threads, {label}");
        let columns = latency::percentiles(&pair, 2, load);
        findings.add(side_by_side(&case, &columns));
        let (ours, theirs) = (columns[2].get(NOW), columns[2].get(UUID));
        let measure = format!("p99.9: {NOW}, {case}");
        findings.targets.push(Target::new(measure, ours, theirs, AtMost(0.75)));
    }
}

fn costs(findings: &mut Findings) {
    let rows = uuids::all().into_iter().map(|row| (row.subject, [row.order, row.fresh_bits]));
    let (mut subjects, traits): (Vec<_>, Vec<_>) = rows.unzip();
    subjects.iter().for_each(|subject| subject.assert_distinct(2));
    subjects.push(ours::shared(SNOWFLAKE, wide()));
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

    let versus = |column: &Column, ours, others: &[&str], goal| {
        let measure = format!("UUID: {ours}, {}", column.heading);
        Target::new(measure, column.get(ours), column.least(others), goal)
    };
    findings.targets.extend([
        versus(&one, NOW, &[UUID], Faster(6.0)),
        versus(&two, NOW, &[UUID], Faster(3.5)),
        versus(&one, NOW, &[SNOWFLAKE], AtMost(1.3)),
        versus(&one, CACHED_HANDLE, &FAST_UUID, Faster(1.7)),
    ]);
}
