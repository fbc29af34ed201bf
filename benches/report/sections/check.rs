//! `coreflake check`, beside the tools that people use for the same question.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use super::bulk::build_command;
use super::{Findings, is_installed};
use crate::child;
use crate::table::{Table, number};
use crate::target::{Figure, Goal, Target};

const ROWS: u64 = 10_000_000;
const DUPLICATES: u64 = 1000;
const INPUTS: [(&str, u64); 2] = [("one file", 1), ("20,000 files", 20_000)];

/// Each tool's name, the program that it needs, and a script that prints a line for each duplicate
/// in the directory `in`.
const TOOLS: [(&str, &str, &str); 4] = [
    ("`coreflake check`", "sh", r#""$0" check in || [ $? = 1 ]"#),
    ("`coreflake check --memory 64MiB`", "sh", r#""$0" check --memory 64MiB in || [ $? = 1 ]"#),
    (
        "DuckDB",
        "duckdb",
        r#"duckdb -csv -noheader -c "SELECT _id FROM read_ndjson('in/*', columns = {_id: 'STRUCT(\"\$oid\" VARCHAR)'}) GROUP BY _id HAVING count(*) > 1""#,
    ),
    ("`sort`", "sort", r#"cat in/* | cut -d'"' -f6 | LC_ALL=C sort | LC_ALL=C uniq -d"#),
];

pub fn measure(findings: &mut Findings) {
    if !is_installed("time") {
        return findings.add("Not run: GNU time is not installed.");
    }
    let program = build_command();
    let mut table = Table::new(["Tool", "Input", "Time", "Peak memory"]);
    for (input, files) in INPUTS {
        let directory = tempfile::tempdir().expect("a directory");
        write_input(&directory.path().join("in"), files);
        let mut times = Vec::new();
        for (name, needs, script) in TOOLS {
            if !is_installed(needs) {
                table.push([name, input, "not installed", ""]);
                continue;
            }
            let (seconds, peak_kib) = run(script, &program, directory.path());
            let time = Figure { name, value: seconds, unit: "s" };
            let peak = format!("{} MiB", number((peak_kib / 1024.0).round()));
            table.push([name, input, &time.to_string(), &peak]);
            times.push(time);
        }
        for &other in &times[2..] {
            let measure = format!("`check`: {input}");
            findings.targets.push(Target::new(measure, times[0], other, Goal::AtMost(1.0)));
        }
    }
    findings.add(
        "Each tool runs once on 10 million JSON lines in the page cache, and must find the 1,000 \
         ObjectIds that stand twice. Only `check` also gives their places, and compares their \
         documents. `sort` gets the digits cut out of each line, with no JSON parser.",
    );
    findings.add(table);
}

fn write_input(directory: &Path, files: u64) {
    fs::create_dir(directory).expect("a directory");
    let per_file = ROWS / files;
    for index in 0..files {
        let file = File::create(directory.join(format!("{index}.json"))).expect("a file");
        let mut out = BufWriter::new(file);
        for row in index * per_file..(index + 1) * per_file {
            // The repeats are spread over the whole input, which is the most to read again.
            let source = if row % (ROWS / DUPLICATES) == 0 { ROWS - 1 - row } else { row };
            // An odd factor shuffles the numbers, and keeps them distinct.
            let rest = source.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let id = format!("{:08x}{rest:016x}", 0x6592_0080 + (rest >> 40));
            writeln!(out, r#"{{"_id":{{"$oid":"{id}"}},"name":"Jo"}}"#).expect("room on the disk");
        }
        out.flush().expect("room on the disk");
    }
    // Otherwise the first tool would share the machine with the writing.
    child::output(&mut Command::new("sync"));
}

/// Returns the seconds, and the peak of the largest process in KiB.
fn run(script: &str, program: &Path, directory: &Path) -> (f64, f64) {
    let mut command = Command::new("time");
    command.args(["-o", "usage", "-f", "%e %M", "sh", "-c", script]).arg(program);
    let found = child::output(command.current_dir(directory));
    assert_eq!(found.lines().count() as u64, DUPLICATES, "{script}");
    let usage = fs::read_to_string(directory.join("usage")).expect("what time wrote");
    let (seconds, peak) = usage.trim().split_once(' ').expect("two figures");
    (seconds.parse().expect("a time"), peak.parse().expect("a size"))
}
