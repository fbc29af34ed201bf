//! Other crates' traits and types, with one file for each feature.

#[cfg(any(feature = "bson-2", feature = "bson-3"))]
mod bson;
#[cfg(feature = "diesel-2")]
mod diesel;
mod mapping;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(any(feature = "schemars-1", feature = "utoipa-6"))]
mod schema;
#[cfg(feature = "sea-orm-2")]
mod sea_orm;
#[cfg(feature = "serde")]
pub mod serde;
#[cfg(any(feature = "sqlx-0_8", feature = "sqlx-0_9"))]
mod sqlx;
#[cfg(feature = "tokio")]
mod tokio;
