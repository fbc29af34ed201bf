//! The cost of a call in a tight loop, beside the classic algorithm, the peers and the hardware's limits.

use coreflake_benches::ours::{self, WIDE, wide};
use coreflake_benches::peers::{self, FERROID_SPINNING, FERROID_UNSHARED, FERROID_YIELDING};
use coreflake_benches::{classic, limits};

use super::{CACHED_HANDLE, CACHED_SHARED, Findings, HANDLE, SHARED};
use crate::rounds::and_all_cores;
use crate::table::{Column, side_by_side};
use crate::target::Goal::{AtMost, Faster, Within};
use crate::target::{Figure, Target};

const PROCESS_WIDE: &str = "process-wide, cached clock";

pub fn measure(findings: &mut Findings) {
    let mut subjects = vec![
        ours::shared(SHARED, wide()),
        ours::shared(CACHED_SHARED, wide().cached_clock()),
        ours::handle(HANDLE, wide()),
        ours::handle(CACHED_HANDLE, wide().cached_clock()),
        ours::process_wide(PROCESS_WIDE, wide().cached_clock()),
    ];
    let our_count = subjects.len();
    subjects.extend(peers::on_a_ticker());
    subjects.extend(peers::on_the_wall_clock());
    subjects.extend([classic::std_mutex(*WIDE), classic::parking_lot_mutex(*WIDE)]);
    let threads = and_all_cores(&[1, 2, 8]);
    for subject in &subjects {
        threads.iter().for_each(|&threads| subject.assert_distinct(threads));
    }
    subjects.extend(limits::all());

    let columns: Vec<_> =
        threads.iter().map(|&threads| Column::of_costs(&subjects, threads)).collect();
    ours::assert_nothing_waited();

    findings.add(format_args!(
        "Wall time divided by IDs, on a layout with 27 sequence bits, which never run out. The first {our_count} rows \
         are coreflake's, and those from the empty loop on are the floors: the bare instructions that a generator is made of. \
         `snowflaked` has a fixed sequence of 12 bits, so its row shows that cap and not its call."
    ));
    findings.add(side_by_side("Time for an ID", &columns));
    findings.targets = targets(&columns[0], &columns[1]);
}

fn targets(one: &Column, two: &Column) -> Vec<Target> {
    let ferroid = [FERROID_YIELDING, FERROID_SPINNING];
    let versus = |column: &Column, ours: &str, what: &str, others: &[&str], goal| {
        let measure = format!("Call: {ours}, against {what}, {}", column.heading);
        Target::new(measure, column.get(ours), column.least(others), goal)
    };
    let scaling = |ours: &str| {
        let alone = Figure { name: "1 thread", ..one.get(ours) };
        Target::new(format!("Scaling: {ours}, 2 threads"), two.get(ours), alone, Faster(1.9))
    };
    vec![
        versus(one, CACHED_SHARED, "ferroid's atomic", &ferroid, AtMost(1.1)),
        versus(one, CACHED_HANDLE, "ferroid's atomic", &ferroid, Faster(5.0)),
        versus(two, CACHED_HANDLE, "ferroid's atomic", &ferroid, Faster(10.0)),
        versus(one, CACHED_HANDLE, "ferroid's unshared", &[FERROID_UNSHARED], AtMost(1.0)),
        versus(one, PROCESS_WIDE, "an owned handle", &[CACHED_HANDLE], Within(1.0)),
        scaling(HANDLE),
        scaling(CACHED_HANDLE),
    ]
}
