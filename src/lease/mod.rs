//! Leased nodes, which keep Snowflakes unique across machines, crashes and restarts.
//!
//! Pass a [`Lease`] on a store that all your processes share to the generator's builder.
//! [Deployment](crate::manual::deployment) explains how leases work and what each failure does, and
//! the manual defines the [terms](crate::manual::guarantees#terms).
//!
//! ```
//! use coreflake::Generator;
//! use coreflake::lease::{Lease, MemoryStore};
//!
//! let lease = Lease::new(MemoryStore::new());
//! let first = Generator::builder().lease(lease.clone()).build()?;
//! let second = Generator::builder().lease(lease).build()?;
//! assert_ne!(first.node(), second.node());
//!
//! let id = first.next_id()?; // no lock and no I/O; a thread renews the lease
//! first.release()?;
//! # Ok::<(), coreflake::Error>(())
//! ```
//!
//! # To use a lease
//!
//! | Item | Use |
//! |---|---|
//! | [`Lease`] | The settings: the store, the namespace and the lease time |
//! | [`open_store`] | Any store, from its path or URL |
//! | [`DirectoryStore`] | The processes of one host |
#![cfg_attr(feature = "store-postgres", doc = "| [`PostgresStore`] | PostgreSQL |")]
#![cfg_attr(
    any(feature = "store-sqlx-0_8", feature = "store-sqlx-0_9"),
    doc = "| [`SqlxStore`] | PostgreSQL or MySQL, with the options of your `sqlx` pool |"
)]
#![cfg_attr(feature = "store-redis", doc = "| [`RedisStore`] | Redis or Valkey |")]
#![cfg_attr(feature = "store-etcd", doc = "| [`EtcdStore`] | etcd |")]
#![cfg_attr(feature = "store-kubernetes", doc = "| [`KubernetesStore`] | The pod's own cluster |")]
//! | [`MemoryStore`], [`Fault`] | Tests |
//! | [`Status`] | A running lease's health |
//! | [`node_from_pod_name`], [`node_from_env`] | A fixed node, with no store |
//!
//! Each store on a server needs [its Cargo feature](crate::manual::stores).
//!
//! # To write a store
//!
//! Only the author of a store needs the other items.
//!
//! | Item | Use |
//! |---|---|
//! | [`CompareAndSet`], [`Entry`], [`Entries`] | The short way: three methods make your type a store |
//! | [`Store`] | The whole contract, which a wrapper passes on |
//! | [`Claim`], [`Hold`], [`Lapse`], [`Token`], [`Name`] | What a store is asked |
//! | [`Claimed`], [`Namespace`], [`Record`], [`Survey`] | What it answers |
//! | [`conformance`] | The test suite |

/// Logs an event for the `tracing` crate. Without that feature, it expands to nothing.
macro_rules! event {
    ($level:ident, $($fields:tt)*) => {
        #[cfg(feature = "tracing")]
        tracing::$level!(target: "coreflake::lease", $($fields)*);
    };
}

mod active;
mod contract;
mod environment;
mod health;
mod holder;
#[cfg(feature = "metrics")]
mod metrics;
mod renewal;
mod settings;
mod status;
mod stores;
#[cfg(test)]
mod tests;
mod waiting;

pub use contract::compare_and_set::{CompareAndSet, Entries, Entry};
pub use contract::conformance;
pub use contract::namespace::{Name, Namespace};
pub use contract::requests::{Claim, Claimed, Hold, Lapse, Record, Survey};
pub use contract::store::Store;
pub use contract::token::Token;
pub use environment::{node_from_env, node_from_pod_name};
pub use settings::Lease;
pub use stores::address::open_store;
pub use stores::directory::DirectoryStore;
#[cfg(feature = "store-etcd")]
pub use stores::etcd::EtcdStore;
#[cfg(feature = "store-kubernetes")]
pub use stores::kubernetes::KubernetesStore;
pub use stores::memory::{Fault, MemoryStore};
#[cfg(feature = "store-postgres")]
pub use stores::postgres::store::PostgresStore;
#[cfg(feature = "store-redis")]
pub use stores::redis::RedisStore;
#[cfg(any(feature = "store-sqlx-0_8", feature = "store-sqlx-0_9"))]
pub use stores::sqlx::store::SqlxStore;

pub use crate::snowflake::node_source::Status;
