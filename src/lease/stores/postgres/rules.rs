//! The rules of [`Store`] on PostgreSQL's two tables, through any client.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

use super::statement::{Client, Row, Statement};
use super::tables::{Present, Tables, column};
use crate::error::{Error, ErrorKind};
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::recovery::{Lapse, Survey};
use crate::lease::contract::store::{Claim, Claimed, Hold, Record, Store};
use crate::lease::stores::net::Resend;
use crate::lease::stores::net::{refused, unavailable};
use crate::timestamp::Timestamp;

/// How often `claim` tries. It needs another attempt only if a node was renewed or became free
/// while the claim was running.
const CLAIM_ATTEMPTS: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Rules<C> {
    pub(crate) client: C,
    pub(crate) tables: Tables,
}

impl<C: Client> Rules<C> {
    /// Runs statements on the primary. Returns `None` if a table does not exist.
    fn run(&self, mut statements: Vec<Statement>) -> Result<Option<Vec<Row>>, Error> {
        statements.insert(0, Statement::require_primary());
        self.client.transact(Resend::Allowed, statements)
    }

    /// Like `run`, for statements that return at most one row, on tables that were there just now.
    fn row(&self, statements: Vec<Statement>) -> Result<Row, Error> {
        Ok(self.run(statements)?.ok_or_else(dropped)?.concat())
    }

    fn present(&self) -> Result<Present, Error> {
        Ok(Present::from_row(&self.row(vec![self.tables.find()])?))
    }

    /// Creates whatever is not `present`, and runs the statements in the same transaction.
    fn create_and(&self, present: Present, statements: Vec<Statement>) -> Result<Row, Error> {
        let run = |present| self.row([self.tables.create(present), statements.clone()].concat());
        match run(present) {
            // Another role may have created the tables first, and only their owner can comment on them.
            Err(error) if error.kind() == ErrorKind::StoreRefused => match self.present()? {
                now if now == present || now.has_lost_marks() => Err(error),
                now => run(now),
            },
            outcome => outcome,
        }
    }

    fn decode(&self, name: &Name, rows: Option<Vec<Row>>) -> Result<Vec<Record>, Error> {
        rows.iter().flatten().map(|row| self.tables.record(name, row)).collect()
    }

    fn records(&self, name: &Name, nodes: &RangeInclusive<u32>) -> Result<Vec<Record>, Error> {
        self.decode(name, self.run(vec![self.tables.list(name, nodes)])?)
    }

    fn record(&self, hold: &Hold) -> Result<Option<Record>, Error> {
        Ok(self.records(&hold.namespace, &(hold.node..=hold.node))?.pop())
    }

    /// Runs an `UPDATE` of the held node's row, and returns whether the token matched.
    fn update(&self, hold: &Hold, statement: Statement) -> Result<bool, Error> {
        if self.run(vec![statement])?.is_some_and(|rows| !rows.is_empty()) {
            return Ok(true);
        }
        // No row matched, either because the token differs or because the row is damaged or too
        // new. Reading the row turns those last two cases into an error.
        self.record(hold).map(|_| false)
    }

    fn read_survey(&self, name: &Name) -> Result<Survey, Error> {
        let row = match self.run(vec![self.tables.survey(name)])? {
            Some(rows) => rows.concat(),
            None => self.row(vec![Tables::clock()])?,
        };
        self.tables.decode_survey(name, &row)
    }

    fn lost_marks(&self) -> Error {
        let table = self.tables.nodes();
        refused(format_args!(
            "the table {table} is gone, and its marks with it: run `coreflake fence` or Lease::fence, with the longest lease time of any namespace, to create it again"
        ))
    }
}

fn dropped() -> Error {
    unavailable("PostgreSQL: the records were dropped during the call")
}

impl<C: Client> Store for Rules<C> {
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error> {
        let present = self.present()?;
        if present.has_lost_marks() {
            return Err(self.lost_marks());
        }
        let row = self.create_and(present, self.tables.open(name, proposed))?;
        self.tables.namespace(name, &row)
    }

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        for _ in 0..CLAIM_ATTEMPTS {
            let rows = self.client.transact(Resend::Never, self.tables.claim(claim))?;
            let row = rows.ok_or_else(dropped)?.concat();
            if let (Some(node), Some(mark)) = (column(&row, 0), column(&row, 1)) {
                return Ok(Claimed::Granted { node, previous_mark: Timestamp::from_unix_ms(mark) });
            }
            let records = self.records(&claim.namespace, &claim.candidates)?;
            if let busy @ Claimed::Busy { .. } = claim.choose(&records) {
                return Ok(busy);
            }
            if let Some(busy) = self.read_survey(&claim.namespace)?.obstacle_to(claim)? {
                return Ok(busy);
            }
        }
        Err(unavailable("PostgreSQL: others kept taking the free nodes first"))
    }

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        self.update(hold, self.tables.extend(hold, mark))
    }

    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        self.update(hold, self.tables.release(hold, mark)).map(drop)
    }

    /// A list decides nothing, so it may come from a standby.
    fn list(&self, name: &Name) -> Result<Vec<Record>, Error> {
        let transact = |statement| self.client.transact(Resend::Allowed, vec![statement]);
        let rows = transact(self.tables.list(name, &(0..=u32::MAX)))?;
        if rows.is_none() {
            let found = transact(self.tables.find())?.unwrap_or_default().concat();
            if Present::from_row(&found).has_lost_marks() {
                return Err(self.lost_marks());
            }
        }
        self.decode(name, rows)
    }

    fn survey(&self, name: &Name) -> Result<Option<Survey>, Error> {
        self.read_survey(name).map(Some)
    }

    fn fence(&self, name: &Name, until: Timestamp) -> Result<(), Error> {
        let present = self.present()?;
        // Every namespace kept its marks in that one table.
        let fence = self.tables.fence(name, until, present.has_lost_marks());
        self.create_and(present, vec![fence]).map(drop)
    }

    fn has_lost(&self, lapse: &Lapse) -> Result<bool, Error> {
        Ok(lapse.shows_loss(self.record(&lapse.hold)?.as_ref()))
    }
}
