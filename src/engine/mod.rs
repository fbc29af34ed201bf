//! The lock-free core that hands out increasing numbers, each made of a time, a node and a
//! sequence. It knows no public ID type: each kind of ID wraps these numbers in its own.
//!
//! To follow one ID, read the files in this order:
//!
//! 1. `step` decides, as a pure function, which slots come next. A *slot* is a tick and a sequence.
//! 2. `state` holds the atomic word with the last slot that was issued.
//! 3. `cas_loop` reads the clock, applies the step, and stores the result by compare-and-swap (CAS).
//! 4. `local_block` lets one thread issue from a block that it has reserved.
//! 5. `demand` decides how large that block is.

pub(crate) mod batch;
mod bit_layout;
mod cas_loop;
mod demand;
mod local_block;
#[cfg(feature = "std")]
mod moving;
mod state;
mod stats;
mod step;
mod wait;

pub(crate) use batch::RawBlock;
pub(crate) use bit_layout::{BitLayout, Field, Grant};
pub(crate) use cas_loop::Engine;
#[cfg(feature = "uuid")]
pub(crate) use demand::{Demand, Wanted};
pub(crate) use local_block::LocalBlock;
pub(crate) use state::State;
pub use stats::Stats;
pub(crate) use step::{Rules, Slot};
#[cfg(feature = "tokio")]
pub(crate) use wait::Deadline;
pub(crate) use wait::{IfExhausted, Renewer, Timing, Waitable};
