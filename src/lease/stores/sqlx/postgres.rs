//! PostgreSQL's transactions, as scripts for `sqlx`.

use std::time::{Duration, Instant};

use super::drivers::{Database, Driver, Problem, Session};
use crate::error::Error;
use crate::lease::stores::net::{Resend, unavailable, with_cause};
use crate::lease::stores::postgres::inspection::{Findings, Inspection};
use crate::lease::stores::postgres::statement::{
    Client, NO_SUCH_TABLE, Row, Statement, Value, script, server_error,
};
use crate::os;

/// Ends each transaction on a server with synchronous standbys.
const HAS_WRITTEN: &str = "SELECT (txid_current_if_assigned() IS NOT NULL)::text";
/// Whether as many synchronous standbys as a commit waits for have the log up to `$1`.
const IS_REPLICATED: &str = "SELECT (count(*) >= coalesce(
        substring(current_setting('synchronous_standby_names') FROM '([0-9]+)[[:space:]]*[(]')::int, 1
    ))::text
    FROM pg_stat_replication WHERE sync_state IN ('sync', 'quorum') AND flush_lsn >= $1::pg_lsn";
const STANDBY_POLL: Duration = Duration::from_millis(5);

pub(super) struct SqlxClient {
    session: Session,
    waits_for_standbys: bool,
}

impl SqlxClient {
    pub(super) fn connect(driver: &Driver, inspection: &Inspection) -> Result<Self, Error> {
        let session = driver.connect().map_err(to_error)?;
        let rows = session.run(script(session.timeout, &inspection.statements()));
        let Findings { has_synchronous_standbys, may_see_standbys, user, .. } = inspection
            .judge(&rows.map_err(to_error)?)
            .map_err(|it| Database::Postgres.named(it))?;
        if has_synchronous_standbys && !may_see_standbys {
            // `pg_read_all_stats` would do, but Neon lets its users grant only this wider role.
            inspection.durability.object(format_args!(
                "PostgreSQL: SqlxStore cannot see whether a commit has reached the synchronous standby: run `GRANT pg_monitor TO {user}`, or use PostgresStore"
            ))?;
        }
        let waits_for_standbys = has_synchronous_standbys && inspection.durability.is_required();
        Ok(Self { session, waits_for_standbys })
    }

    fn run(&self, statements: &[Statement]) -> Result<Vec<Row>, Problem> {
        self.session.run(script(self.session.timeout, statements))
    }

    /// If a commit's wait for the standbys is cancelled, it succeeds with only a warning, which
    /// sqlx does not pass on. A failover could lose that commit, so we look at the standbys ourselves.
    fn wait_for_standbys(&self) -> Result<(), Error> {
        let ask = |statement| Ok(self.run(&[statement]).map_err(to_error)?.concat().concat());
        let committed: Result<String, Error> =
            ask(Statement::new("SELECT pg_current_wal_flush_lsn()::text", []));
        let is_replicated = Statement::new(IS_REPLICATED, [Value::Text(committed?)]);
        let deadline = Instant::now() + self.session.timeout;
        let mut pause = STANDBY_POLL;
        while ask(is_replicated.clone())? != "true" {
            if Instant::now() + pause > deadline {
                return Err(unavailable(
                    "PostgreSQL: synchronous replication has not confirmed the commit",
                ));
            }
            os::sleep(pause);
            pause *= 2;
        }
        Ok(())
    }
}

impl Client for SqlxClient {
    fn transact(
        &self,
        _: Resend,
        mut statements: Vec<Statement>,
    ) -> Result<Option<Vec<Row>>, Error> {
        if self.waits_for_standbys {
            statements.push(Statement::new(HAS_WRITTEN, []));
        }
        let mut rows = match self.run(&statements) {
            Err(Problem::Reported { sqlstate, .. }) if sqlstate == NO_SUCH_TABLE => {
                return Ok(None);
            }
            rows => rows.map_err(to_error)?,
        };
        if self.waits_for_standbys && rows.pop().is_none_or(|row| row != ["false"]) {
            self.wait_for_standbys()?;
        }
        Ok(Some(rows))
    }
}

fn to_error(problem: Problem) -> Error {
    Database::Postgres.named(match problem {
        Problem::Reported { sqlstate, message, cause, .. } => {
            with_cause(server_error(&sqlstate, &message), cause)
        }
        Problem::Tls(error) | Problem::Other(error) => error,
    })
}
