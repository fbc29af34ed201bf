//! The rules' records in PostgreSQL's two tables, through any client.

use std::ops::RangeInclusive;

use super::statement::{Client, Row, Statement};
use super::tables::{Present, Tables};
use crate::error::{Error, ErrorKind};
use crate::lease::contract::backend::{Backend, Change, Header, NodeWrite, Nodes, Versioned};
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::rules::Rules;
use crate::lease::contract::store::{Store, pass_every_call_on};
use crate::lease::stores::net::{Resend, dropped_during_the_call, refused, tables_are_missing};
use crate::timestamp::Timestamp;

#[derive(Clone, Debug)]
pub(crate) struct Database<C> {
    pub(crate) client: C,
    pub(crate) tables: Tables,
}

impl<C: Client> Database<C> {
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

    /// Runs a statement of a holder that restores what the store has lost. It creates nothing.
    fn recover(&self, statement: Statement) -> Result<Row, Error> {
        Ok(self.run(vec![statement])?.ok_or_else(|| tables_are_missing("PostgreSQL"))?.concat())
    }

    fn lost_marks(&self) -> Error {
        let table = self.tables.nodes();
        refused(format_args!(
            "the table {table} is gone, and its marks with it: run `coreflake fence` or Lease::fence, with the longest lease time of any namespace, to create it again"
        ))
    }
}

fn dropped() -> Error {
    dropped_during_the_call("PostgreSQL")
}

impl<C: Client> Store for Database<C> {
    pass_every_call_on!(this => Rules(this));
}

impl<C: Client> Backend for Database<C> {
    type Version = ();

    fn read_header(&self, name: &Name) -> Result<Header<()>, Error> {
        let row = match self.run(vec![self.tables.read_header(name)])? {
            Some(rows) => rows.concat(),
            None => self.row(vec![Tables::clock()])?,
        };
        self.tables.decode_header(name, &row)
    }

    fn write_namespace(
        &self,
        name: &Name,
        new: &Namespace,
        old: Option<&Versioned<Namespace, ()>>,
    ) -> Result<bool, Error> {
        let write = self.tables.write_namespace(name, new, old.map(|old| &old.value));
        if name.is_for_recovery() {
            return Ok(!self.recover(write)?.is_empty());
        }
        let present = self.present()?;
        if present.has_lost_marks() {
            return Err(self.lost_marks());
        }
        Ok(!self.create_and(present, vec![write])?.is_empty())
    }

    /// The statement never lowers a fence, which serves in place of a look at the old one.
    fn write_fence(
        &self,
        name: &Name,
        new: Timestamp,
        _: Option<&Versioned<Timestamp, ()>>,
    ) -> Result<bool, Error> {
        if name.is_for_recovery() {
            return self.recover(self.tables.fence(name, new, false)).map(|_| true);
        }
        let present = self.present()?;
        // Every namespace kept its marks in that one table.
        let fence = self.tables.fence(name, new, present.has_lost_marks());
        self.create_and(present, vec![fence]).map(|_| true)
    }

    fn read_nodes(&self, name: &Name, nodes: &RangeInclusive<u32>) -> Result<Nodes<()>, Error> {
        let rows = self.run(vec![self.tables.read_nodes(name, nodes)])?;
        Ok(self.tables.decode_nodes(name, &rows.unwrap_or_default()))
    }

    /// A list decides nothing, so it may come from a standby.
    fn list_nodes(&self, name: &Name) -> Result<Nodes<()>, Error> {
        let transact = |statement| self.client.transact(Resend::Allowed, vec![statement]);
        let rows = transact(self.tables.read_nodes(name, &(0..=u32::MAX)))?;
        if rows.is_none() {
            let found = transact(self.tables.find())?.unwrap_or_default().concat();
            if Present::from_row(&found).has_lost_marks() {
                return Err(self.lost_marks());
            }
        }
        Ok(self.tables.decode_nodes(name, &rows.unwrap_or_default()))
    }

    fn write_node(&self, write: &NodeWrite<'_, ()>) -> Result<bool, Error> {
        match self.client.transact(write.change.into(), vec![self.tables.write_node(write)])? {
            None if write.change == Change::Claim => Err(dropped()),
            rows => Ok(rows.is_some_and(|rows| !rows.is_empty())),
        }
    }
}
