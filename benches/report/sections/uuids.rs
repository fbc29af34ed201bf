//! Version 7 UUIDs, beside those of other crates and their ULIDs.

use coreflake_benches::classic;
use coreflake_benches::ours::WIDE;
use coreflake_benches::uuids::{self, NOW};

use super::{Findings, MUTEXES, latency};
use crate::table::{Column, Table, side_by_side};
use crate::target::{Goal, Target};

pub fn measure(findings: &mut Findings) {
    costs(findings);
    let subjects = [
        uuids::now(),
        uuids::cached_handle(),
        uuids::uuid_crate(),
        classic::std_mutex(*WIDE),
        classic::parking_lot_mutex(*WIDE),
    ];
    findings.add(
        "Single calls, including those that refill their buffer of random bits. The two mutexes guard \
         a Snowflake generator, and so make no random bits.",
    );
    for (load, label) in latency::LOADS {
        let case = format!("2 threads, {label}");
        let columns = latency::percentiles(&subjects, 2, load);
        findings.add(side_by_side(&case, &columns));
        let (ours, mutex) = (columns[2].get(NOW), columns[2].least(&MUTEXES));
        let measure = format!("p99.9: {NOW}, {case}");
        findings.targets.push(Target::new(measure, ours, mutex, Goal::AtMost(1.0)));
    }
}

fn costs(findings: &mut Findings) {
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
