//! IDs to text and back.

use coreflake_benches::text;

use super::Findings;
use crate::table::{Column, Table};
use crate::target::{Goal, Target};

pub fn measure(findings: &mut Findings) {
    let mut table = Table::new(["Conversion", "coreflake", "Peer", "Its time"]);
    for (measure, pair, times) in [
        ("Snowflake to base32, as `&str`", text::to_base32(), 1.5),
        ("Snowflake from base32", text::from_base32(), 1.5),
        ("ObjectId to hex, as `&str`", text::to_hex(), 8.0),
        ("ObjectId from hex", text::from_hex(), 12.0),
    ] {
        let costs = Column::of_costs(&pair, 1);
        let (ours, peer) = (costs.figures[0], costs.figures[1]);
        table.push([measure.into(), ours.to_string(), peer.name.into(), peer.to_string()]);
        findings.targets.push(Target::new(measure, ours, peer, Goal::Faster(times)));
    }
    findings.add("Both sides take the same 1,024 inputs in turn, and unwrap what they parse.");
    findings.add(table);
}
