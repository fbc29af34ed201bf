//! Runs every measurement, and writes the results and their chart to `docs/benchmarks`. Given the
//! names of sections, it runs only those and writes nothing. Either way it prints the project's
//! speed targets, and whether this run met them. `mutex` is no section, but a short comparison for
//! users to run on their own machines.
//!
//! ```text
//! cargo run --release -p coreflake-benches --bin report
//! cargo run --release -p coreflake-benches --bin report -- calls object-ids
//! cargo run --release -p coreflake-benches --bin report -- mutex --rate 100 --threads 1,2
//! ```

mod chart;
mod child;
mod libraries;
mod mutex;
mod page;
mod rounds;
mod sections;
mod table;
mod target;

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use sections::ALL;

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let result = match &arguments[..] {
        _ if cfg!(debug_assertions) => {
            Err("a debug build's figures mean nothing: add --release".into())
        }
        [] => write_report(),
        [name, options @ ..] if name == mutex::NAME => mutex::run(options),
        [flag, check, library] if flag == child::FLAG => {
            println!("{}", sections::in_child(check, library));
            Ok(())
        }
        names => print_sections(names),
    };
    result.map_or_else(
        |cause| {
            eprintln!("error: {cause}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}

fn print_sections(names: &[String]) -> Result<(), String> {
    let known: Vec<&str> = ALL.iter().map(|section| section.name).collect();
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(format!(
            "no section is named {unknown}: pick from {}, or run {} alone",
            known.join(", "),
            mutex::NAME
        ));
    }
    sections::run(ALL.iter().filter(|section| names.iter().any(|name| name == section.name)));
    Ok(())
}

fn write_report() -> Result<(), String> {
    let set_up = page::set_up();
    let findings = sections::run(ALL.iter());
    let targets = || findings.iter().flat_map(|section| &section.targets);
    let missed: Vec<_> = targets().filter(|target| !target.is_met()).collect();
    println!("{} of {} targets are missed.\n", missed.len(), targets().count());
    println!("{}", target::table(missed));

    let panels: Vec<_> = findings.iter().flat_map(|section| &section.chart).collect();
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("docs/benchmarks");
    fs::create_dir_all(&directory)
        .and_then(|()| fs::write(directory.join("results.md"), page::render(&set_up, &findings)))
        .and_then(|()| {
            fs::write(directory.join("chart.svg"), chart::render(&panels, &page::hardware()))
        })
        .map_err(|cause| format!("cannot write to {}: {cause}", directory.display()))?;
    println!("Wrote results.md and chart.svg to {}", directory.display());
    Ok(())
}
