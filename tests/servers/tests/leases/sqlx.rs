//! Tests that are specific to the store on an application's own `sqlx` pool.

use std::time::Duration;

use coreflake::ErrorKind::StoreRefused;
use coreflake::Generator;
use coreflake::lease::{Lease, SqlxStore, Store, conformance};
use coreflake_server_tests::{MySql, PgBouncer, Postgres, store_at, wait_until};

use crate::server::{Frozen, Server, assert_fails, build, lease, list};

/// The runtime has one thread, which the test blocks, and the pool's only connection is in use.
macro_rules! a_pool_serves {
    ($test:ident, $server:ty, $options:ty) => {
        #[tokio::test]
        #[ignore = "needs a server: run .ci/servers"]
        async fn $test() {
            let server = <$server>::start();
            let pool = <$options>::new().max_connections(1).connect(&server.url()).await.unwrap();
            let _busy = pool.acquire().await.unwrap();
            let store = SqlxStore::new(&pool).timeout(Duration::from_secs(60));
            conformance::check(|| Ok(store.clone())).unwrap();

            let lease = Lease::new(store.clone()).time(Duration::from_millis(600));
            let ids = Generator::builder().lease(lease.clone()).build_async().await.unwrap();
            wait_until("it renews", || ids.lease_status().unwrap().renewals > 1);
            ids.release_async().await.unwrap();
            drop(Generator::builder().lease(lease).build().unwrap());
            let records = store.list(&"default".parse().unwrap()).unwrap();
            assert!(!records.is_empty() && records.iter().all(|record| !record.live));
            assert!(!format!("{store:?}").contains("sesame"));
        }
    };
}

a_pool_serves!(a_postgres_pool_of_0_8_serves, Postgres, sqlx08::postgres::PgPoolOptions);
a_pool_serves!(a_postgres_pool_of_0_9_serves, Postgres, sqlx09::postgres::PgPoolOptions);
a_pool_serves!(a_mysql_pool_of_0_8_serves, MySql, sqlx08::mysql::MySqlPoolOptions);
a_pool_serves!(a_mysql_pool_of_0_9_serves, MySql, sqlx09::mysql::MySqlPoolOptions);

#[tokio::test]
#[ignore = "needs a server: run .ci/servers"]
async fn it_shares_the_tables_of_the_other_store_and_follows_the_pools_password() {
    let server = Postgres::start();
    server.sql("CREATE USER app SUPERUSER PASSWORD 'old-sesame'");
    let options: sqlx09::postgres::PgConnectOptions = server.url().parse().unwrap();
    let options = options.username("app");
    let pool = sqlx09::PgPool::connect_lazy_with(options.clone().password("old-sesame"));
    let url = format!("{}&schema=a%22%241", Server::url(&server));
    let _first = build(lease(&url)).unwrap();
    let second = Frozen::build(Lease::new(SqlxStore::new(&pool).schema("a\"$1")).renew_manually());
    assert_eq!(list(&url).unwrap().len(), 2);

    server.sql("ALTER USER app PASSWORD 'new-sesame'");
    assert_fails(second.renew(), StoreRefused, "authentication failed");
    pool.set_connect_options(options.password("new-sesame"));
    second.renew().unwrap();
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn conforms_through_pgbouncer() {
    let server = Postgres::start();
    let pooler = PgBouncer::start(&server);
    conformance::check(|| store_at(&format!("sqlx+{}&connect_timeout=60", pooler.url()))).unwrap();
}
