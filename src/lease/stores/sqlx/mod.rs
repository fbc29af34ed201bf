//! The store that connects as the application's own `sqlx` pool does.

mod drivers;
#[cfg(any(feature = "store-sqlx-0_8-mysql", feature = "store-sqlx-0_9-mysql"))]
mod mysql;
#[cfg(feature = "store-mysql")]
pub(super) mod mysql_url;
mod postgres;
pub(crate) mod store;
