//! Other crates' traits and types, one file a feature.

#[cfg(any(feature = "bson-2", feature = "bson-3"))]
mod bson;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "serde")]
pub mod serde;
#[cfg(any(feature = "sqlx-0_8", feature = "sqlx-0_9"))]
mod sqlx;
#[cfg(feature = "tokio")]
mod tokio;
