//! The lock-free core that hands out increasing numbers, each made of a time, a node and a
//! sequence. It knows no public ID type: each kind of ID wraps these numbers in its own.
//!
//! To follow one ID, read the files in this order:
//!
//! 1. `step` decides, as a pure function, which slots come next. A *slot* is a tick and a sequence.
//! 2. `state` holds the atomic word with the last slot that was issued.
//! 3. `cas_loop` reads the clock, applies the step, and stores the result by compare-and-swap (CAS).
//! 4. `local_block` lets one thread issue from a block that it has reserved.

mod backoff;
pub(crate) mod batch;
mod bit_layout;
mod cas_loop;
mod grant;
mod local_block;
mod raw_block;
pub(crate) mod registry;
mod state;
mod stats;
mod step;
mod wait;

pub(crate) use bit_layout::{BitLayout, Field};
pub(crate) use cas_loop::Engine;
pub(crate) use grant::Grant;
pub(crate) use local_block::LocalBlock;
pub(crate) use raw_block::RawBlock;
pub(crate) use state::State;
pub use stats::Stats;
pub(crate) use step::{Rules, Slot};
#[cfg(feature = "tokio")]
pub(crate) use wait::Deadline;
pub(crate) use wait::{IfExhausted, Renewer, Waitable};
