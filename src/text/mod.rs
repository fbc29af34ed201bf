//! IDs as text. The codecs here work on plain numbers; the ID types wrap them.

mod base32;
#[cfg(any(feature = "public-id", feature = "uuid"))]
#[cfg_attr(not(all(feature = "public-id", feature = "uuid")), allow(dead_code))]
pub(crate) mod base32_wide;
mod buffer;
mod format;
pub(crate) mod hex;
mod prefix;

pub use buffer::Text;
pub use format::Format;
pub use prefix::Prefix;
pub(crate) use prefix::Prefixed;
