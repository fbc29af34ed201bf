//! The stores that come with the crate. Each implements [`Store`](super::Store).

pub(super) mod directory;
#[cfg(feature = "store-etcd")]
pub(super) mod etcd;
pub(super) mod memory;
#[cfg(any(feature = "store-etcd", feature = "store-postgres"))]
mod network;
#[cfg(feature = "store-postgres")]
pub(super) mod postgres;
