//! Snowflake IDs: the values themselves, and the public ways to make them on the engine.

mod generate;
mod value;

#[cfg(feature = "std")]
pub(crate) use generate::node_source;
pub use generate::{Backfill, Block, Builder, Generator, Handle, PerCore, RoamingHandle};
#[cfg(feature = "std")]
pub use generate::{install, installed, next_id, reinstall, try_next_id};
pub use value::{Id, Layout, Parts, Snowflake, Tag};
