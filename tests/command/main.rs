//! The `coreflake` command, run as a process.

mod check;
mod generate;
mod leases;
#[path = "../support/scratch.rs"]
mod scratch;
mod secrets;
#[path = "../support/mod.rs"]
mod support;
mod tools;
