//! The library through its public API, apart from leases.

#[cfg(feature = "std")]
mod api;
mod features;
mod manual;
#[cfg(feature = "std")]
mod object_id;
#[cfg(feature = "public-id")]
mod public_id;
#[cfg(feature = "std")]
mod snowflake;
#[cfg(feature = "std")]
#[path = "../support/mod.rs"]
mod support;
mod text;
#[cfg(feature = "tokio")]
mod tokio;
#[cfg(feature = "uuid")]
mod uuid_v7;
