//! The `coreflake` command, run as a process.

mod check;
mod generate;
mod leases;
#[path = "../support/scratch.rs"]
mod scratch;
#[path = "../support/mod.rs"]
mod support;
mod tools;
