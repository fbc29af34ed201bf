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

/// A claim only has to try again if a node was renewed or came free at that very moment.
const CLAIM_ATTEMPTS: usize = 8;

/// A store in two PostgreSQL tables, which it creates on first use. Clones share connections.
///
/// It works through PgBouncer in transaction mode, and commits synchronously whatever the server's
/// default. `docs/stores.md` has the URL's parameters, the privileges and the tables.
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
    /// Takes `postgres://user[:password]@host[:port][/database][?parameters]`. It does not connect
    /// yet.
    ///
    /// Unless `sslmode` says otherwise, a server on another machine must offer TLS with a
    /// certificate that the system, or the file in `sslrootcert`, vouches for.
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
        // The time-out keeps requests that we gave up on from piling up behind a lock.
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
        Ok(!self.transact(Resend::Freely, &self.tables.find())?.is_empty())
    }

    fn records(&self, name: &Name, nodes: &RangeInclusive<u32>) -> Result<Vec<Record>, Error> {
        let rows = self.transact(Resend::Freely, &self.tables.list(name, nodes))?;
        rows.iter().map(|row| self.tables.record(name, row)).collect()
    }

    /// Whether the token matched.
    fn update(&self, hold: &Hold, statement: &str) -> Result<bool, Error> {
        if !self.transact(Resend::Freely, statement)?.is_empty() {
            return Ok(true);
        }
        // The cause may also be a record that cannot be read.
        self.records(&hold.namespace, &(hold.node..=hold.node)).map(|_| false)
    }
}

impl Store for PostgresStore {
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error> {
        // Looking first spares a role that may not create tables.
        if !self.has_tables()? {
            self.transact(Resend::Freely, &self.tables.create())?;
        }
        let rows = self.transact(Resend::Freely, &self.tables.open(name, proposed))?;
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
