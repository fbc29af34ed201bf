//! Runs scripts of SQL through any version of `sqlx`, on either database.

use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::error::Error;
use crate::lease::stores::net::link::{Connection, DEFAULT_TIMEOUT, Link};
use crate::lease::stores::net::{Cause, Failure, refused, unavailable, with_cause};
use crate::lease::stores::postgres::statement::Row;

#[derive(Clone, Copy)]
pub(super) enum Database {
    Postgres,
    #[cfg(any(feature = "store-sqlx-0_8-mysql", feature = "store-sqlx-0_9-mysql"))]
    MySql,
}

impl Database {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Postgres => "PostgreSQL",
            #[cfg(any(feature = "store-sqlx-0_8-mysql", feature = "store-sqlx-0_9-mysql"))]
            Self::MySql => "MySQL",
        }
    }

    pub(super) fn named(self, error: Error) -> Error {
        error.reworded(format_args!("{}: {error}", self.name()))
    }
}

/// Why sqlx could not connect, or could not run a script.
pub(super) enum Problem {
    /// The database itself reported an error. Only MySQL gives it a number.
    Reported {
        sqlstate: String,
        #[allow(dead_code, reason = "a build may be without MySQL")]
        number: Option<u16>,
        message: String,
        cause: Cause,
    },
    /// TLS failed, as it does on a certificate that is not trusted.
    Tls(Error),
    Other(Error),
}

type Outcome<'a, T> = Pin<Box<dyn Future<Output = Result<T, Problem>> + 'a>>;

/// The connect options of one version of sqlx, for one database.
pub(super) trait Options: 'static {
    const DATABASE: Database;

    fn connect(self) -> Outcome<'static, Box<dyn Scripts>>;
}

/// A connection that [`Options`] made.
pub(super) trait Scripts {
    fn run(&mut self, script: String) -> Outcome<'_, Vec<Row>>;

    fn say_goodbye(self: Box<Self>) -> Outcome<'static, ()>;
}

impl Connection for Box<dyn Scripts> {
    async fn close(self) {
        // Every script has ended, so a failure changes nothing.
        let _ = self.say_goodbye().await;
    }
}

/// A login that the server refuses leaves a link without a connection.
impl<C: Connection> Connection for Option<C> {
    async fn close(self) {
        if let Some(connection) = self {
            connection.close().await;
        }
    }
}

type Connect = dyn Fn() -> Result<Outcome<'static, Box<dyn Scripts>>, Error> + Send + Sync;

#[derive(Clone)]
pub(super) struct Driver {
    pub(super) database: Database,
    pub(super) timeout: Duration,
    connect: Arc<Connect>,
}

/// The connection for one call of a store.
pub(super) struct Session {
    pub(super) timeout: Duration,
    link: Mutex<Link<Option<Box<dyn Scripts>>>>,
}

impl Driver {
    /// `options` is called for each connection, on a thread where it may block.
    pub(super) fn new<O: Options>(
        options: impl Fn() -> Result<O, Error> + Send + Sync + 'static,
    ) -> Self {
        let connect = Arc::new(move || options().map(O::connect));
        Self { database: O::DATABASE, timeout: DEFAULT_TIMEOUT, connect }
    }

    pub(super) fn connect(&self) -> Result<Session, Problem> {
        let connect = Arc::clone(&self.connect);
        let deadline = Instant::now() + self.timeout;
        let opening = Link::open(deadline, move || {
            let connecting = connect()?;
            Ok(async {
                Ok(match connecting.await {
                    Ok(connection) => (Some(connection), Ok(())),
                    Err(problem) => (None, Err(problem)),
                })
            })
        });
        let (link, login) = opening.map_err(Problem::Other)?.wait(deadline)?;
        login.map(|()| Session { timeout: self.timeout, link: Mutex::new(link) })
    }
}

impl Session {
    /// Sends the script as one message, and returns the rows of all its statements.
    pub(super) fn run(&self, script: String) -> Result<Vec<Row>, Problem> {
        let mut link = self.link.lock().unwrap_or_else(PoisonError::into_inner);
        link.run(self.timeout, async move |connection| match connection {
            Some(connection) => Ok(connection.run(script).await),
            None => Err(unavailable("the connection was closed").into()),
        })?
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        Self::Other(failure.into_error())
    }
}

/// Implements [`Options`] for one driver. `$sql` gives what `raw_sql` takes, and `$number` the
/// number of a database's error.
macro_rules! driver {
    ($sqlx:ident, $database:ident, $options:ty, |$script:ident| $sql:expr, |$report:ident| $number:expr) => {
        const _: () = {
            use $sqlx::{ConnectOptions, Row as _};

            struct Own(<$options as ConnectOptions>::Connection);
            type SqlxRow = <$sqlx::$database as $sqlx::Database>::Row;

            impl Options for $options {
                const DATABASE: Database = Database::$database;

                fn connect(self) -> Outcome<'static, Box<dyn Scripts>> {
                    Box::pin(async {
                        let options = self.disable_statement_logging();
                        let connection =
                            ConnectOptions::connect(&options).await.map_err(problem)?;
                        Ok(Box::new(Own(connection)) as Box<dyn Scripts>)
                    })
                }
            }

            impl Scripts for Own {
                fn run(&mut self, $script: String) -> Outcome<'_, Vec<Row>> {
                    Box::pin(async move {
                        let rows = $sqlx::raw_sql($sql).fetch_all(&mut self.0).await;
                        rows.map_err(problem)?
                            .iter()
                            .filter(|row| !row.is_empty())
                            .map(texts)
                            .collect()
                    })
                }

                fn say_goodbye(self: Box<Self>) -> Outcome<'static, ()> {
                    Box::pin(async move { $sqlx::Connection::close(self.0).await.map_err(problem) })
                }
            }

            fn texts(row: &SqlxRow) -> Result<Row, Problem> {
                let text = |index| row.try_get_unchecked(index).map(Option::unwrap_or_default);
                (0..row.len()).map(text).collect::<Result<_, _>>().map_err(problem)
            }

            fn problem(error: $sqlx::Error) -> Problem {
                use $sqlx::Error::{Configuration, Database, Io, Protocol, Tls};
                match &error {
                    Database($report) => Problem::Reported {
                        sqlstate: $report.code().unwrap_or_default().into(),
                        number: $number,
                        message: $report.message().into(),
                        cause: error.into(),
                    },
                    // rustls gives all its errors this kind.
                    Io(cause) if cause.kind() == std::io::ErrorKind::InvalidData => {
                        Problem::Tls(with_cause(refused(&error), error))
                    }
                    // sqlx lacks the account's way of logging in, and says so only in words.
                    Protocol(cause) if cause.contains("authentication") => {
                        Problem::Other(with_cause(refused(&error), error))
                    }
                    Configuration(_) | Tls(_) => Problem::Other(with_cause(refused(&error), error)),
                    _ => Problem::Other(with_cause(unavailable(&error), error)),
                }
            }
        };
    };
}

#[cfg(feature = "store-sqlx-0_8")]
driver!(sqlx08, Postgres, sqlx08::postgres::PgConnectOptions, |script| &script, |report| None);
#[cfg(feature = "store-sqlx-0_9")]
driver!(
    sqlx09,
    Postgres,
    sqlx09::postgres::PgConnectOptions,
    |script| sqlx09::AssertSqlSafe(script),
    |report| None
);
#[cfg(feature = "store-sqlx-0_8-mysql")]
driver!(sqlx08, MySql, sqlx08::mysql::MySqlConnectOptions, |script| &script, |report| {
    report.try_downcast_ref().map(sqlx08::mysql::MySqlDatabaseError::number)
});
#[cfg(feature = "store-sqlx-0_9-mysql")]
driver!(
    sqlx09,
    MySql,
    sqlx09::mysql::MySqlConnectOptions,
    |script| sqlx09::AssertSqlSafe(script),
    |report| { report.try_downcast_ref().map(sqlx09::mysql::MySqlDatabaseError::number) }
);
