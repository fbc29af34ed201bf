//! The stores against real servers, with real processes as holders.
//!
//! A node's *mark* is a time in its record. Its holder issues no ID later than the mark, and the
//! next holder issues only later ones. An *extension* is the request that moves the mark forward.

#![cfg(unix)]

/// Makes a test of each scenario for each kind of server.
macro_rules! on_each_server {
    ($($scenario:ident),* $(,)?) => {
        on_each_server!(postgres, Postgres: $($scenario),*);
        on_each_server!(sqlx_postgres, SqlxPostgres: $($scenario),*);
        on_each_server!(mariadb, MySql: $($scenario),*);
        on_each_server!(valkey, Valkey: $($scenario),*);
        on_each_server!(etcd, Etcd: $($scenario),*);
        on_each_server!(kubernetes, ReusedKubernetes: $($scenario),*);
    };
    ($module:ident, $server:ident: $($scenario:ident),*) => {
        mod $module {
            $(
                #[test]
                #[ignore = "needs a server: run .ci/servers"]
                fn $scenario() {
                    super::$scenario(<crate::servers::$server as crate::server::Server>::new());
                }
            )*
        }
    };
}

mod calls;
mod command;
mod etcd;
#[path = "../../../support/fleet/mod.rs"]
mod fleet;
mod forks;
mod fuzz;
mod holders;
mod hosts;
mod kubernetes;
mod losses;
mod mysql;
mod outages;
mod paused;
mod postgres;
mod postgres_operations;
mod postgres_safety;
mod records;
mod redis;
mod released;
mod restores;
mod reused_kubernetes;
mod server;
mod servers;
mod setup;
#[cfg(feature = "databases")]
mod sqlx;
mod throwaway;
mod urls;

// How the holder processes of `fleet` open their store.
use coreflake_server_tests::store_at as open_store;
