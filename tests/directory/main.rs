//! The directory store, the conformance suite that it passes, and nodes without any store.

#![cfg(feature = "std")]

mod conformance;
mod formats;
mod given;
#[cfg(unix)]
mod holders;
mod locks;
#[cfg(unix)]
mod processes;
mod scratch;
