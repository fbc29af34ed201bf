//! Snowflake IDs: the values themselves, and the public ways to make them on the engine.
//!
//! A generator gets its node from `fixed_node` or, through `node_source`, from a lease.

mod backfill;
mod fixed_node;
mod generator;
mod handle;
pub(crate) mod host;
mod id;
#[cfg(feature = "std")]
mod installed;
mod layout;
pub(crate) mod node_source;
mod per_core;
mod spec;
mod typed;

pub use backfill::Backfill;
pub use generator::{Block, Builder, Generator};
pub use handle::{Handle, RoamingHandle};
pub use id::Snowflake;
#[cfg(feature = "std")]
pub use installed::{install, installed, next_id, reinstall, try_next_id};
pub use layout::{Layout, Parts};
pub use per_core::PerCore;
pub use typed::{Id, Tag};
