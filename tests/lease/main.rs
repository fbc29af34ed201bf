//! Leases: on the memory store in this folder, on files in `directory`, and in `simulation`.

#![cfg(feature = "std")]

mod choice;
mod claims;
mod compare_and_set;
#[cfg(target_os = "linux")]
mod copies;
mod directory;
#[cfg(feature = "tracing")]
mod events;
#[cfg(unix)]
#[path = "../support/fleet/mod.rs"]
mod fleet;
#[cfg(unix)]
mod forks;
mod late_writes;
mod losses;
#[cfg(feature = "metrics")]
mod metrics;
mod moves;
mod releases;
mod renewal;
#[path = "../support/scratch.rs"]
mod scratch;
mod sets;
mod simulation;
mod stores;
#[path = "../support/mod.rs"]
mod support;
mod waiting;
mod wrapped;
#[path = "../support/stores.rs"]
mod wrappers;

use std::time::Duration;

use coreflake::lease::{Lease, MemoryStore, Store};
use coreflake::{Builder, Generator, ManualClock};
use support::at;
use wrappers::InOrder;

const SECOND: Duration = Duration::from_secs(1);

/// How the holder processes of `fleet` open their store.
#[cfg(unix)]
fn open_store(path: &str) -> Result<impl Store + Clone + use<>, coreflake::Error> {
    coreflake::lease::DirectoryStore::new(path).map(InOrder)
}

/// A lease on the lowest free node.
fn lease(store: &MemoryStore) -> Lease {
    Lease::new(InOrder(store.clone()))
}

/// The same without a renewal thread, which the test renews by calling `renew`.
fn manual_lease(store: &MemoryStore) -> Lease {
    lease(store).renew_manually()
}

/// Simulates a separate process: a builder with its own manual clock, set to `time`.
fn process(time: u64, lease: Lease) -> (ManualClock, Builder) {
    let clock = ManualClock::new(at(time));
    (clock.clone(), Generator::builder().clock(clock).lease(lease))
}

/// Each node's mark, and whether it is held.
fn marks(store: &MemoryStore) -> Vec<(u64, bool)> {
    let records = store.list(&"default".parse().unwrap()).unwrap();
    records.iter().map(|record| (record.mark.unix_ms(), record.live)).collect()
}

/// Simulates a crash, by dropping the generator while its release cannot reach the store.
fn crash(store: &MemoryStore, ids: Generator) {
    store.set_fault(Some(coreflake::lease::Fault::Unreachable));
    drop(ids);
    store.set_fault(None);
}
