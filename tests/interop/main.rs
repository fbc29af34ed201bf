//! The integrations that need no server.

#[cfg(all(feature = "serde", any(feature = "bson-2", feature = "bson-3")))]
mod bson;
#[cfg(feature = "serde")]
mod samples;
#[cfg(feature = "serde")]
mod serde;
#[cfg(feature = "tokio")]
mod tokio;
#[cfg(all(feature = "serde", feature = "uuid"))]
mod uuids;
