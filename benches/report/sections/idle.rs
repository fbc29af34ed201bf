//! How often a process wakes once it has stopped asking for IDs.

use std::hint::black_box;
use std::thread;
use std::time::Duration;

use super::Findings;
use crate::child;
use crate::libraries::{self, Library};
use crate::table::{Column, side_by_side};
use crate::target::Target;

pub const CHECK: &str = "idle";

pub fn measure(findings: &mut Findings) {
    let names = libraries::ALL.map(|library| library.name);
    let counts = child::outputs(names.iter().map(|name| child::command(CHECK, name)));
    let counts = counts.iter().map(|count| count.parse().expect("a count"));
    let column = Column::new("Wake-ups in a second", "", names.into_iter().zip(counts));
    findings.add(
        "Each library has a process of its own, which makes 100,000 IDs, rests for a second, and \
         counts its threads' voluntary context switches in the next.",
    );
    findings.add(side_by_side("Idle", [&column]));
    for &figure in column.figures.iter().filter(|figure| figure.name.starts_with("coreflake")) {
        let measure = format!("Wake-ups in an idle second: {}", figure.name);
        findings.targets.push(Target::limit(measure, figure, 0.0));
    }
}

pub fn in_child(library: &Library) -> String {
    let mut next = (library.build)();
    for _ in 0..100_000 {
        black_box(next().expect("an ID"));
    }
    thread::sleep(Duration::from_secs(1));
    let before = child::usage().ru_nvcsw;
    thread::sleep(Duration::from_secs(1));
    // One switch is this thread's own sleep.
    (child::usage().ru_nvcsw - before - 1).max(0).to_string()
}
