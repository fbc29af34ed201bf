//! Throw-away servers for tests. Each listens on a free loopback port, keeps its files in a
//! temporary directory, and stops when dropped. `.ci/servers` installs them and runs the tests.
//!
//! Whatever goes wrong here is a panic, and so a failed test.

#![cfg(unix)]

mod certificates;
mod etcd;
mod mongodb;
mod mysql;
mod pgbouncer;
mod postgres;
mod process;
mod proxy;
mod stores;

pub use certificates::Certificates;
pub use etcd::Etcd;
pub use mongodb::MongoDb;
pub use mysql::MySql;
pub use pgbouncer::PgBouncer;
pub use postgres::Postgres;
pub use process::{Process, Sandbox, free_port, program, run, wait_until};
pub use proxy::{Mishap, Proxy};
pub use stores::store_at;

/// The layout of the `holder` program's IDs. Its ticks are long, so that a holder misses none.
pub const HOLDER_LAYOUT: &str = "time=41,node=10,seq=12,epoch=1288834974657,tick=10";
/// How many children the `holder` program has for each `fork` order.
pub const HOLDER_FORKS: usize = 8;
