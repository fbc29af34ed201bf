//! The PostgreSQL store.

mod login;
mod session;
mod tables;

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

use self::login::{DIALECT, Login};
use self::session::{Row, Session};
use self::tables::{Tables, column};
use super::network::pool::{Pool, Resend};
use super::network::unavailable;
use super::network::url::Url;
use crate::error::Error;
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::store::{Claim, Claimed, Hold, Record, Store};
use crate::timestamp::Timestamp;

/// How often `claim` tries. It needs another attempt only if a node was renewed or became free
/// while the claim was running.
const CLAIM_ATTEMPTS: usize = 8;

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
/// Calls block and need no async runtime. Clones share their connections, and PgBouncer works in
/// transaction mode. The [stores guide](crate::manual::stores) lists the URL's parameters, the
/// privileges and the tables.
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
    pool: Arc<Pool<Session>>,
    tables: Arc<Tables>,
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
        let schema = url.get("schema").unwrap_or("public");
        if schema.is_empty() || schema.contains('=') {
            return Err(url.invalid("schema must be a name"));
        }
        let pool = Pool::new(&url, Login::new(&url)?)?;
        Ok(Self { pool: Arc::new(pool), tables: Arc::new(Tables::in_schema(schema)) })
    }

    fn transact(&self, resend: Resend, statements: &str) -> Result<Vec<Row>, Error> {
        // The statement time-out makes the server abandon a request when we do. Otherwise abandoned
        // requests would pile up while they wait for a lock.
        let query = alloc::format!(
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
            SET LOCAL synchronous_commit = on;
            SET LOCAL statement_timeout = {};
            {statements}",
            self.pool.timeout.as_millis()
        );
        self.pool.call(resend, |session, _| session.query(&query))
    }

    fn has_tables(&self) -> Result<bool, Error> {
        Ok(!self.transact(Resend::Allowed, &self.tables.find())?.is_empty())
    }

    fn records(&self, name: &Name, nodes: &RangeInclusive<u32>) -> Result<Vec<Record>, Error> {
        let rows = self.transact(Resend::Allowed, &self.tables.list(name, nodes))?;
        rows.iter().map(|row| self.tables.record(name, row)).collect()
    }

    /// Runs an `UPDATE` of the held node's row, and returns whether the token matched.
    fn update(&self, hold: &Hold, statement: &str) -> Result<bool, Error> {
        if !self.transact(Resend::Allowed, statement)?.is_empty() {
            return Ok(true);
        }
        // No row matched, either because the token differs or because the row is damaged or too
        // new. Reading the row turns those last two cases into an error.
        self.records(&hold.namespace, &(hold.node..=hold.node)).map(|_| false)
    }
}

impl Store for PostgresStore {
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error> {
        // Check first, because `CREATE TABLE IF NOT EXISTS` fails for a role without the `CREATE`
        // privilege even if the tables exist.
        if !self.has_tables()? {
            self.transact(Resend::Allowed, &self.tables.create())?;
        }
        let rows = self.transact(Resend::Allowed, &self.tables.open(name, proposed))?;
        self.tables.namespace(name, &rows.concat())
    }

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        for _ in 0..CLAIM_ATTEMPTS {
            let row = self.transact(Resend::Never, &self.tables.claim(claim))?.concat();
            if let (Some(node), Some(mark)) = (column(&row, 0), column(&row, 1)) {
                return Ok(Claimed::Granted { node, previous_mark: Timestamp::from_unix_ms(mark) });
            }
            let records = self.records(&claim.namespace, &claim.candidates)?;
            if let busy @ Claimed::Busy { .. } = claim.choose(&records) {
                return Ok(busy);
            }
        }
        Err(unavailable("PostgreSQL: others kept taking the free nodes first"))
    }

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        self.update(hold, &self.tables.extend(hold, mark))
    }

    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        self.update(hold, &self.tables.release(hold, mark)).map(drop)
    }

    fn list(&self, name: &Name) -> Result<Vec<Record>, Error> {
        if self.has_tables()? { self.records(name, &(0..=u32::MAX)) } else { Ok(Vec::new()) }
    }
}
