//! What the rules ask of a PostgreSQL client: to run some statements as one transaction.

use std::fmt::Write;
use std::time::Duration;

use crate::error::Error;
use crate::lease::stores::net::Resend;
use crate::lease::stores::net::{refused, unavailable};

/// The SQLSTATE for a table that does not exist.
pub(crate) const NO_SUCH_TABLE: &str = "42P01";

/// The SQLSTATE for an `ON CONFLICT` that names no key of its table.
const NO_SUCH_KEY: &str = "42P10";

/// PgBouncer says this about a `BEGIN` if it hands out connections for single statements.
pub(crate) const STATEMENT_MODE: &str = "transaction blocks not allowed";

/// A row's columns. Every statement returns only text.
pub(crate) type Row = Vec<String>;

#[derive(Clone)]
pub(crate) struct Statement {
    /// It refers to the values as `$1`, `$2` and so on.
    pub(crate) sql: String,
    pub(crate) values: Vec<Value>,
}

#[derive(Clone)]
pub(crate) enum Value {
    Text(String),
    Integer(i64),
}

impl Statement {
    pub(crate) fn new(sql: impl Into<String>, values: impl Into<Vec<Value>>) -> Self {
        Self { sql: sql.into(), values: values.into() }
    }

    /// Fails on a standby, whose rows may be out of date, and does nothing on a primary.
    pub(crate) fn require_primary() -> Self {
        Self::new("SELECT txid_current() WHERE pg_is_in_recovery()", [])
    }
}

pub(crate) trait Client: Send + Sync + 'static {
    /// Runs the statements as one transaction with [`settings`], and returns all rows that have columns. It
    /// returns `None` if a table does not exist.
    ///
    /// It must send them all at once. A client that was paused between two of them would hold its
    /// locks, and block every other start.
    fn transact(
        &self,
        resend: Resend,
        statements: Vec<Statement>,
    ) -> Result<Option<Vec<Row>>, Error>;
}

/// Settings for one transaction, so that it does not depend on the server's.
///
/// The time-outs make the server give a request up when we do, so that abandoned ones do not pile
/// up. Warnings are on because a commit that reached no standby is reported only as one.
pub(crate) fn settings(timeout: Duration) -> String {
    let timeout = timeout.as_millis();
    format!(
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
        SET LOCAL synchronous_commit = on;
        SET LOCAL client_min_messages = warning;
        SET LOCAL statement_timeout = {timeout};
        SET LOCAL idle_in_transaction_session_timeout = {timeout}"
    )
}

/// The statements as one text, which the server runs as one transaction without a `BEGIN`.
pub(crate) fn script(timeout: Duration, statements: &[Statement]) -> String {
    let statements = statements.iter().map(with_values);
    Vec::from_iter([settings(timeout)].into_iter().chain(statements)).join(";\n")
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

/// Values cannot be bound to a script of several statements. So text goes into the script as hex
/// digits, which no setting of the server can make into SQL.
pub(crate) fn hex(text: &str) -> String {
    text.bytes().fold(String::new(), |mut digits, byte| {
        // Writing to a `String` cannot fail.
        let _ = write!(digits, "{byte:02x}");
        digits
    })
}

/// Classes an error from the server by whether a retry may help.
pub(crate) fn server_error(sqlstate: &str, message: &str) -> Error {
    // In order: connection failure, read-only server, idle transaction, rollback, lack of resources,
    // lock not available, shutdown or time-out, I/O error, internal error.
    const TEMPORARY: [&str; 9] = ["08", "25006", "25P03", "40", "53", "55P03", "57", "58", "XX000"];
    // PgBouncer reports every error as a connection failure, so its permanent errors can only be
    // recognized by their text.
    const POOLER_REFUSALS: [&str; 5] = [
        "authentication failed",
        "no such",
        "SSL required",
        "unsupported startup parameter",
        STATEMENT_MODE,
    ];

    let is_temporary = TEMPORARY.iter().any(|class| sqlstate.starts_with(class))
        && !POOLER_REFUSALS.iter().any(|words| message.contains(words));
    let text = format_args!("{message} (SQLSTATE {sqlstate})");
    match is_temporary {
        false if sqlstate == NO_SUCH_KEY => refused(
            "a table of leases has no primary key. If a restore is under way, let it finish. Otherwise add the keys that create_tables_sql gives",
        ),
        // A standby and a read-only primary have the same SQLSTATE.
        true if message.ends_with("during recovery") => {
            unavailable("it is a read-only standby, and a lease needs the primary")
        }
        true => unavailable(text),
        false => refused(text),
    }
}
