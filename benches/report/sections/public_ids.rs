//! Public IDs, beside the one AES block that each of them costs.

use coreflake_benches::text;

use super::Findings;
use crate::table::{Column, Table};
use crate::target::{Goal, Target};

pub fn measure(findings: &mut Findings) {
    let figures = Column::of_costs(&text::public_ids(), 1).figures;
    let mut table = Table::new(["Work", "Time"]);
    figures.iter().for_each(|figure| table.push([figure.name, &figure.to_string()]));
    findings.add(table);
    for figure in &figures[..2] {
        let measure = format!("Public ID: {}", figure.name);
        findings.targets.push(Target::new(measure, *figure, figures[2], Goal::AtMost(3.0)));
    }
}
