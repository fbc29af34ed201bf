//! What a service does with an ID once it has one: writing, parsing and sorting it.

use coreflake_benches::subject::Subject;
use coreflake_benches::text;

use super::Findings;
use crate::table::{Column, Table, side_by_side};
use crate::target::{Figure, Goal, Target};

pub fn measure(findings: &mut Findings) {
    let costs = |subjects: &[Subject]| Column::of_costs(subjects, 1).figures;
    let for_an_id = |sort: Figure| Figure { value: sort.value / text::SORTED as f64, ..sort };
    let to_string = costs(&text::typed_to_string());
    let display_alone = to_string[2];

    let mut table = Table::new(["Work", "coreflake", "Against", "Its time"]);
    for (measure, figures, times) in [
        ("Snowflake to decimal, as `&str`", costs(&text::to_decimal()), 0.9),
        ("Snowflake to base32, as `&str`", costs(&text::to_base32()), 1.5),
        ("Snowflake from base32", costs(&text::from_base32()), 1.5),
        ("Typed Snowflake to JSON", costs(&text::typed_to_json()), 0.65),
        ("Typed Snowflake, `to_string`", to_string, 0.6),
        ("TypeID, `to_string`", costs(&text::type_id_to_string()), 0.9),
        ("ObjectId to hex, as `&str`", costs(&text::to_hex()), 8.0),
        ("ObjectId from hex", costs(&text::from_hex()), 12.0),
        ("Sorting ObjectIds", costs(&text::sort()).into_iter().map(for_an_id).collect(), 0.8),
    ] {
        let ours = figures[0];
        let other = figures[1];
        table.push([measure.into(), ours.to_string(), other.name.into(), other.to_string()]);
        findings.targets.push(Target::new(measure, ours, other, Goal::Faster(times)));
    }
    findings.add(
        "Both sides take the same 1,024 inputs in turn, and unwrap what they parse. The sort is of 100,000 IDs, and its time is for one of them.",
    );
    findings.add(table);
    findings.add(format!(
        "A `to_string` that goes through `Display` takes {display_alone} even when its text is ready."
    ));

    let whole_way = Column::of_costs(&text::whole_way(), 1);
    findings.add("The whole way: the shared call makes an ID on the default clock, and its text is appended to a buffer.");
    findings.add(side_by_side("Made and written by", [&whole_way]));
}
