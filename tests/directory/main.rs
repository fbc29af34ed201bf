//! The directory store, the conformance suite that it passes, and nodes without any store.

#![cfg(feature = "std")]

mod conformance;
#[cfg(unix)]
#[path = "../support/fleet/mod.rs"]
mod fleet;
mod formats;
mod given;
mod locks;
#[cfg(unix)]
mod processes;
mod scratch;

/// How the holder processes of `fleet` open their store.
#[cfg(unix)]
fn open_store(path: &str) -> Result<coreflake::lease::DirectoryStore, coreflake::Error> {
    coreflake::lease::DirectoryStore::new(path)
}
