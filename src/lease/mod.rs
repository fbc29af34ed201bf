//! Leased nodes: no duplicates across machines, crashes and restarts.
//!
//! A [`Store`] grants a node up to a *mark* in time, and records the mark before any ID under it
//! is issued. The holder issues only ticks above the previous mark and up to its own. Uniqueness
//! therefore needs no agreement between clocks, and a holder that was paused can do no harm.
//!
//! ```
//! use coreflake::Generator;
//! use coreflake::lease::{Lease, MemoryStore};
//!
//! let lease = Lease::new(MemoryStore::new()).namespace("orders");
//! let first = Generator::builder().lease(lease.clone()).build()?;
//! let second = Generator::builder().lease(lease).build()?;
//! assert_eq!((first.node(), second.node()), (0, 1));
//!
//! let id = first.next_id()?; // no lock and no I/O; a thread renews the lease
//! first.release()?;
//! # Ok::<(), coreflake::Error>(())
//! ```

mod contract;
mod events;
mod fixed_node;
mod holder;
mod keeper;
mod retry;
#[cfg(test)]
mod retry_tests;
mod settings;
mod stores;

pub use contract::conformance;
pub use contract::namespace::{Name, Namespace};
pub use contract::store::{Claim, Claimed, Hold, Record, Store, Token};
pub use fixed_node::{node_from_env, node_from_pod_name};
pub use holder::Status;
pub use settings::Lease;
pub use stores::directory::DirectoryStore;
#[cfg(feature = "store-etcd")]
pub use stores::etcd::EtcdStore;
pub use stores::memory::{Fault, MemoryStore};
#[cfg(feature = "store-postgres")]
pub use stores::postgres::PostgresStore;
