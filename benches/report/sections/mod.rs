//! The report's sections, one to a file.

mod batches;
mod bulk;
mod calls;
mod check;
mod faults;
mod floors;
mod idle;
mod instructions;
mod lag;
mod latency;
mod leases;
mod memory;
mod object_ids;
mod payoff;
mod public_ids;
mod quiet;
mod rates;
#[cfg(feature = "nextval")]
mod sequence;
mod sustained;
mod text;
mod uuids;

use std::fmt::Display;
use std::process::Command;
use std::time::Instant;

use crate::chart::Panel;
use crate::libraries;
use crate::target::{self, Target};

const MUTEXES: [&str; 2] = ["std Mutex", "parking_lot Mutex"];
const SHARED: &str = "shared";
const CACHED_SHARED: &str = "shared, cached clock";
const HANDLE: &str = "handle";
const CACHED_HANDLE: &str = "handle, cached clock";

pub struct Section {
    pub name: &'static str,
    title: &'static str,
    measure: fn(&mut Findings),
    starts_ferroid: bool,
}

impl Section {
    const fn new(name: &'static str, title: &'static str, measure: fn(&mut Findings)) -> Self {
        Self { name, title, measure, starts_ferroid: false }
    }

    const fn with_ferroid(self) -> Self {
        Self { starts_ferroid: true, ..self }
    }
}

pub const ALL: &[Section] = &[
    Section::new("rates", "At the rates of a service", rates::measure).with_ferroid(),
    Section::new("floors", "Against the floors and the fastest peers", floors::measure),
    Section::new("calls", "Snowflakes in a tight loop", calls::measure).with_ferroid(),
    Section::new("instructions", "Instructions", instructions::measure),
    Section::new("batches", "Batches of 1,000", batches::measure),
    Section::new("payoff", "When a handle or a batch pays off", payoff::measure),
    Section::new("sustained", "Sustained rates", sustained::measure),
    Section::new("bulk", "Bulk jobs", bulk::measure),
    Section::new("latency", "Latency in a tight loop", latency::measure).with_ferroid(),
    Section::new("quiet", "A quiet service", quiet::measure),
    Section::new("idle", "An idle process", idle::measure),
    Section::new("lag", "Lag behind the wall clock", lag::measure).with_ferroid(),
    Section::new("memory", "Memory", memory::measure),
    Section::new("uuids", "UUIDs in a tight loop", uuids::measure).with_ferroid(),
    Section::new("object-ids", "ObjectIds in a tight loop", object_ids::measure),
    Section::new("text", "Text", text::measure),
    Section::new("public-ids", "Public IDs", public_ids::measure),
    Section::new("leases", "Leases", leases::measure),
    #[cfg(feature = "nextval")]
    Section::new("nextval", "A database sequence", sequence::measure),
    Section::new("check", "Checking a merge", check::measure),
    Section::new("faults", "Behaviour under faults", faults::measure),
];

#[derive(Default)]
pub struct Findings {
    pub targets: Vec<Target>,
    /// The section's text and tables, in Markdown.
    pub details: String,
    /// The panels that it adds to the chart.
    pub chart: Vec<Panel>,
}

impl Findings {
    fn add(&mut self, paragraph: impl Display) {
        self.details += paragraph.to_string().trim_end();
        self.details += "\n\n";
    }
}

/// Measures and prints each section, and returns their findings in the order given.
pub fn run<'a>(sections: impl Iterator<Item = &'a Section>) -> Vec<Findings> {
    let mut queue: Vec<_> = sections.map(|section| (section, Findings::default())).collect();
    // Ferroid's thread never stops, so whatever can do without it goes first.
    for with_ferroid in [false, true] {
        for (section, findings) in &mut queue {
            if section.starts_ferroid == with_ferroid {
                let started = Instant::now();
                findings.add(format_args!("## {}", section.title));
                (section.measure)(findings);
                print!("{}", findings.details);
                if !findings.targets.is_empty() {
                    println!("{}", target::table(&findings.targets));
                }
                eprintln!("({} took {:.1?})\n", section.name, started.elapsed());
            }
        }
    }
    queue.into_iter().map(|(_, findings)| findings).collect()
}

/// Runs the part of a section that needs a process of its own.
pub fn in_child(check: &str, subject: &str) -> String {
    let library = || libraries::named(subject);
    match check {
        idle::CHECK => idle::in_child(library()),
        instructions::CHECK => instructions::in_child(subject),
        faults::FORK => faults::fork(library()),
        faults::REBUILD => faults::rebuild(library()),
        faults::STEP => faults::step(library()),
        _ => panic!("no check is named {check}"),
    }
}

fn is_installed(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok()
}
