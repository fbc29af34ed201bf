//! One transaction on one connection of `tokio-postgres`.
//!
//! Its statements are unnamed and its settings are local to it. So it leaves nothing in the session,
//! and a pooler such as PgBouncer can run it on any connection.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::error::Error as _;
use core::fmt;
use core::future::poll_fn;
use std::io;

use futures_util::future::{join_all, join3};
use tokio_postgres::config::{SslMode, SslNegotiation};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{AsyncMessage, Config, Connection};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::login;
use super::statement::{Client, NO_SUCH_TABLE, Row, Statement, Value, begin, server_error};
use crate::error::{Error, ErrorKind};
use crate::lease::stores::network::attempt::{Attempt, Failure, Stream, closed, from_io};
use crate::lease::stores::network::servers::Servers;
use crate::lease::stores::network::url::Url;
use crate::lease::stores::server::request::Resend;
use crate::lease::stores::server::{refused, unavailable};

#[derive(Clone)]
pub(super) struct UrlClient {
    pub(super) servers: Servers,
    config: Config,
    shuns_standbys: bool,
}

impl UrlClient {
    pub(super) fn new(url: &Url) -> Result<Self, Error> {
        let tls = login::tls(url)?;
        Ok(Self {
            config: login::config(url, tls.mode)?,
            shuns_standbys: login::shuns_standbys(url)?,
            servers: Servers::new(url, tls)?,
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
        let (config, begin) = (self.config.clone(), begin(self.servers.timeout));
        self.servers.call(resend, move |attempt| transact(attempt, config, begin, statements))
    }
}

async fn transact(
    attempt: Attempt,
    config: Config,
    begin: String,
    statements: Vec<Statement>,
) -> Result<Option<Vec<Row>>, Failure> {
    let (client, connection) = log_in(attempt, config).await?;
    let connection = tokio::spawn(watch(connection));
    // Each of these queues its message when it is first polled. The connection's task runs only
    // after that, on this same thread, and so writes them all at once.
    let (began, results, committed) = join3(
        client.batch_execute(&begin),
        join_all(statements.iter().map(|statement| query(&client, statement))),
        client.batch_execute("COMMIT"),
    )
    .await;
    drop(client);
    let warning = connection.await.map_err(unavailable)?;

    let rows = began.and(results.into_iter().collect::<Result<Vec<_>, _>>());
    match rows.and_then(|rows| committed.map(|()| rows.concat())) {
        Ok(rows) => Ok(warning.map_or(Ok(Some(rows)), Err)?),
        Err(error) if error.code().is_some_and(|code| code.code() == NO_SUCH_TABLE) => Ok(None),
        Err(error) => Err(to_error(&error).into()),
    }
}

async fn log_in(
    attempt: Attempt,
    mut config: Config,
) -> Result<(tokio_postgres::Client, Connection<Box<dyn Stream>, impl Stream>), Failure> {
    let stream = attempt.connect_without_tls().await?;
    let Attempt { endpoint, password, mut tls_config, .. } = attempt;
    if let Some(password) = password {
        config.password(password);
    }
    if endpoint.is_socket() {
        config.ssl_mode(SslMode::Disable);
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
        (None, "server does not support TLS") => {
            refused("it has no TLS: to go without, say sslmode=disable")
        }
        (None, "password missing") => refused("it wants a password, and the URL has none"),
        (None, cause) => refused(format_args!("{error}: {cause}")),
    }
}

impl fmt::Debug for UrlClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.servers.fmt(f)
    }
}
