//! Transactions on a connection of `tokio-postgres`.
//!
//! Their statements are unnamed and their settings are local. So they leave nothing in the session,
//! and a pooler such as PgBouncer can run each on any connection.

use std::error::Error as _;
use std::future::poll_fn;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use futures_util::future::{join_all, join3};
use tokio::task::JoinHandle;
use tokio_postgres::config::{SslMode, SslNegotiation};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{AsyncMessage, Config, Connection, SimpleQueryMessage};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::greeting::GreetingCheck;
use super::inspection::Inspection;
use super::statement::{
    Client, NO_SUCH_TABLE, Row, STATEMENT_MODE, Statement, Value, script, server_error, settings,
};
use crate::error::{Error, ErrorKind};
use crate::lease::stores::net::attempt::{Attempt, Stream, closed, from_io};
use crate::lease::stores::net::durability::Durability;
use crate::lease::stores::net::session::{Protocol, Session};
use crate::lease::stores::net::{Failure, Resend, link, refused, unavailable, with_cause};
use crate::os::PerProcess;

pub(super) struct UrlClient {
    pub(super) session: Session<Postgres>,
    pub(super) shuns_standbys: bool,
    /// Whether a pooler has refused `BEGIN`, so that each transaction must go as one script.
    pub(super) needs_scripts: Arc<PerProcess<bool>>,
}

impl Client for UrlClient {
    fn transact(
        &self,
        resend: Resend,
        mut statements: Vec<Statement>,
    ) -> Result<Option<Vec<Row>>, Error> {
        if self.shuns_standbys {
            statements.insert(0, Statement::require_primary());
        }
        let send = |as_script| {
            let statements = statements.clone();
            let needs_scripts = Arc::clone(&self.needs_scripts);
            self.session.call(resend, async move |server: &mut Postgres| {
                let rows = server.run(&statements, as_script).await;
                if rows.as_ref().is_err_and(is_from_statement_mode) {
                    *needs_scripts.lock()? = true;
                }
                server.confirm(rows)
            })
        };
        let was_script = *self.needs_scripts.lock()?;
        match send(was_script) {
            Err(error) if !was_script && *self.needs_scripts.lock()? => match resend {
                Resend::Allowed => send(true),
                // The server may have run the statements before the pooler objected.
                Resend::Never => Err(error.recast(ErrorKind::StoreUnavailable, &error)),
            },
            outcome => outcome,
        }
    }
}

/// PgBouncer gives all its errors one SQLSTATE, so only the text tells this one from the others.
fn is_from_statement_mode(error: &tokio_postgres::Error) -> bool {
    error.as_db_error().is_some_and(|report| report.message().contains(STATEMENT_MODE))
}

pub(super) struct Postgres {
    client: tokio_postgres::Client,
    /// The task that carries the client's messages.
    task: JoinHandle<()>,
    /// The reasons why a commit must not count.
    warnings: Receiver<Error>,
    identity: Option<String>,
    durability: Durability,
    timeout: Duration,
}

impl Protocol for Postgres {
    type Login = (Config, Inspection);

    async fn open((config, inspection): Self::Login, attempt: Attempt) -> Result<Self, Failure> {
        let timeout = attempt.timeout;
        let (warn, warnings) = mpsc::channel();
        let (client, connection) = log_in(attempt, config).await?;
        let task = tokio::spawn(watch(connection, warn));
        let rows = run_script(&client, &script(timeout, &inspection.statements())).await;
        let findings = rows.map_err(to_error).and_then(|rows| inspection.judge(&rows));
        let identity = findings.map_err(Failure::NotSent)?.identity;
        Ok(Self { client, task, warnings, identity, durability: inspection.durability, timeout })
    }

    async fn identity(&mut self) -> Result<Option<String>, Failure> {
        Ok(self.identity.clone())
    }
}

impl link::Connection for Postgres {
    async fn close(self) {
        drop(self.client);
        let _ = self.task.await;
    }
}

impl Postgres {
    async fn run(
        &self,
        statements: &[Statement],
        as_script: bool,
    ) -> Result<Vec<Row>, tokio_postgres::Error> {
        match as_script {
            true => run_script(&self.client, &script(self.timeout, statements)).await,
            false => run_bound(&self.client, self.timeout, statements).await,
        }
    }

    /// Decides whether a transaction counts. Returns `None` if a table does not exist.
    fn confirm(
        &self,
        rows: Result<Vec<Row>, tokio_postgres::Error>,
    ) -> Result<Option<Vec<Row>>, Failure> {
        match rows {
            // The server sends a commit's warning before its answer.
            Ok(rows) => match self.warnings.try_recv() {
                Ok(warning) if self.durability.is_required() => Err(warning.into()),
                _ => Ok(Some(rows)),
            },
            Err(error) if error.code().is_some_and(|code| code.code() == NO_SUCH_TABLE) => Ok(None),
            Err(error) => Err(to_error(error).into()),
        }
    }
}

async fn run_bound(
    client: &tokio_postgres::Client,
    timeout: Duration,
    statements: &[Statement],
) -> Result<Vec<Row>, tokio_postgres::Error> {
    // Each of these queues its message when it is first polled. The connection's task runs only
    // after that, on this same thread, and so writes them all at once.
    let (began, results, committed) = join3(
        client.batch_execute(&format!("BEGIN; {}", settings(timeout))),
        join_all(statements.iter().map(|statement| query(client, statement))),
        client.batch_execute("COMMIT"),
    )
    .await;
    let rows = began.and(results.into_iter().collect::<Result<Vec<_>, _>>())?;
    committed.map(|()| rows.concat())
}

async fn run_script(
    client: &tokio_postgres::Client,
    script: &str,
) -> Result<Vec<Row>, tokio_postgres::Error> {
    let texts = |message| match message {
        SimpleQueryMessage::Row(row) if !row.is_empty() => {
            let text = |index| row.try_get(index).map(|text| text.unwrap_or_default().into());
            Some((0..row.len()).map(text).collect())
        }
        _ => None,
    };
    client.simple_query(script).await?.into_iter().filter_map(texts).collect()
}

async fn log_in(
    attempt: Attempt,
    mut config: Config,
) -> Result<(tokio_postgres::Client, Connection<Box<dyn Stream>, impl Stream>), Failure> {
    let mut stream = attempt.connect_without_tls().await?;
    let Attempt { endpoint, password, mut tls_config, .. } = attempt;
    if let Some(password) = password {
        config.password(password);
    }
    if endpoint.is_socket() {
        config.ssl_mode(SslMode::Disable);
    }
    if config.get_ssl_mode() == SslMode::Disable {
        stream = Box::new(GreetingCheck::new(stream));
    }
    if config.get_ssl_negotiation() == SslNegotiation::Direct {
        tls_config.alpn_protocols = [b"postgresql".into()].into();
    }
    let mut tls = MakeRustlsConnect::new(tls_config);
    let tls = MakeTlsConnect::<Box<dyn Stream>>::make_tls_connect(&mut tls, &endpoint.host);
    config.connect_raw(stream, tls.map_err(refused)?).await.map_err(|cause| {
        let is_from_server = cause.code().is_some();
        match to_error(cause) {
            // A login that one server refuses, they all refuse.
            error if error.kind() == ErrorKind::StoreRefused && is_from_server => error.into(),
            error => Failure::NotSent(error),
        }
    })
}

async fn query(
    client: &tokio_postgres::Client,
    statement: &Statement,
) -> Result<Vec<Row>, tokio_postgres::Error> {
    let values = statement.values.iter().map(|value| -> (&(dyn ToSql + Sync), _) {
        match value {
            Value::Text(text) => (text, Type::TEXT),
            Value::Integer(integer) => (integer, Type::INT8),
        }
    });
    let rows = client.query_typed(&statement.sql, &Vec::from_iter(values)).await?;
    let texts = |row: &tokio_postgres::Row| {
        (0..row.len()).map(|index| row.try_get(index).map(Option::unwrap_or_default)).collect()
    };
    rows.iter().filter(|row| !row.is_empty()).map(texts).collect()
}

/// Drives the connection until it closes.
async fn watch(mut connection: Connection<Box<dyn Stream>, impl Stream>, warn: Sender<Error>) {
    while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await {
        // If the wait for the synchronous standby is cancelled, the commit succeeds with only a
        // warning. A failover could lose it.
        if let AsyncMessage::Notice(notice) = message
            && notice.routine() == Some("SyncRepWaitForLSN")
        {
            let _ = warn.send(unavailable(notice.message()));
        }
    }
}

fn to_error(cause: tokio_postgres::Error) -> Error {
    with_cause(classify(&cause), cause)
}

fn classify(error: &tokio_postgres::Error) -> Error {
    if let Some(report) = error.as_db_error() {
        return server_error(report.code().code(), report.message());
    }
    let Some(cause) = error.source() else {
        return if error.is_closed() { closed() } else { refused(error) };
    };
    // The driver has no type or code for the two causes that are matched by their text.
    match (cause.downcast_ref::<io::Error>(), &*cause.to_string()) {
        (Some(cause), _) => from_io(cause),
        (None, "server does not support TLS") => refused(
            "it has no TLS, or is too busy to start a session: only to go without TLS, say sslmode=disable",
        ),
        (None, "password missing") => refused("it wants a password, and the URL has none"),
        (None, cause) => refused(format_args!("{error}: {cause}")),
    }
}
