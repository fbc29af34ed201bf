//! Bulk jobs: one thread takes all that a set of Twitter nodes can give.

use std::fs::File;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use coreflake::{Generator, PerCore};
use coreflake_benches::sustained::CAP;

use super::Findings;
use crate::child;
use crate::rounds::median;
use crate::table::{Table, number};
use crate::target::{Figure, Goal, Target};

const ROUNDS: usize = 5;

struct Job<'a> {
    name: &'static str,
    nodes: u32,
    ids: usize,
    /// The share of the nodes' cap to reach.
    target: f64,
    run: &'a dyn Fn(u32, usize),
}

pub fn measure(findings: &mut Findings) {
    let program = build_command();
    let directory = tempfile::tempdir().expect("a directory");
    let to_file = |nodes: u32, ids: usize| {
        let file = tempfile::tempfile_in(directory.path()).expect("a file");
        // Until 2080, each ID has 19 digits.
        print_to(file, &program, &format!("next --node 0 --node-count {nodes}"), ids, 19);
    };
    let job = |name, nodes, ids, target, run| Job { name, nodes, ids, target, run };
    let jobs = [
        job("`append_ids` into a new `Vec`", 32, 50_000_000, 0.85, &into_a_vec as &dyn Fn(_, _)),
        job("A roaming handle, one ID at a time", 8, 10_000_000, 0.85, &through_a_handle),
        job("`PerCore::next_id`, one ID at a time", 4, 5_000_000, 0.85, &through_the_set),
        job("`coreflake next` into a file", 8, 20_000_000, 0.7, &to_file),
    ];

    let mut table = Table::new(["Job", "Nodes", "IDs", "Time", "Rate", "Of the nodes' cap"]);
    for Job { name, nodes, ids, target, run } in jobs {
        let seconds = seconds_of(|| run(nodes, ids));
        let rate = Figure { name, value: ids as f64 / seconds / 1e6, unit: "M/s" };
        let cap = Figure { name: "the nodes' cap", value: CAP * f64::from(nodes) / 1e6, ..rate };
        table.push([
            name.into(),
            nodes.to_string(),
            format!("{} million", ids / 1_000_000),
            format!("{} s", number(seconds)),
            rate.to_string(),
            format!("{} %", number(rate.value / cap.value * 100.0)),
        ]);
        findings.targets.push(Target::new(name, rate, cap, Goal::AtLeast(target)));
    }
    findings.add(
        "One thread takes IDs from a set of nodes on Twitter's layout, where each node's cap is \
         4,096,000 IDs a second. The time covers the whole job, from building the set or starting \
         the command.",
    );
    findings.add(table);

    let mut table = Table::new(["10 million into a file", "Time", "Rate"]);
    for (subcommand, width) in [("uuid", 36), ("oid", 24)] {
        let file = || tempfile::tempfile_in(directory.path()).expect("a file");
        let seconds = seconds_of(|| print_to(file(), &program, subcommand, 10_000_000, width));
        let (time, rate) = (number(seconds), number(10.0 / seconds));
        table.push([
            format!("`coreflake {subcommand}`"),
            format!("{time} s"),
            format!("{rate} M/s"),
        ]);
    }
    findings.add("UUIDs and ObjectIds have no such cap.");
    findings.add(table);
}

fn seconds_of(job: impl Fn()) -> f64 {
    median((0..ROUNDS).map(|_| {
        let started = Instant::now();
        job();
        started.elapsed().as_secs_f64()
    }))
}

fn set_of(nodes: u32) -> PerCore {
    Generator::builder().node(0).build_per_core(nodes).expect("a set")
}

fn into_a_vec(nodes: u32, count: usize) {
    let mut ids: Vec<i64> = Vec::new();
    set_of(nodes).append_ids(&mut ids, count).expect("IDs");
    assert_eq!(black_box(ids).len(), count);
}

fn through_a_handle(nodes: u32, count: usize) {
    let mut local = set_of(nodes).roaming_handle();
    (0..count).for_each(|_| _ = black_box(local.next_id().expect("an ID")));
}

fn through_the_set(nodes: u32, count: usize) {
    let set = set_of(nodes);
    (0..count).for_each(|_| _ = black_box(set.next_id().expect("an ID")));
}

/// Runs the command, and checks that it wrote `count` lines of `width` characters.
fn print_to(file: File, program: &Path, arguments: &str, count: usize, width: usize) {
    let mut command = Command::new(program);
    command.args(format!("{arguments} -n {count}").split(' '));
    child::output(command.stdout(file.try_clone().expect("a file")));
    assert_eq!(file.metadata().expect("a length").len(), (count * (width + 1)) as u64);
}

/// Builds the `coreflake` command beside this program, and returns its path.
pub(super) fn build_command() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args("build --release -p coreflake --features cli --bin coreflake".split(' '));
    child::output(cargo.current_dir(env!("CARGO_MANIFEST_DIR")));
    let own = std::env::current_exe().expect("this program's path");
    own.ancestors().nth(2).expect("the target directory").join("release/coreflake")
}
