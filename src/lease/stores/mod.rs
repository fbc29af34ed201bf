//! The stores that come with the crate. Each implements [`Store`](super::Store).
//!
//! A new one is a file here that implements `CompareAndSet`, as `redis` does. It also needs its scheme
//! in `address`, and a `pub use` in the parent module.

pub(super) mod address;
pub(super) mod directory;
#[cfg(feature = "store-etcd")]
pub(super) mod etcd;
#[cfg(feature = "store-kubernetes")]
pub(super) mod kubernetes;
pub(super) mod memory;
#[cfg(feature = "_server-store")]
#[allow(dead_code, reason = "no one store uses all of it")]
mod net;
#[cfg(any(feature = "store-postgres", feature = "store-sqlx-0_8", feature = "store-sqlx-0_9"))]
pub(super) mod postgres;
#[cfg(feature = "store-redis")]
pub(super) mod redis;
#[cfg(any(feature = "store-sqlx-0_8", feature = "store-sqlx-0_9"))]
pub(super) mod sqlx;
