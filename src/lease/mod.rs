//! Leased nodes, which keep IDs unique across machines, crashes and restarts.
//!
//! Every process that makes Snowflakes needs a *node*, a number that no other is using. With a
//! *lease*, a generator borrows its node from a [`Store`] that all your processes share, so you do
//! not have to hand the numbers out yourself. One store can hold several *namespaces*, each an
//! independent set of nodes.
//!
//! For each node, the store records a *mark*: the time up to which the node may be used. The
//! process that has the node, its *holder*, only makes IDs whose time is after the previous
//! holder's mark and up to its own. A background thread renews the lease, which moves the mark on.
//! Because a mark is recorded before any ID under it is made, uniqueness needs no agreement between
//! clocks, and a holder that was paused for a long time can do no harm.
//!
//! Start from [`Lease`]. [Deployment](crate::manual::deployment) says which store to choose, and
//! [Operations](crate::manual::operations) what each kind of failure does.
//!
//! ```
//! use coreflake::Generator;
//! use coreflake::lease::{Lease, MemoryStore};
//!
//! let lease = Lease::new(MemoryStore::new()).namespace("orders");
//! let first = Generator::builder().lease(lease.clone()).build()?;
//! let second = Generator::builder().lease(lease).build()?;
//! assert_ne!(first.node(), second.node());
//!
//! let id = first.next_id()?; // no lock and no I/O; a thread renews the lease
//! first.release()?;
//! # Ok::<(), coreflake::Error>(())
//! ```

/// Logs an event for the `tracing` crate. Without that feature, it expands to nothing.
macro_rules! event {
    ($level:ident, $($fields:tt)*) => {
        #[cfg(feature = "tracing")]
        tracing::$level!(target: "coreflake::lease", $($fields)*);
    };
}

mod active;
mod contract;
mod fixed_node;
mod health;
mod known_namespace;
#[cfg(feature = "metrics")]
mod metrics;
mod renewal;
mod settings;
mod state_machine;
mod status;
mod stores;
#[cfg(test)]
mod tests;
mod waiting;

pub use contract::compare_and_set::{CompareAndSet, Entries, Entry};
pub use contract::conformance;
pub use contract::namespace::{Name, Namespace};
pub use contract::requests::{Claim, Claimed, Hold, Lapse, Record, Survey, Token};
pub use contract::store::Store;
pub use fixed_node::{node_from_env, node_from_pod_name};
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
