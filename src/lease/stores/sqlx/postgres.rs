//! PostgreSQL's transactions, as scripts for `sqlx`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::drivers::{Driver, Report, hex};
use crate::error::Error;
use crate::lease::stores::postgres::statement::{
    Client, NO_SUCH_TABLE, Row, Statement, Value, begin, server_error,
};
use crate::lease::stores::server::request::Resend;

impl Client for Driver {
    fn transact(&self, _: Resend, statements: Vec<Statement>) -> Result<Option<Vec<Row>>, Error> {
        let statements = Vec::from_iter(statements.iter().map(with_values)).join(";\n");
        match self.run(format!("{};\n{statements};\nCOMMIT", begin(self.timeout)))? {
            Ok(rows) => Ok(Some(rows)),
            Err(Report { sqlstate, .. }) if sqlstate == NO_SUCH_TABLE => Ok(None),
            Err(Report { sqlstate, message }) => Err(self.named(server_error(&sqlstate, &message))),
        }
    }
}

/// Writes each value in the place of its `$n`. A quoted name, such as the schema's, is left alone.
fn with_values(statement: &Statement) -> String {
    let fill = |sql: &str| {
        // The highest number goes first, because `$1` is also the start of `$10`.
        statement.values.iter().enumerate().rev().fold(sql.into(), |sql: String, (index, value)| {
            let literal = match value {
                Value::Text(text) => {
                    format!("convert_from(decode('{}', 'hex'), 'UTF8')", hex(text))
                }
                Value::Integer(integer) => format!("({integer})::bigint"),
            };
            sql.replace(&format!("${}", index + 1), &literal)
        })
    };
    let parts = statement.sql.split('"').enumerate();
    let parts = parts.map(|(index, part)| if index % 2 == 0 { fill(part) } else { part.into() });
    Vec::from_iter(parts).join("\"")
}
