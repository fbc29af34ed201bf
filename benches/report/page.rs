//! The page of results. It is for users, so the project's own targets are only printed.

use std::fs;
use std::process::Command;

use crate::child;
use crate::rounds::cores;
use crate::sections::Findings;

const PEERS: [&str; 10] = [
    "ferroid",
    "snowid",
    "snowflake_me",
    "snowflaked",
    "bson",
    "uuid",
    "uuid7",
    "fast-uuid-v7",
    "ulid",
    "parking_lot",
];

/// The hardware and the versions, as a Markdown list.
pub fn set_up() -> String {
    let run = |program: &str, arguments: &str| {
        let mut command = Command::new(program);
        child::output(command.args(arguments.split(' ')).current_dir(env!("CARGO_MANIFEST_DIR")))
    };
    let tree = run(env!("CARGO"), "tree --offline --depth 1 --prefix none --edges normal");
    let is_peer = |line: &&str| line.split(' ').next().is_some_and(|name| PEERS.contains(&name));
    format!(
        "- Hardware: {}\n- System: {}\n- Compiler: {}, release profile, no LTO\n- Peers: {}\n",
        hardware(),
        run("uname", "-sm"),
        run("rustc", "--version"),
        tree.lines().filter(is_peer).collect::<Vec<_>>().join(", "),
    )
}

pub fn hardware() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model);
    let kind = if info.contains(" hypervisor") { "virtual" } else { "logical" };
    format!("{model}, {} {kind} cores", cores())
}

pub fn render(set_up: &str, sections: &[Findings]) -> String {
    let details: String = sections.iter().map(|section| section.details.as_str()).collect();
    format!(
        "# Benchmark results\n\n\
         `cargo run --release -p coreflake-benches --bin report{features}` wrote this page from one run. \
         [Benchmarks](../benchmarks.md) explains the method.\n\n\
         {set_up}\n\
         A run on {cores} cores shows little about a machine with many more. Where threads \
         outnumber cores, the figures show how a generator bears preemption, not how it scales.\n\n\
         ![The time for an ID, by library](chart.svg)\n\n\
         {details}\n",
        features = if cfg!(feature = "nextval") { " --features nextval" } else { "" },
        cores = cores(),
        details = details.trim_end(),
    )
}
