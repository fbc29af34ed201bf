//! Tests of the directory store, of the conformance suite for stores, and of fixed nodes.
//!
//! A node's *mark* is a time in its record. Its holder issues no ID later than the mark, and the
//! next holder issues only later ones.

#![cfg(feature = "std")]

mod conformance;
mod fixed_nodes;
#[cfg(unix)]
#[path = "../support/fleet/mod.rs"]
mod fleet;
mod formats;
#[cfg(unix)]
mod freezes;
mod locks;
#[cfg(unix)]
mod losses;
#[cfg(unix)]
mod processes;
mod scratch;
#[cfg(unix)]
mod sharing;

/// How the holder processes of `fleet` open their store.
#[cfg(unix)]
fn open_store(path: &str) -> Result<coreflake::lease::DirectoryStore, coreflake::Error> {
    coreflake::lease::DirectoryStore::new(path)
}
