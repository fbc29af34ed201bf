//! The integrations that need no server.

#[cfg(all(feature = "serde", any(feature = "bson-2", feature = "bson-3")))]
mod bson;
#[cfg(all(feature = "serde", feature = "public-id", feature = "uuid"))]
mod formats;
#[cfg(feature = "serde")]
mod samples;
#[cfg(all(feature = "schemars-1", feature = "utoipa-6", feature = "public-id", feature = "uuid"))]
mod schemas;
#[cfg(feature = "serde")]
mod serde;
#[cfg(feature = "tokio")]
mod tokio;
#[cfg(all(feature = "serde", feature = "uuid"))]
mod uuids;
