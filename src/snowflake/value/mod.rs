//! The ID, its layouts, its text forms and typed IDs. Nothing here reads a clock or makes an ID.

mod bounds;
mod id;
mod layout;
mod presets;
mod spec;
mod text;
mod typed;

pub use id::Snowflake;
pub use layout::{Layout, Parts};
pub use typed::{Id, Tag};
