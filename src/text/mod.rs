//! IDs as text. The codecs here work on plain numbers; the ID types wrap them.

mod base32;
#[cfg(any(feature = "public-id", feature = "uuid"))]
#[cfg_attr(not(all(feature = "public-id", feature = "uuid")), allow(dead_code))]
pub(crate) mod base32_wide;
mod base62;
mod buffer;
mod decimal;
mod format;
pub(crate) mod hex;
mod prefix;
pub(crate) mod prefixed;

pub use buffer::Text;
pub use format::Format;
pub use prefix::Prefix;
