//! IDs as text. The codecs here work on plain numbers; the ID types wrap them.

mod base32;
#[cfg(feature = "uuid")]
pub(crate) mod base32_wide;
mod base62;
mod buffer;
mod decimal;
mod explain;
mod format;
pub(crate) mod hex;
mod prefix;

pub use buffer::Text;
pub use format::Format;
pub use prefix::Prefix;
