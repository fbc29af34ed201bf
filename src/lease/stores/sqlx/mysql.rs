//! MySQL and MariaDB as a compare-and-set store: one table, with a row for each key.

use super::drivers::{Database, Driver, Problem, Session};
use crate::error::Error;
use crate::lease::contract::compare_and_set::{CompareAndSet, Entries, Entry};
use crate::lease::contract::namespace::Name;
use crate::lease::stores::net::durability::Durability;
use crate::lease::stores::net::{
    Call, dropped_during_the_call, refused, tables_are_missing, unavailable, with_cause,
};
use crate::lease::stores::postgres::statement::{Row, hex};
use crate::timestamp::Timestamp;

const NO_SUCH_TABLE: &str = "42S02";
const DUPLICATE_KEY: &str = "23000";
/// An SQL condition. The setting is a number on some servers, and a word on others.
const IS_PRIMARY: &str = "CAST(@@read_only AS CHAR) IN ('0', 'OFF')";
/// The clock, and the settings that decide whether a commit survives a crash.
const SERVER_STATE: &str = "CAST(1000 * UNIX_TIMESTAMP(NOW(3)) AS SIGNED),
    @@innodb_flush_log_at_trx_commit, NOT @@log_bin OR @@sync_binlog = 1";

const MUST_CHANGE_PASSWORD: u16 = 1820;
const TABLE: &str = "coreflake_records";

/// The numbers of errors that last until someone changes an account or a setting, though their
/// SQLSTATE does not say so. In order: the host is blocked or not allowed; the way of logging in is
/// not supported or not loaded; the password has expired; the account is locked, or blocked after
/// failed logins, on MySQL and then on MariaDB; TLS is required; the isolation level does not allow
/// `binlog_format = STATEMENT`.
const LASTING_ERRORS: [u16; 11] =
    [1129, 1130, 1251, 1524, 1862, 3118, 3955, 4150, 4151, 3159, 1665];
/// A user's limits on connections and requests have the SQLSTATE of a missing privilege.
const PASSING_ERRORS: [u16; 2] = [1203, 1226];

pub(super) struct Table {
    session: Session,
    schema: Option<String>,
    durability: Durability,
    call: Call,
}

fn table_in(schema: Option<&str>) -> String {
    schema.map(|name| format!("`{}`.", name.replace('`', "``"))).unwrap_or_default() + TABLE
}

/// The columns are binary, so that no collation takes two different values for equal.
pub(super) fn script(schema: Option<&str>) -> String {
    let lines = [
        &format!("CREATE TABLE IF NOT EXISTS {} (", table_in(schema)),
        "    namespace varbinary(64) NOT NULL,",
        "    record_key varbinary(32) NOT NULL,",
        "    record varbinary(1024) NOT NULL,",
        "    PRIMARY KEY (namespace, record_key)",
        ") ENGINE = InnoDB",
        "COMMENT = 'coreflake: the time up to which each node is used. Dropping or emptying it can repeat IDs.';\n",
    ];
    lines.join("\n")
}

impl Table {
    pub(super) fn connect(
        driver: &Driver,
        schema: Option<&str>,
        durability: Durability,
        call: Call,
    ) -> Result<Self, Error> {
        let session = driver.connect().map_err(to_error)?;
        let table = Self { session, schema: schema.map(String::from), durability, call };
        table.check_engine().map(|()| table)
    }

    fn name(&self) -> String {
        table_in(self.schema.as_deref())
    }

    fn check_engine(&self) -> Result<(), Error> {
        let schema = self.schema.as_ref().map(|it| format!("CONVERT(x'{}' USING utf8)", hex(it)));
        let rows = self.run(&format!(
            "SELECT engine FROM information_schema.tables
            WHERE table_schema = {} AND table_name = '{TABLE}'
                AND engine IN ('MEMORY', 'MyISAM', 'BLACKHOLE')",
            schema.as_deref().unwrap_or("DATABASE()")
        ));
        let Some(engine) = rows.map_err(to_error)?.concat().pop() else { return Ok(()) };
        let problem = format_args!(
            "MySQL: the table has the engine {engine}, so it could lose a mark and repeat IDs: run `ALTER TABLE {} ENGINE = InnoDB`",
            self.name()
        );
        // That engine keeps nothing even while the server runs.
        if engine == "BLACKHOLE" { Err(refused(problem)) } else { self.durability.object(problem) }
    }

    /// Each statement commits by itself, so a client that is paused holds no lock.
    fn run(&self, sql: &str) -> Result<Vec<Row>, Problem> {
        self.session.run(format!("SET autocommit = 1; {sql}"))
    }

    fn select(&self, condition: &str) -> Result<Entries, Error> {
        let table = self.name();
        let select =
            format!("SELECT record_key, CAST(record AS CHAR) FROM {table} WHERE {condition}");
        let state = format!("SELECT {IS_PRIMARY}, {SERVER_STATE}");
        let rows = match self.run(&format!("{state}; {select}")) {
            Err(problem) if has_sqlstate(&problem, NO_SUCH_TABLE) => self.run(&state),
            rows => rows,
        };
        let mut rows = rows.map_err(to_error)?.into_iter();
        let now = check_server(&rows.next().unwrap_or_default(), self.durability);
        let now = now.map_err(|error| Database::MySql.named(error))?;
        let entries = rows.filter_map(|row| row.try_into().ok());
        Ok(Entries::new(entries.map(|[key, value]: [String; 2]| Entry::new(key, value)), now))
    }
}

fn has_sqlstate(problem: &Problem, wanted: &str) -> bool {
    matches!(problem, Problem::Reported { sqlstate, .. } if sqlstate == wanted)
}

fn to_error(problem: Problem) -> Error {
    Database::MySql.named(match problem {
        Problem::Reported { sqlstate, number, message, cause } => {
            with_cause(server_error(&sqlstate, number.unwrap_or_default(), &message), cause)
        }
        Problem::Tls(error) => error.reworded(format_args!(
            "{error}. The certificate that MySQL makes for itself has no host name. For that one, copy ca.pem from the server's data directory, and add ssl-mode=verify_ca&ssl-ca=ca.pem to the URL"
        )),
        Problem::Other(error) => error,
    })
}

/// Classes an error from the server by whether a retry may help.
fn server_error(sqlstate: &str, number: u16, message: &str) -> Error {
    if number == MUST_CHANGE_PASSWORD {
        // The server's own message asks for a statement that the store would have to run.
        return refused("the account's password has expired");
    }
    // In order: bad data, a refused login, no database, and a missing privilege.
    let is_lasting = ["22", "28", "3D", "42"].iter().any(|it| sqlstate.starts_with(it))
        && !PASSING_ERRORS.contains(&number)
        || LASTING_ERRORS.contains(&number);
    let text = format_args!("{message} (error {number})");
    if is_lasting { refused(text) } else { unavailable(text) }
}

/// Reads `IS_PRIMARY` and `SERVER_STATE`, and returns the server's clock.
fn check_server(row: &[String], durability: Durability) -> Result<Option<Timestamp>, Error> {
    let ["1", now, flush, syncs_log] = Vec::from_iter(row.iter().map(String::as_str))[..] else {
        return Err(unavailable("it is read-only, and a lease needs the primary"));
    };
    match (flush, syncs_log) {
        // MariaDB's value 3 syncs the commit itself, and so does not depend on the binary log.
        ("1", "1") | ("3", _) => {}
        ("1", _) => durability.object(
            "the binary log is on and sync_binlog is not 1, so a crash could lose a mark and repeat IDs: run `SET GLOBAL sync_binlog = 1`, and put that value in its configuration too",
        )?,
        _ => durability.object(format_args!(
            "innodb_flush_log_at_trx_commit is {flush}, so a crash could lose a mark and repeat IDs: run `SET GLOBAL innodb_flush_log_at_trx_commit = 1`, and put that value in its configuration too"
        ))?,
    }
    Ok(now.parse().ok().map(Timestamp::from_unix_ms))
}

fn row_of(name: &Name, key: &str) -> String {
    format!("namespace = x'{}' AND record_key = x'{}'", hex(name.as_str()), hex(key))
}

impl CompareAndSet for Table {
    fn read(&self, name: &Name, key: &str) -> Result<Entries, Error> {
        self.select(&row_of(name, key))
    }

    fn read_all(&self, name: &Name) -> Result<Entries, Error> {
        self.select(&format!("namespace = x'{}'", hex(name.as_str())))
    }

    fn write(
        &self,
        name: &Name,
        key: &str,
        value: &str,
        old: Option<&Entry>,
    ) -> Result<bool, Error> {
        let table = self.name();
        let value = hex(value);
        let change = match old {
            Some(old) => format!(
                "UPDATE {table} SET record = x'{value}' WHERE {} AND record = x'{}' AND @is_primary",
                row_of(name, key),
                hex(&old.value)
            ),
            None => format!(
                "INSERT INTO {table} (namespace, record_key, record)
                SELECT x'{}', x'{}', x'{value}' FROM DUAL WHERE @is_primary",
                hex(name.as_str()),
                hex(key)
            ),
        };
        // A privileged user could still write to a server that has just become a replica. The test
        // for that goes through a variable, whose value the binary log records. A replica that runs
        // the logged statement would otherwise find itself read-only, and write nothing.
        //
        // sqlx asks the server to count the rows that matched, even if their value stays the same.
        let sql = format!("SET @is_primary = ({IS_PRIMARY}); {change}; SELECT ROW_COUNT()");
        let outcome = match self.run(&sql) {
            Err(problem) if has_sqlstate(&problem, NO_SUCH_TABLE) => match old {
                Some(_) => return Ok(false),
                None if name.is_for_recovery() => return Err(tables_are_missing("MySQL")),
                // A claim may come from a running holder too.
                None if self.call == Call::Claim => return Err(dropped_during_the_call("MySQL")),
                None => self.run(&(script(self.schema.as_deref()) + &sql)),
            },
            outcome => outcome,
        };
        match outcome {
            Ok(rows) => Ok(rows == [["1"]]),
            Err(problem) if has_sqlstate(&problem, DUPLICATE_KEY) => Ok(false),
            Err(problem) => Err(to_error(problem)),
        }
    }
}
