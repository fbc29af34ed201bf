//! The instructions for an ID, as callgrind counts them. They do not vary with the machine's load.

use std::hint::black_box;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use coreflake::object_id;
use coreflake_benches::ours::wide;

use super::{CACHED_HANDLE, CACHED_SHARED, Findings, is_installed};
use crate::child;
use crate::table::{Column, side_by_side};
use crate::target::Target;

pub const CHECK: &str = "instructions";

const OBJECT_ID_HANDLE: &str = "ObjectId handle, cached clock";
const LIMITS: [(&str, f64); 3] =
    [(CACHED_SHARED, 32.0), (CACHED_HANDLE, 14.0), (OBJECT_ID_HANDLE, 24.0)];
/// Few enough to end before the cached clock's thread takes its next rest.
const CALLS: u32 = 100_000;

pub fn measure(findings: &mut Findings) {
    if !is_installed("valgrind") {
        return findings.add("Not run: Valgrind is not installed.");
    }
    let column = Column::new("Instructions", "", LIMITS.map(|(name, _)| (name, count(name))));
    findings.add(
        "Callgrind's count for `black_box(x.next_id().unwrap())` in a loop, the loop included.",
    );
    findings.add(side_by_side("For an ID", [&column]));
    findings.targets.extend(LIMITS.map(|(name, limit)| {
        Target::limit(format!("Instructions: {name}"), column.get(name), limit)
    }));
}

fn count(name: &str) -> f64 {
    let file = tempfile::NamedTempFile::new().expect("a file");
    let check = child::command(CHECK, name);
    let mut command = Command::new("valgrind");
    command.args(["--tool=callgrind", "--fair-sched=yes", "--toggle-collect=*counted_loop*"]);
    command.arg(format!("--callgrind-out-file={}", file.path().display()));
    child::output(command.arg(check.get_program()).args(check.get_args()));

    let profile = fs::read_to_string(file.path()).expect("a profile");
    let total = profile.lines().find_map(|line| line.strip_prefix("totals: ")?.parse::<f64>().ok());
    total.filter(|&total| total > 0.0).expect("a count of instructions") / f64::from(CALLS)
}

pub fn in_child(name: &str) -> String {
    let ids = wide().cached_clock().build().expect("a generator");
    let objects = object_id::Generator::builder().cached_clock().build().expect("a generator");
    match name {
        CACHED_SHARED => warm_and_count(ids, |ids| ids.next_id().unwrap()),
        CACHED_HANDLE => warm_and_count(ids.handle(), |local| local.next_id().unwrap()),
        _ => warm_and_count(objects.handle(), |local| local.next_id().unwrap()),
    }
    String::new()
}

fn warm_and_count<Source, Id>(mut source: Source, next: impl Fn(&mut Source) -> Id) {
    // Only frequent calls wake the cached clock's thread, which then needs a turn on a core.
    let clock = wide().cached_clock().build().expect("a generator");
    for _ in 0..3 {
        (0..1000).for_each(|_| _ = black_box(clock.next_id()));
        thread::sleep(Duration::from_millis(2));
    }
    counted_loop(&mut source, next);
}

#[inline(never)]
fn counted_loop<Source, Id>(source: &mut Source, next: impl Fn(&mut Source) -> Id) {
    for _ in 0..black_box(CALLS) {
        black_box(next(source));
    }
}
