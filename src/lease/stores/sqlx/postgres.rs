//! PostgreSQL's transactions, as scripts for `sqlx`.

use alloc::vec::Vec;

use super::drivers::{Driver, Report};
use crate::error::Error;
use crate::lease::stores::net::Resend;
use crate::lease::stores::postgres::statement::{
    Client, NO_SUCH_TABLE, Row, Statement, script, server_error,
};

impl Client for Driver {
    fn transact(&self, _: Resend, statements: Vec<Statement>) -> Result<Option<Vec<Row>>, Error> {
        match self.run(script(self.timeout, &statements))? {
            Ok(rows) => Ok(Some(rows)),
            Err(Report { sqlstate, .. }) if sqlstate == NO_SUCH_TABLE => Ok(None),
            Err(Report { sqlstate, message }) => Err(self.named(server_error(&sqlstate, &message))),
        }
    }
}
