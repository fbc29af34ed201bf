//! The only place that names the standard atomics, and the threads and locks that loom checks.
//!
//! `loom-tests` compiles the other modules against a twin of this file that names loom's.

pub(crate) use core::hint::spin_loop;
pub(crate) use core::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64, Ordering};
#[cfg(feature = "std")]
pub(crate) use std::{
    sync::{Condvar, Mutex, MutexGuard},
    thread, thread_local,
};

/// An atomic that is only reported, or only picks an error. No ID depends on one, so loom does not
/// interleave them.
pub(crate) type Statistic = AtomicU64;

/// Declares a `static`, which loom makes anew for each execution.
macro_rules! process_wide {
    ($(#[$doc:meta])* static $name:ident: $type:ty = $value:expr;) => {
        $(#[$doc])* static $name: $type = $value;
    };
}

/// Makes a constructor `const`, which it cannot be on loom's atomics.
macro_rules! const_fn {
    ($visibility:vis fn $($rest:tt)*) => { $visibility const fn $($rest)* };
}

pub(crate) use {const_fn, process_wide};
