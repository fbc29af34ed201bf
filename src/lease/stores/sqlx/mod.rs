//! The store that connects as the application's own `sqlx` pool does.

mod drivers;
#[cfg(any(feature = "store-sqlx-0_8-mysql", feature = "store-sqlx-0_9-mysql"))]
mod mysql;
mod postgres;

use alloc::boxed::Box;
use alloc::string::String;
use core::fmt;
use core::time::Duration;

#[cfg(any(feature = "store-sqlx-0_8-mysql", feature = "store-sqlx-0_9-mysql"))]
pub(super) use self::drivers::mysql_store_at;
use self::drivers::{Database, Driver};
use super::net::request::LONGEST_TIMEOUT;
use super::postgres::rules::Rules;
use super::postgres::tables::{DEFAULT_SCHEMA, Tables};
use crate::lease::contract::forward::pass_every_call_on;
use crate::lease::contract::store::Store;

/// A [`Store`] in the PostgreSQL or MySQL database that your application reaches through `sqlx`.
///
/// Make it from a reference to your pool, or from connect options. The store takes only the pool's
/// options, and opens a connection of its own for each request, on a thread of its own. So a busy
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
}

impl SqlxStore {
    /// Creates a store from a `&PgPool`, a `&MySqlPool`, or the connect options of either. The store
    /// does not connect until it is first used.
    pub fn new(pool_or_options: impl Into<Self>) -> Self {
        pool_or_options.into()
    }

    /// The schema that holds the tables. On PostgreSQL the default is `public`, whatever the search
    /// path is. On MySQL this names a database, and the default is the connection's.
    #[must_use]
    pub fn schema(self, schema: impl Into<String>) -> Self {
        Self { schema: Some(schema.into()), ..self }
    }

    /// The time limit for one request, from connecting to the end of the reply. The default is 5
    /// seconds, and the most is an hour.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.driver.timeout = timeout.min(LONGEST_TIMEOUT);
        self
    }

    /// The SQL that creates this store's tables, for a migration tool to run in advance.
    pub fn create_tables_sql(&self) -> String {
        match self.driver.database {
            Database::Postgres => self.postgres_tables().script(),
            #[cfg(any(feature = "store-sqlx-0_8-mysql", feature = "store-sqlx-0_9-mysql"))]
            Database::MySql => mysql::Table::of(self).script(),
        }
    }

    fn postgres_tables(&self) -> Tables {
        Tables::in_schema(self.schema.as_deref().unwrap_or(DEFAULT_SCHEMA))
    }

    fn store(&self) -> Box<dyn Store> {
        match self.driver.database {
            Database::Postgres => {
                Box::new(Rules { client: self.driver.clone(), tables: self.postgres_tables() })
            }
            #[cfg(any(feature = "store-sqlx-0_8-mysql", feature = "store-sqlx-0_9-mysql"))]
            Database::MySql => Box::new(mysql::Table::of(self)),
        }
    }
}

impl Store for SqlxStore {
    pass_every_call_on!(this => this.store());
}

/// Leaves out the connect options, which hold the password.
impl fmt::Debug for SqlxStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SqlxStore")
            .field("database", &self.driver.database.name())
            .field("schema", &self.schema)
            .finish_non_exhaustive()
    }
}
