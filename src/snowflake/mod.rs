//! Snowflake IDs.
//!
//! From the inside out: `step` decides what comes next, `state` holds the atomic words, `issuer`
//! runs the CAS loop over both, and `generator` and `handle` are its public faces.

mod backfill;
mod backoff;
mod block;
mod bounds;
mod builder;
mod cursor;
mod generator;
mod handle;
mod id;
#[cfg(feature = "std")]
mod installed;
pub(crate) mod issuer;
mod layout;
pub(crate) mod node_source;
mod per_core;
mod presets;
mod registry;
mod spec;
pub(crate) mod state;
mod stats;
pub(crate) mod step;
mod text;
mod typed;
pub(crate) mod wait;

pub use backfill::Backfill;
pub use block::Block;
pub use builder::Builder;
pub use generator::Generator;
pub use handle::Handle;
pub use id::Snowflake;
#[cfg(feature = "std")]
pub use installed::{install, next_id, try_next_id};
pub use layout::{Layout, Parts};
pub use per_core::PerCore;
pub use stats::Stats;
pub use typed::{Id, Tag};
