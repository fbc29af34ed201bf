//! Batches, beside the peers' and an empty loop.

use coreflake_benches::batches::{self, EMPTY, OURS, PEERS, SIZE};
use coreflake_benches::ours;

use super::Findings;
use crate::table::{Column, side_by_side};
use crate::target::{Goal, Target};

pub fn measure(findings: &mut Findings) {
    let mut costs = Column::of_costs(&batches::all(), 1);
    ours::assert_nothing_waited();
    costs.figures.iter_mut().for_each(|figure| figure.value /= SIZE as f64);

    findings.add(
        "A batch is taken and each of its IDs is used once. The peers fill a buffer, which is \
         reused; `reserve` needs none, and is shown both ways. The other peers have no batches.",
    );
    findings.add(side_by_side("Time for an ID", [&costs]));
    let versus = |what: &str, other, goal| {
        Target::new(
            format!("Batches of 1,000, an ID, against {what}"),
            costs.get(OURS),
            other,
            goal,
        )
    };
    findings.targets = vec![
        versus("the best peer", costs.least(&PEERS), Goal::Faster(2.0)),
        versus("an empty loop", costs.get(EMPTY), Goal::AtMost(1.2)),
    ];
}
