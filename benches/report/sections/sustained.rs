//! The rate of a node at saturation, and the CPU time that it takes.

use std::time::Duration;

use coreflake_benches::sustained::{self, CAP, Rate};

use super::{Findings, MUTEXES, SHARED};
use crate::rounds::{interleave, median};
use crate::table::{Column, side_by_side};
use crate::target::{Figure, Goal, Target};

pub fn measure(findings: &mut Findings) {
    let cases = sustained::cases();
    let samples = interleave(&cases, 9, |case| case.rate(Duration::from_millis(120)));
    let column = |heading, unit, of: fn(&Rate) -> f64| {
        let medians = samples.iter().map(|rounds| median(rounds.iter().map(of)));
        Column::new(heading, unit, cases.iter().map(|case| case.subject.name).zip(medians))
    };
    let rates = column("Rate", "M/s", |rate| rate.share_of_cap * CAP / 1e6);
    let shares = column("Of one node's cap", "%", |rate| rate.share_of_cap * 100.0);
    let cpu = column("CPU, of one core", "%", |rate| rate.cores * 100.0);
    findings
        .add("Twitter's layout allows a node 4,096 IDs a millisecond, and callers ask for more.");
    findings.add(side_by_side("At saturation", [&rates, &shares, &cpu]));

    let cap = Figure { name: "a node's cap", value: CAP / 1e6, unit: "M/s" };
    for (case, &rate) in cases.iter().zip(&rates.figures) {
        let share = match rate.name {
            name if MUTEXES.contains(&name) => continue,
            SHARED => 0.99,
            _ if case.threads == 2 => 1.9,
            _ => 0.93,
        };
        let measure = format!("Sustained rate: {}", rate.name);
        findings.targets.push(Target::new(measure, rate, cap, Goal::AtLeast(share)));
    }
    findings.targets.push(Target::limit("CPU at saturation, of one core", cpu.get(SHARED), 15.0));
}
