//! `coreflake check`, beside the tools that people use for the same question.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::Command;

use super::bulk::build_command;
use super::{Findings, is_installed};
use crate::child;
use crate::table::{Table, number};
use crate::target::{Figure, Goal, Target};

const ROWS: u64 = 4_000_000;
const FEW: u64 = 1000;
const MANY: u64 = ROWS * 3 / 10;

/// One kind of input.
#[derive(Clone, Copy)]
struct Shape {
    name: &'static str,
    syntax: Syntax,
    source: Source,
    files: u64,
    /// How many IDs occur twice.
    duplicates: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    JsonLines,
    CompoundIds,
    IndentedArray,
    Csv,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Files,
    Gzip,
    Pipe,
}

const PLAIN: Shape = Shape {
    name: "JSON lines",
    syntax: Syntax::JsonLines,
    source: Source::Files,
    files: 1,
    duplicates: FEW,
};
const SHAPES: [Shape; 9] = [
    PLAIN,
    Shape { name: "JSON lines in 20,000 files", files: 20_000, ..PLAIN },
    Shape { name: "JSON lines in gzip", source: Source::Gzip, ..PLAIN },
    Shape { name: "JSON lines on standard input", source: Source::Pipe, ..PLAIN },
    Shape { name: "JSON lines, 30% repeats", duplicates: MANY, ..PLAIN },
    Shape { name: "A compound `_id`", syntax: Syntax::CompoundIds, ..PLAIN },
    Shape { name: "An indented array", syntax: Syntax::IndentedArray, ..PLAIN },
    Shape { name: "CSV", syntax: Syntax::Csv, ..PLAIN },
    Shape { name: "CSV, 30% repeats", syntax: Syntax::Csv, duplicates: MANY, ..PLAIN },
];

const CHECK: &str = "`coreflake check`";
const DUCKDB: &str = "DuckDB";

pub fn measure(findings: &mut Findings) {
    if !is_installed("time") {
        return findings.add("Not run: GNU time is not installed.");
    }
    let program = build_command();
    let mut table = Table::new(["Input", "Tool", "Time", "Processor time", "Peak memory"]);
    for shape in SHAPES {
        let directory = tempfile::tempdir().expect("a directory");
        shape.write(&directory.path().join("in")).expect("room on the disk");
        let mut ours = None;
        for (name, script) in shape.tools() {
            if name == DUCKDB && !is_installed("duckdb") {
                table.push([shape.name, name, "not installed", "", ""]);
                continue;
            }
            let usage = run(&script, &program, directory.path(), shape.duplicates);
            let time = Figure { name, value: usage.seconds, unit: "s" };
            let work = Figure { value: usage.processor_seconds, ..time };
            let peak = format!("{} MiB", number((usage.peak_kib / 1024.0).round()));
            table.push([shape.name, name, &time.to_string(), &work.to_string(), &peak]);
            let ours = *ours.get_or_insert(work);
            if name == DUCKDB {
                let measure = format!("`check`, processor time: {}", shape.name);
                findings.targets.push(Target::new(measure, ours, work, Goal::AtMost(1.0)));
            }
        }
    }
    findings.add(
        "Each tool runs once on 4 million rows of five fields in the page cache, and must print each \
         ID that occurs twice. There are 1,000 of those, unless 30% of the rows are repeats. Only \
         `check` also gives their places and compares their rows, for which it reads them again. \
         DuckDB is told the IDs' type. `sort` gets the digits cut out of each line, with no JSON parser.",
    );
    findings.add(table);
}

impl Shape {
    /// Each tool's name, and a script that prints a line for each duplicate in the directory `in`.
    fn tools(self) -> Vec<(&'static str, String)> {
        let (pipe, ours, theirs) = match self.source {
            Source::Pipe => ("cat in/* | ", "-", "/dev/stdin"),
            Source::Files | Source::Gzip => ("", "in", "in/*"),
        };
        let object_id = r#"columns = {_id: 'STRUCT(\"\$oid\" VARCHAR)'}"#;
        let rows = match self.syntax {
            Syntax::JsonLines => format!("read_ndjson('{theirs}', {object_id})"),
            Syntax::CompoundIds => {
                format!(
                    "read_ndjson('{theirs}', columns = {{_id: 'STRUCT(tenant VARCHAR, n BIGINT)'}})"
                )
            }
            Syntax::IndentedArray => {
                format!("read_json('{theirs}', format = 'array', {object_id})")
            }
            Syntax::Csv => format!("read_csv('{theirs}', types = {{_id: 'BIGINT'}})"),
        };
        let check =
            |options| format!(r#"{pipe}"$0" check --column _id {options} {ours} || [ $? = 1 ]"#);
        let query = format!("SELECT _id FROM {rows} GROUP BY _id HAVING count(*) > 1");
        let mut tools = vec![
            (CHECK, check("")),
            (DUCKDB, format!(r#"{pipe}duckdb -csv -noheader -c "{query}""#)),
        ];
        if self.name == PLAIN.name {
            let sort = r#"cat in/* | cut -d'"' -f6 | LC_ALL=C sort | LC_ALL=C uniq -d"#;
            tools.push(("`coreflake check --memory 64MiB`", check("--memory 64MiB")));
            tools.push(("`sort`", sort.into()));
        }
        tools
    }

    fn write(self, directory: &Path) -> io::Result<()> {
        fs::create_dir(directory)?;
        let (head, separator, tail) = match self.syntax {
            Syntax::JsonLines | Syntax::CompoundIds => ("", "\n", "\n"),
            Syntax::IndentedArray => ("[\n", ",\n", "\n]\n"),
            Syntax::Csv => ("_id,name,email,age,tags\n", "\n", "\n"),
        };
        let per_file = ROWS / self.files;
        for index in 0..self.files {
            let mut out = BufWriter::new(File::create(directory.join(index.to_string()))?);
            let mut before = head;
            for row in index * per_file..(index + 1) * per_file {
                write!(out, "{before}{}", self.syntax.row(self.serial_of(row)))?;
                before = separator;
            }
            write!(out, "{tail}")?;
            out.flush()?;
        }
        if self.source == Source::Gzip {
            child::output(Command::new("gzip").args(["-3", "-r"]).arg(directory));
        }
        // Otherwise the first tool would share the machine with the writing.
        child::output(&mut Command::new("sync"));
        Ok(())
    }

    /// Which entity is in `row`. The repeats are spread over the whole input, which is the most to
    /// read again.
    fn serial_of(self, row: u64) -> u64 {
        let step = ROWS / self.duplicates;
        let is_repeat = row % step == 1 && row / step < self.duplicates;
        // A repeat takes the first row of a step that is half the input away.
        if is_repeat { (row / step + self.duplicates / 2) % self.duplicates * step } else { row }
    }
}

impl Syntax {
    fn row(self, serial: u64) -> String {
        // An odd factor shuffles the numbers, and keeps them distinct.
        let bits = serial.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let object_id = format!("{:08x}{bits:016x}", 0x6592_0080 + (bits >> 40));
        let name = ["Jo Doe", "Alexandra Smith", "Bo"][(serial % 3) as usize];
        let email = format!("user{serial}@example.com");
        let age = 18 + serial % 60;
        let rest = || format!(r#""name":"{name}","email":"{email}","age":{age},"tags":["a","b"]"#);
        match self {
            Self::JsonLines => format!(r#"{{"_id":{{"$oid":"{object_id}"}},{}}}"#, rest()),
            Self::CompoundIds => {
                format!(r#"{{"_id":{{"tenant":"t{}","n":{serial}}},{}}}"#, serial % 20, rest())
            }
            Self::IndentedArray => format!(
                r#"  {{
    "_id": {{
      "$oid": "{object_id}"
    }},
    "name": "{name}",
    "email": "{email}",
    "age": {age},
    "tags": [
      "a",
      "b"
    ]
  }}"#
            ),
            Self::Csv => format!("{},{name},{email},{age},a b", bits & (u64::MAX >> 3)),
        }
    }
}

struct Usage {
    seconds: f64,
    processor_seconds: f64,
    /// Of the largest process.
    peak_kib: f64,
}

fn run(script: &str, program: &Path, directory: &Path, duplicates: u64) -> Usage {
    let mut command = Command::new("time");
    command.args(["-o", "usage", "-f", "%e %U %S %M", "sh", "-c", script]).arg(program);
    let found = child::output(command.current_dir(directory));
    assert_eq!(found.lines().count() as u64, duplicates, "{script}");
    let usage = fs::read_to_string(directory.join("usage")).expect("what time wrote");
    let figures = Vec::from_iter(usage.split_whitespace().map(|it| it.parse().expect("a figure")));
    let [seconds, user, system, peak_kib]: [f64; 4] = figures.try_into().expect("four figures");
    Usage { seconds, processor_seconds: user + system, peak_kib }
}
