//! The public ways to make Snowflakes. All but `Backfill` are thin layers over the engine.

mod backfill;
mod block;
mod builder;
mod generator;
mod handle;
#[cfg(feature = "std")]
mod installed;
pub(crate) mod node_source;
mod per_core;
mod roaming;

pub use backfill::Backfill;
pub use block::Block;
pub use builder::Builder;
pub use generator::Generator;
pub use handle::Handle;
#[cfg(feature = "std")]
pub use installed::{install, installed, next_id, reinstall, try_next_id};
pub use per_core::PerCore;
pub use roaming::RoamingHandle;
