//! The PostgreSQL store that is opened from a URL.

use std::fmt;
use std::sync::Arc;

use tokio_postgres::Config;

use super::backend::Database;
use super::client::UrlClient;
use super::inspection::{Inspection, Schema};
use super::login;
use super::tables::{DEFAULT_SCHEMA, Tables};
use crate::error::Error;
use crate::lease::stores::net::durability::Durability;
use crate::lease::stores::net::password::password_from;
use crate::lease::stores::net::session::Servers;
use crate::lease::stores::net::{Call, one_session_for_each_call};
use crate::os::PerProcess;

/// A [`Store`](crate::lease::Store) that keeps its records in PostgreSQL. Use it when IDs are generated on many hosts
/// that can all reach one database.
///
/// The first process to start creates two tables. Their rows are what stops IDs from repeating, so
/// do not delete them, and fail over only to a synchronous standby. Commits are synchronous whatever
/// the server's default is.
///
/// Calls block, and work inside and outside an async runtime. Each call has its own connection,
/// and PgBouncer works in each of its modes. The [stores guide](crate::manual::stores#postgresql)
/// lists the URL's parameters, the privileges and the tables.
///
/// ```no_run
/// use coreflake::Generator;
/// use coreflake::lease::{Lease, PostgresStore};
///
/// let store = PostgresStore::new("postgres://app:secret@db.example.com/app?sslrootcert=ca.pem")?;
/// let ids = Generator::builder().lease(Lease::new(store)).build()?;
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone)]
pub struct PostgresStore {
    servers: Servers,
    config: Config,
    schema: Schema,
    durability: Durability,
    shuns_standbys: bool,
    needs_scripts: Arc<PerProcess<bool>>,
}

impl PostgresStore {
    /// Creates a store from a URL of the form
    /// `postgres://user[:password]@host[:port][/database][?parameters]`. The store does not connect
    /// until it is first used.
    ///
    /// By default, a server on another machine must offer TLS, with a certificate signed by one of
    /// the system's certificate authorities or by one in the file that `sslrootcert` names. Set
    /// `sslmode` to change that.
    ///
    /// # Errors
    /// If the URL is malformed, if a file that it names cannot be used, or if a variable such as
    /// `PGDATABASE` would lead other clients from this URL to another database.
    pub fn new(url: &str) -> Result<Self, Error> {
        let url = login::parse(url)?;
        let schema = match url.get("schema") {
            None => Schema::Certain(DEFAULT_SCHEMA.into()),
            Some(name) if !name.is_empty() && !name.contains('=') => Schema::FromUrl(name.into()),
            Some(_) => return Err(url.invalid("schema must be a name")),
        };
        let tls = login::tls(&url)?;
        Ok(Self {
            config: login::config(&url, tls.mode)?,
            servers: Servers::new(&url, tls)?,
            schema,
            durability: url.durability()?,
            shuns_standbys: login::shuns_standbys(&url)?,
            needs_scripts: Arc::new(PerProcess::new()),
        })
    }

    password_from!(servers);

    /// The SQL that creates this store's tables, for a migration tool to run in advance.
    pub fn create_tables_sql(&self) -> String {
        Tables::in_schema(self.schema.name()).script()
    }

    fn session(&self, call: Call) -> Result<Database<UrlClient>, Error> {
        let inspection =
            Inspection { schema: self.schema.clone(), durability: self.durability, call };
        let client = UrlClient {
            session: self.servers.session((self.config.clone(), inspection), call)?,
            shuns_standbys: self.shuns_standbys,
            needs_scripts: Arc::clone(&self.needs_scripts),
        };
        Ok(Database { client, tables: Tables::in_schema(self.schema.name()) })
    }
}

one_session_for_each_call!(PostgresStore);

impl fmt::Debug for PostgresStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PostgresStore").field(&self.servers).field(&self.schema.name()).finish()
    }
}
