//! IDs as text.

mod buffer;
pub(crate) mod hex;

pub use buffer::Text;
