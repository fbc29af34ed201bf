//! [`SqlxStore`], and the pools and options that it is made from.

use std::fmt;
use std::time::Duration;

use super::drivers::{Database, Driver};
#[cfg(any(feature = "store-sqlx-0_8-mysql", feature = "store-sqlx-0_9-mysql"))]
use super::mysql;
use super::postgres::SqlxClient;
use crate::error::Error;
use crate::lease::contract::store::Store;
use crate::lease::stores::net::durability::Durability;
use crate::lease::stores::net::link::LONGEST_TIMEOUT;
use crate::lease::stores::net::{Call, one_session_for_each_call};
use crate::lease::stores::postgres::backend;
use crate::lease::stores::postgres::inspection::{Inspection, Schema};
use crate::lease::stores::postgres::tables::Tables;

/// A [`Store`] in the PostgreSQL or MySQL database that your application reaches through `sqlx`.
///
/// Make it from a reference to your pool, or from connect options. The store takes only the pool's
/// options, and opens a connection of its own for each call, on a thread of its own. So a busy
/// pool or a blocked runtime never holds up a renewal. If you rotate a password with the pool's
/// `set_connect_options`, the store follows.
///
/// On PostgreSQL it uses the same tables as `PostgresStore` and the `coreflake` command. The [stores
/// guide](crate::manual::stores#sqlx) lists the features, the tables and the limits.
///
/// ```no_run
/// # #[cfg(all(feature = "store-sqlx-0_9", feature = "tokio"))]
/// # mod example { use sqlx09 as sqlx;
/// use coreflake::Generator;
/// use coreflake::lease::{Lease, SqlxStore};
///
/// async fn start(pool: &sqlx::PgPool) -> Result<Generator, coreflake::Error> {
///     Generator::builder().lease(Lease::new(SqlxStore::new(pool))).build_async().await
/// }
/// # }
/// ```
#[derive(Clone)]
pub struct SqlxStore {
    driver: Driver,
    schema: Option<String>,
    pub(super) durability: Durability,
}

impl SqlxStore {
    /// Creates a store from a `&PgPool`, a `&MySqlPool`, or the connect options of either. The store
    /// does not connect until it is first used.
    pub fn new(pool_or_options: impl Into<Self>) -> Self {
        pool_or_options.into()
    }

    pub(super) fn of(driver: Driver) -> Self {
        let durability = Durability::Required { way_out: "call SqlxStore::throwaway" };
        Self { driver, schema: None, durability }
    }

    /// The schema that holds the tables. On MySQL this names a database, and the default is the
    /// connection's.
    ///
    /// On PostgreSQL the default is `public`, whatever the search path is. sqlx ignores a URL's
    /// `schema` parameter, so if another schema has coreflake's tables, you must call this.
    #[must_use]
    pub fn schema(self, schema: impl Into<String>) -> Self {
        Self { schema: Some(schema.into()), ..self }
    }

    /// The time limit for connecting, and for each request. The default is 5 seconds, and the most
    /// is an hour.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.driver.timeout = timeout.min(LONGEST_TIMEOUT);
        self
    }

    /// Says that the database's data does not matter, as in a test. The store then accepts a
    /// server that could forget a commit in a crash, such as PostgreSQL with `fsync` off.
    ///
    /// Do not call this in production, because IDs can repeat after such a crash. The [stores
    /// guide](crate::manual::stores#throwaway-servers) lists the checks that it skips.
    #[must_use]
    pub fn throwaway(self) -> Self {
        Self { durability: Durability::Throwaway, ..self }
    }

    /// The SQL that creates this store's tables, for a migration tool to run in advance.
    pub fn create_tables_sql(&self) -> String {
        match self.driver.database {
            Database::Postgres => Tables::in_schema(self.postgres_schema().name()).script(),
            #[cfg(any(feature = "store-sqlx-0_8-mysql", feature = "store-sqlx-0_9-mysql"))]
            Database::MySql => mysql::script(self.schema.as_deref()),
        }
    }

    fn postgres_schema(&self) -> Schema {
        self.schema.clone().map_or(Schema::Assumed, Schema::Certain)
    }

    fn session(&self, call: Call) -> Result<Box<dyn Store>, Error> {
        match self.driver.database {
            Database::Postgres => {
                let inspection = Inspection {
                    schema: self.postgres_schema(),
                    durability: self.durability,
                    call,
                };
                let client = SqlxClient::connect(&self.driver, &inspection)?;
                Ok(Box::new(backend::Database {
                    client,
                    tables: Tables::in_schema(inspection.schema.name()),
                }))
            }
            #[cfg(any(feature = "store-sqlx-0_8-mysql", feature = "store-sqlx-0_9-mysql"))]
            Database::MySql => {
                let schema = self.schema.as_deref();
                Ok(Box::new(mysql::Table::connect(&self.driver, schema, self.durability, call)?))
            }
        }
    }
}

one_session_for_each_call!(SqlxStore);

macro_rules! made_from {
    ($pool:ty, $options:ty) => {
        impl From<&$pool> for SqlxStore {
            fn from(pool: &$pool) -> Self {
                let pool = pool.clone();
                Self::of(Driver::new(move || Ok(<$options>::clone(&pool.connect_options()))))
            }
        }

        impl From<$options> for SqlxStore {
            fn from(options: $options) -> Self {
                Self::of(Driver::new(move || Ok(options.clone())))
            }
        }
    };
}

#[cfg(feature = "store-sqlx-0_8")]
made_from!(sqlx08::PgPool, sqlx08::postgres::PgConnectOptions);
#[cfg(feature = "store-sqlx-0_9")]
made_from!(sqlx09::PgPool, sqlx09::postgres::PgConnectOptions);
#[cfg(feature = "store-sqlx-0_8-mysql")]
made_from!(sqlx08::MySqlPool, sqlx08::mysql::MySqlConnectOptions);
#[cfg(feature = "store-sqlx-0_9-mysql")]
made_from!(sqlx09::MySqlPool, sqlx09::mysql::MySqlConnectOptions);

/// Leaves out the connect options, which hold the password.
impl fmt::Debug for SqlxStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SqlxStore")
            .field("database", &self.driver.database.name())
            .field("schema", &self.schema)
            .finish_non_exhaustive()
    }
}
