//! Unix, where a process can fork.

mod memory;
mod time;

pub(crate) use memory::{Shared, process_words};
pub(crate) use std::thread::sleep;
pub(crate) use time::{coarse_wall, monotonic, wall};

pub(crate) const HAS_CLOCK: bool = true;
