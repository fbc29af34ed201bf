//! The PostgreSQL store that is opened from a URL.

use alloc::string::String;

use super::client::UrlClient;
use super::login::DIALECT;
use super::rules::Rules;
use super::tables::{DEFAULT_SCHEMA, Tables};
use crate::error::Error;
use crate::lease::contract::forward::pass_every_call_on;
use crate::lease::contract::store::Store;
use crate::lease::stores::net::password::password_from;
use crate::lease::stores::net::url::Url;

/// A [`Store`] that keeps its records in PostgreSQL. Use it when IDs are generated on many hosts
/// that can all reach one database.
///
/// The store gives each generator its own node (the number in a Snowflake that tells which
/// generator made it). If a generator stops renewing its lease, the node can be claimed again after
/// the lease time, once the clock has passed the node's mark: the last millisecond that the
/// generator was allowed to use.
///
/// The store creates two tables on first use. Their rows are what stops IDs from repeating, so do
/// not delete them, and fail over only to a synchronous standby. Commits are synchronous whatever
/// the server's default is.
///
/// Calls block, and work inside and outside an async runtime. Each request has its own connection,
/// and PgBouncer works in transaction mode. The [stores guide](crate::manual::stores) lists the
/// URL's parameters, the privileges and the tables.
///
/// ```no_run
/// use coreflake::Generator;
/// use coreflake::lease::{Lease, PostgresStore};
///
/// let store = PostgresStore::new("postgres://app:secret@db.example.com/app?sslrootcert=ca.pem")?;
/// let ids = Generator::builder().lease(Lease::new(store)).build()?;
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PostgresStore {
    rules: Rules<UrlClient>,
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
    /// If the URL is malformed, or a file that it names cannot be used.
    pub fn new(url: &str) -> Result<Self, Error> {
        let url = Url::parse(url, &DIALECT)?;
        let schema = url.get("schema").unwrap_or(DEFAULT_SCHEMA);
        if schema.is_empty() || schema.contains('=') {
            return Err(url.invalid("schema must be a name"));
        }
        let (client, tables) = (UrlClient::new(&url)?, Tables::in_schema(schema));
        Ok(Self { rules: Rules { client, tables } })
    }

    password_from!(rules.client.servers);

    /// The SQL that creates this store's tables, for a migration tool to run in advance.
    pub fn create_tables_sql(&self) -> String {
        self.rules.tables.script()
    }
}

impl Store for PostgresStore {
    pass_every_call_on!(this => this.rules);
}
