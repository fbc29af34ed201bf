//! Throw-away servers for tests. Each listens on a free loopback port, keeps its files in a
//! temporary directory, and stops when dropped. `.ci/servers` installs them and runs the tests.
//!
//! These helpers panic on any error, which fails the test.

#![cfg(unix)]

mod certificates;
mod etcd;
mod kubernetes;
mod mongodb;
mod mysql;
mod pgbouncer;
mod postgres;
mod process;
mod proxy;
mod stores;
mod template;
mod valkey;

pub use certificates::Certificates;
pub use etcd::Etcd;
pub use kubernetes::Kubernetes;
pub use mongodb::MongoDb;
pub use mysql::MySql;
pub use pgbouncer::PgBouncer;
pub use postgres::Postgres;
pub use process::{Process, Sandbox, command_path, free_port, program, run, wait_until};
pub use proxy::{Mishap, Proxy};
pub use stores::store_at;
pub use valkey::Valkey;
