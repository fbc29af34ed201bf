//! Runs a script of SQL through any version of `sqlx`, on either database.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::pin::Pin;
use core::time::Duration;

use super::SqlxStore;
use crate::error::Error;
use crate::lease::stores::net::request::{self, DEFAULT_TIMEOUT};
use crate::lease::stores::net::{refused, unavailable};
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
}

/// An error that the database itself reported.
pub(super) struct Report {
    pub(super) sqlstate: String,
    pub(super) message: String,
}

type Outcome = Result<Result<Vec<Row>, Report>, Error>;
type Run = dyn Fn(String) -> Pin<Box<dyn Future<Output = Outcome>>> + Send + Sync;

#[derive(Clone)]
pub(super) struct Driver {
    pub(super) database: Database,
    pub(super) timeout: Duration,
    run: Arc<Run>,
}

impl Driver {
    /// Sends the script as one message, and returns the rows of all its statements.
    pub(super) fn run(&self, script: String) -> Outcome {
        let run = Arc::clone(&self.run);
        request::run(self.timeout, move || Ok(run(script))).map_err(|error| self.named(error))
    }

    pub(super) fn named(&self, error: Error) -> Error {
        Error::new(error.kind(), format_args!("{}: {error}", self.database.name()))
    }
}

/// Lets a store be made from one driver's pool and options. `$sql` gives what `raw_sql` takes.
macro_rules! driver {
    ($sqlx:ident, $driver:ty, $options:ty, $database:ident, |$script:ident| $sql:expr) => {
        const _: () = {
            use $sqlx::{ConnectOptions, Connection, Pool, Row as _};

            async fn run(
                options: Arc<$options>,
                $script: String,
            ) -> Result<Vec<Row>, $sqlx::Error> {
                let options = <$options>::clone(&options).disable_statement_logging();
                let mut connection = options.connect().await?;
                let rows = $sqlx::raw_sql($sql).fetch_all(&mut connection).await;
                // The script has run, so a failure to say goodbye changes nothing.
                let _ = connection.close().await;
                let texts = |row: &<$driver as $sqlx::Database>::Row| {
                    let text = |index| row.try_get_unchecked(index).map(Option::unwrap_or_default);
                    (0..row.len()).map(text).collect()
                };
                rows?.iter().filter(|row| !row.is_empty()).map(texts).collect()
            }

            fn to_outcome(error: $sqlx::Error) -> Outcome {
                use $sqlx::Error::{Configuration, Database, Io, Tls};
                match &error {
                    Database(report) => Ok(Err(Report {
                        sqlstate: report.code().unwrap_or_default().into(),
                        message: report.message().into(),
                    })),
                    Io(cause) if cause.kind() == std::io::ErrorKind::InvalidData => {
                        Err(refused(error))
                    }
                    Configuration(_) | Tls(_) => Err(refused(error)),
                    _ => Err(unavailable(error)),
                }
            }

            fn store(options: impl Fn() -> Arc<$options> + Send + Sync + 'static) -> SqlxStore {
                let run: Arc<Run> = Arc::new(move |script| {
                    let rows = run(options(), script);
                    Box::pin(async { rows.await.map_or_else(to_outcome, |rows| Ok(Ok(rows))) })
                });
                let driver =
                    Driver { database: Database::$database, timeout: DEFAULT_TIMEOUT, run };
                SqlxStore { driver, schema: None }
            }

            impl From<&Pool<$driver>> for SqlxStore {
                fn from(pool: &Pool<$driver>) -> Self {
                    let pool = pool.clone();
                    store(move || pool.connect_options())
                }
            }

            impl From<$options> for SqlxStore {
                fn from(options: $options) -> Self {
                    let options = Arc::new(options);
                    store(move || Arc::clone(&options))
                }
            }
        };
    };
}

#[cfg(feature = "store-sqlx-0_8")]
driver!(sqlx08, sqlx08::Postgres, sqlx08::postgres::PgConnectOptions, Postgres, |script| &script);
#[cfg(feature = "store-sqlx-0_8-mysql")]
driver!(sqlx08, sqlx08::MySql, sqlx08::mysql::MySqlConnectOptions, MySql, |script| &script);
#[cfg(feature = "store-sqlx-0_9")]
driver!(sqlx09, sqlx09::Postgres, sqlx09::postgres::PgConnectOptions, Postgres, |script| {
    sqlx09::AssertSqlSafe(script)
});
#[cfg(feature = "store-sqlx-0_9-mysql")]
driver!(sqlx09, sqlx09::MySql, sqlx09::mysql::MySqlConnectOptions, MySql, |script| {
    sqlx09::AssertSqlSafe(script)
});

/// The store at a `mysql://` URL, as the newest version of sqlx in this build reads it.
#[cfg(any(feature = "store-sqlx-0_8-mysql", feature = "store-sqlx-0_9-mysql"))]
pub(crate) fn mysql_store_at(url: &str) -> Result<SqlxStore, Error> {
    #[cfg(not(feature = "store-sqlx-0_9-mysql"))]
    use sqlx08::mysql::{MySqlConnectOptions, MySqlSslMode};
    #[cfg(feature = "store-sqlx-0_9-mysql")]
    use sqlx09::mysql::{MySqlConnectOptions, MySqlSslMode};

    const PARAMETERS: [&str; 15] = [
        "charset",
        "collation",
        "connect_timeout",
        "socket",
        "ssl-ca",
        "ssl-cert",
        "ssl-key",
        "ssl-mode",
        "sslca",
        "sslcert",
        "sslkey",
        "sslmode",
        "statement-cache-capacity",
        "time-zone",
        "timezone",
    ];
    let invalid =
        |problem: &str| Error::setting(format_args!("the MySQL URL is not valid: {problem}"));
    // sqlx passes over a parameter that it does not know, so a misspelt one could leave TLS off.
    let query = url.split_once('?').map_or("", |(_, query)| query);
    let names =
        || query.split('&').filter_map(|pair| pair.split('=').next()).filter(|it| !it.is_empty());
    if !names().all(|name| PARAMETERS.contains(&name)) {
        return Err(invalid(&alloc::format!(
            "its parameters must be among {}",
            PARAMETERS.join(", ")
        )));
    }
    // sqlx's own message may quote a part of the URL, which may be a part of the password.
    let options: MySqlConnectOptions = url.parse().map_err(|_| invalid("sqlx cannot read it"))?;
    let is_local = ["localhost", "127.0.0.1", "[::1]"].contains(&options.get_host());
    let timeout = query.split('&').find_map(|pair| pair.strip_prefix("connect_timeout="));
    let timeout = request::parse_timeout(timeout).map_err(invalid)?;
    if is_local || options.get_socket().is_some() || names().any(|name| name.ends_with("mode")) {
        return Ok(SqlxStore::new(options).timeout(timeout));
    }
    Ok(SqlxStore::new(options.ssl_mode(MySqlSslMode::VerifyIdentity)).timeout(timeout))
}
