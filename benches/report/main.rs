//! Runs every measurement.
//!
//! ```text
//! cargo run --release -p coreflake-benches --bin report                  # everything
//! cargo run --release -p coreflake-benches --bin report -- calls text    # prints these sections
//! ```

mod rounds;
mod sections;
mod table;
mod target;

use std::env;
use std::process::ExitCode;

use sections::{ALL, Section};

fn main() -> ExitCode {
    let names: Vec<String> = env::args().skip(1).collect();
    let is_known = |name: &&String| ALL.iter().any(|section| section.name == *name);
    if let Some(unknown) = names.iter().find(|name| !is_known(name)) {
        let known: Vec<&str> = ALL.iter().map(|section| section.name).collect();
        eprintln!("no section is named {unknown}: pick from {}", known.join(", "));
        return ExitCode::from(2);
    }
    let is_picked =
        |section: &&Section| names.is_empty() || names.iter().any(|name| name == section.name);
    sections::run(ALL.iter().filter(is_picked));
    ExitCode::SUCCESS
}
