//! What the crate needs from the machine, and the home of all its `unsafe`.

pub(crate) mod counter;
mod fork;
pub(crate) mod hex;
#[cfg(feature = "std")]
mod library;
#[cfg(not(all(feature = "std", target_os = "linux", not(miri))))]
mod no_host_file;
mod once;
#[cfg(feature = "std")]
mod per_process;
mod random;
#[cfg(feature = "std")]
mod signal;
mod spin;
mod unchecked;

// Miri has no `fork`, and no memory that is shared with another process.
#[cfg_attr(all(feature = "std", unix, not(miri)), path = "unix/mod.rs")]
#[cfg_attr(not(all(feature = "std", unix, not(miri))), path = "forkless.rs")]
mod platform;

pub(crate) use fork::{Generation, NodeUse, NodeWords, ProcessWords};
#[cfg(not(all(feature = "std", target_os = "linux", not(miri))))]
pub(crate) use no_host_file::HostFile;
#[cfg(feature = "std")]
pub(crate) use once::AtomicRef;
pub(crate) use once::{OnceBox, OnceMap};
#[cfg(feature = "std")]
pub(crate) use per_process::PerProcess;
#[cfg(all(feature = "std", target_os = "linux", not(miri)))]
pub(crate) use platform::host_file::HostFile;
pub(crate) use platform::{
    HAS_CLOCK, Shared, coarse_monotonic, coarse_second, monotonic, process_words, sleep, wall,
};
#[cfg(feature = "std")]
pub(crate) use platform::{ParentOnlyFile, host_name, spawn};
#[cfg(feature = "uuid")]
pub(crate) use random::entropy;
pub(crate) use random::random;
#[cfg(any(feature = "public-id", feature = "uuid"))]
pub(crate) use random::random_bytes;
#[cfg(feature = "std")]
pub(crate) use signal::Unnested;
pub(crate) use spin::spin_for;
pub(crate) use unchecked::{Ascii, Exclusive, StaticRef};
