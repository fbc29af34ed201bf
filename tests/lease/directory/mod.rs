//! Tests of the directory store, of the conformance suite for stores, and of fixed nodes.
//!
//! A node's *mark* is a time in its record. Its holder issues no ID later than the mark, and the
//! next holder issues only later ones.

mod conformance;
mod fixed_nodes;
mod formats;
#[cfg(unix)]
mod freezes;
#[cfg(target_os = "linux")]
mod hosts;
mod locks;
#[cfg(unix)]
mod losses;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
mod sharing;
