//! Leases in PostgreSQL. The rules and the SQL are the same for `PostgresStore` and for sqlx.

pub(super) mod backend;
#[cfg(feature = "store-postgres")]
mod client;
#[cfg(feature = "store-postgres")]
mod greeting;
pub(super) mod inspection;
#[cfg(feature = "store-postgres")]
mod login;
pub(super) mod statement;
#[cfg(feature = "store-postgres")]
pub(crate) mod store;
pub(super) mod tables;
