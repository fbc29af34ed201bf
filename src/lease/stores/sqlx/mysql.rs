//! MySQL and MariaDB as a compare-and-set store: one table, with a row for each key.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::SqlxStore;
use super::drivers::{Driver, Report};
use crate::error::Error;
use crate::lease::contract::compare_and_set::{CompareAndSet, Entries, Entry};
use crate::lease::contract::namespace::Name;
use crate::lease::stores::net::{refused, unavailable};
use crate::lease::stores::postgres::statement::{Row, hex};
use crate::timestamp::Timestamp;

const NO_SUCH_TABLE: &str = "42S02";
const DUPLICATE_KEY: &str = "23000";
/// An SQL condition. The setting is a number on some servers, and a word on others.
const IS_PRIMARY: &str = "CAST(@@read_only AS CHAR) IN ('0', 'OFF')";
/// The clock, and the settings that decide whether a commit survives a crash.
const SERVER_STATE: &str = "CAST(1000 * UNIX_TIMESTAMP(NOW(3)) AS SIGNED),
    @@innodb_flush_log_at_trx_commit, NOT @@log_bin OR @@sync_binlog = 1";

pub(super) struct Table {
    driver: Driver,
    name: String,
}

impl Table {
    pub(super) fn of(store: &SqlxStore) -> Self {
        let schema = store.schema.as_ref().map(|name| format!("`{}`.", name.replace('`', "``")));
        Self {
            driver: store.driver.clone(),
            name: schema.unwrap_or_default() + "coreflake_records",
        }
    }

    /// The columns are binary, so that no collation takes two different values for equal.
    pub(super) fn script(&self) -> String {
        let lines = [
            &format!("CREATE TABLE IF NOT EXISTS {} (", self.name),
            "    namespace varbinary(64) NOT NULL,",
            "    record_key varbinary(32) NOT NULL,",
            "    record varbinary(1024) NOT NULL,",
            "    PRIMARY KEY (namespace, record_key)",
            ") ENGINE = InnoDB",
            "COMMENT = 'coreflake: the time up to which each node is used. Dropping or emptying it can repeat IDs.';\n",
        ];
        lines.join("\n")
    }

    /// Each statement commits by itself, so a client that is paused holds no lock.
    fn run(&self, sql: &str) -> Result<Result<Vec<Row>, Report>, Error> {
        self.driver.run(format!("SET autocommit = 1; {sql}"))
    }

    fn select(&self, condition: &str) -> Result<Entries, Error> {
        let select =
            format!("SELECT record_key, CAST(record AS CHAR) FROM {} WHERE {condition}", self.name);
        let state = format!("SELECT {IS_PRIMARY}, {SERVER_STATE}");
        let rows = match self.run(&format!("{state}; {select}"))? {
            Err(report) if report.sqlstate == NO_SUCH_TABLE => self.run(&state)?,
            rows => rows,
        };
        let mut rows = rows.map_err(|report| self.error(&report))?.into_iter();
        let now =
            check_server(&rows.next().unwrap_or_default()).map_err(|it| self.driver.named(it))?;
        let entries = rows.filter_map(|row| row.try_into().ok());
        Ok(Entries::new(entries.map(|[key, value]: [String; 2]| Entry::new(key, value)), now))
    }

    fn error(&self, Report { sqlstate, message }: &Report) -> Error {
        // In order: bad data, a refused login, no database, and a missing privilege. MySQL puts a
        // user's limit on connections in that last class too.
        let is_permanent = ["22", "28", "3D", "42"].iter().any(|class| sqlstate.starts_with(class))
            && !message.contains("max_user_connections");
        let text = format_args!("{message} (SQLSTATE {sqlstate})");
        self.driver.named(if is_permanent { refused(text) } else { unavailable(text) })
    }
}

/// Reads `IS_PRIMARY` and `SERVER_STATE`, and returns the server's clock.
fn check_server(row: &[String]) -> Result<Option<Timestamp>, Error> {
    match Vec::from_iter(row.iter().map(String::as_str))[..] {
        // MariaDB's value 3 syncs the commit itself, and so does not depend on the binary log.
        ["1", now, "1", "1"] | ["1", now, "3", _] => {
            Ok(now.parse().ok().map(Timestamp::from_unix_ms))
        }
        ["1", _, "1", _] => Err(refused(
            "the binary log is on and sync_binlog is not 1, so a crash could lose a mark and repeat IDs: set it to 1",
        )),
        ["1", _, flush, _] => Err(refused(format_args!(
            "innodb_flush_log_at_trx_commit is {flush}, so a crash could lose a mark and repeat IDs: set it to 1"
        ))),
        _ => Err(unavailable("it is read-only, and a lease needs the primary")),
    }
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
        let (table, value) = (&self.name, hex(value));
        // A privileged user could still write to a server that has just become a replica.
        let change = match old {
            Some(old) => format!(
                "UPDATE {table} SET record = x'{value}' WHERE {} AND record = x'{}' AND {IS_PRIMARY}",
                row_of(name, key),
                hex(&old.value)
            ),
            None => format!(
                "INSERT INTO {table} (namespace, record_key, record)
                SELECT x'{}', x'{}', x'{value}' FROM DUAL WHERE {IS_PRIMARY}",
                hex(name.as_str()),
                hex(key)
            ),
        };
        // sqlx asks the server to count the rows that matched, even if their value stays the same.
        let sql = format!("{change}; SELECT ROW_COUNT()");
        let outcome = match self.run(&sql)? {
            Err(report) if report.sqlstate == NO_SUCH_TABLE => self.run(&(self.script() + &sql))?,
            outcome => outcome,
        };
        match outcome {
            Ok(rows) => Ok(rows == [["1"]]),
            Err(report) if report.sqlstate == DUPLICATE_KEY => Ok(false),
            Err(report) => Err(self.error(&report)),
        }
    }
}
