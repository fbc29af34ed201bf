//! One transaction on one connection of `tokio-postgres`.
//!
//! Its statements are unnamed and its settings are local to it. So it leaves nothing in the session,
//! and a pooler such as PgBouncer can run it on any connection.

use alloc::boxed::Box;
use alloc::string::ToString;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::error::Error as _;
use core::fmt;
use core::future::poll_fn;
use core::time::Duration;
use std::io;

use futures_util::future::{join_all, join3};
use tokio_postgres::config::{SslMode, SslNegotiation};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{AsyncMessage, Config, Connection, SimpleQueryMessage};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::greeting::GreetingCheck;
use super::login;
use super::statement::{
    Client, NO_SUCH_TABLE, Row, STATEMENT_MODE, Statement, Value, script, server_error, settings,
};
use crate::error::{Error, ErrorKind};
use crate::lease::stores::net::Resend;
use crate::lease::stores::net::attempt::{Attempt, Failure, Stream, closed, from_io};
use crate::lease::stores::net::servers::Servers;
use crate::lease::stores::net::url::Url;
use crate::lease::stores::net::{refused, unavailable};
use crate::os::PerProcess;

#[derive(Clone)]
pub(super) struct UrlClient {
    pub(super) servers: Servers,
    config: Config,
    shuns_standbys: bool,
    /// Whether a pooler has refused `BEGIN`, so that each transaction must go as one script.
    needs_scripts: Arc<PerProcess<bool>>,
}

impl UrlClient {
    pub(super) fn new(url: &Url) -> Result<Self, Error> {
        let tls = login::tls(url)?;
        Ok(Self {
            config: login::config(url, tls.mode)?,
            shuns_standbys: login::shuns_standbys(url)?,
            servers: Servers::new(url, tls)?,
            needs_scripts: Arc::new(PerProcess::new()),
        })
    }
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
            let (config, timeout, statements) =
                (self.config.clone(), self.servers.timeout, statements.clone());
            self.servers.call(resend, move |attempt| {
                transact(attempt, config, timeout, statements, as_script)
            })
        };
        let needs_scripts = *self.needs_scripts.lock()?;
        match send(needs_scripts) {
            Err(error) if error.to_string().contains(STATEMENT_MODE) => {
                *self.needs_scripts.lock()? = true;
                // The server may have run the statements before the pooler objected.
                if resend == Resend::Allowed { send(true) } else { Err(unavailable(error)) }
            }
            outcome => outcome,
        }
    }
}

async fn transact(
    attempt: Attempt,
    config: Config,
    timeout: Duration,
    statements: Vec<Statement>,
    as_script: bool,
) -> Result<Option<Vec<Row>>, Failure> {
    let (client, connection) = log_in(attempt, config).await?;
    let connection = tokio::spawn(watch(connection));
    let rows = match as_script {
        true => run_script(&client, &script(timeout, &statements)).await,
        false => run_bound(&client, timeout, &statements).await,
    };
    drop(client);
    let warning = connection.await.map_err(unavailable)?;
    match rows {
        Ok(rows) => Ok(warning.map_or(Ok(Some(rows)), Err)?),
        Err(error) if error.code().is_some_and(|code| code.code() == NO_SUCH_TABLE) => Ok(None),
        Err(error) => Err(to_error(&error).into()),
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
        client.batch_execute(&alloc::format!("BEGIN; {}", settings(timeout))),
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
        match to_error(&cause) {
            // A login that one server refuses, they all refuse.
            error if error.kind() == ErrorKind::StoreRefused && cause.code().is_some() => {
                error.into()
            }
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

/// Drives the connection until it closes. Returns an error if a commit must not count.
async fn watch(mut connection: Connection<Box<dyn Stream>, impl Stream>) -> Option<Error> {
    let mut warning = None;
    while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await {
        // If the wait for the synchronous standby is cancelled, the commit succeeds with only a
        // warning. A failover could lose it.
        if let AsyncMessage::Notice(notice) = message
            && notice.routine() == Some("SyncRepWaitForLSN")
        {
            warning = Some(unavailable(notice.message()));
        }
    }
    warning
}

fn to_error(error: &tokio_postgres::Error) -> Error {
    if let Some(report) = error.as_db_error() {
        return server_error(report.code().code(), report.message());
    }
    let Some(cause) = error.source() else {
        return if error.is_closed() { closed() } else { refused(error) };
    };
    match (cause.downcast_ref::<io::Error>(), &*cause.to_string()) {
        (Some(cause), _) => from_io(cause),
        (None, "server does not support TLS") => refused(
            "it has no TLS, or is too busy to start a session: only to go without TLS, say sslmode=disable",
        ),
        (None, "password missing") => refused("it wants a password, and the URL has none"),
        (None, cause) => refused(format_args!("{error}: {cause}")),
    }
}

impl fmt::Debug for UrlClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.servers.fmt(f)
    }
}
