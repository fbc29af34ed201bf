//! A minimal PostgreSQL client, which uses only the simple query protocol.
//!
//! Each query is one message and one transaction, and leaves no state in the session. A pooler such
//! as PgBouncer can therefore run it on any connection, and a client that stalls is never left
//! holding a lock.

use alloc::string::String;
use alloc::vec::Vec;
use std::io::{self, BufReader, Read};
use std::time::Instant;

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::backend::{DataRowBody, ErrorFields, Message};
use postgres_protocol::message::frontend;

use super::login::Login;
use crate::error::Error;
use crate::lease::stores::network::pool::Connection;
use crate::lease::stores::network::url::Endpoint;
use crate::lease::stores::network::wire::{Wire, protocol_error, to_store_error};
use crate::lease::stores::network::{refused, unavailable};

const LONGEST_MESSAGE: usize = 1 << 20;
/// Asks whether at most half of the server's connections are in use.
const HAS_ROOM: &str = "SELECT 2 * sum(numbackends) <= current_setting('max_connections')::int
    FROM pg_catalog.pg_stat_database";

/// A row's columns as text. `NULL` becomes an empty string.
pub(super) type Row = Vec<String>;

pub(super) struct Session {
    wire: BufReader<Wire>,
    /// If `false`, the session is closed after its request. Otherwise the idle sessions of many
    /// holders could use up the server's connections, and keep other holders from renewing.
    server_has_room: bool,
}

impl Connection for Session {
    type Login = Login;

    fn open(endpoint: &Endpoint, login: &Login, deadline: Instant) -> Result<Self, Error> {
        let wire = connect(endpoint, login, deadline).map_err(to_store_error)?;
        let mut session = Self { wire: BufReader::new(wire), server_has_room: false };
        session.log_in(login)?;
        session.server_has_room = session.query(HAS_ROOM)? == [["t"]];
        Ok(session)
    }

    fn prepare_for_reuse(&mut self, deadline: Instant) -> bool {
        self.wire.buffer().is_empty() && self.wire.get_mut().prepare_for_reuse(deadline)
    }

    fn is_worth_keeping(&self) -> bool {
        self.server_has_room
    }
}

fn connect(endpoint: &Endpoint, login: &Login, deadline: Instant) -> io::Result<Wire> {
    let mut wire = Wire::connect(endpoint, deadline)?;
    let Some(config) = &login.tls else { return Ok(wire) };
    let (mut request, mut answer) = (BytesMut::new(), [0]);
    frontend::ssl_request(&mut request);
    wire.send(&request)?;
    // Read without a buffer, so that unencrypted bytes sent after this answer cannot be mistaken
    // for data from the TLS session.
    wire.read_exact(&mut answer)?;
    match &answer {
        b"S" => wire.start_tls(config, endpoint)?,
        b"N" if login.tls_is_optional => {}
        b"N" => return Err(protocol_error("it has no TLS: to go without, say sslmode=disable")),
        b"E" => return Err(io::Error::other("it turned the connection away")),
        _ => return Err(not_postgres()),
    }
    Ok(wire)
}

impl Session {
    fn log_in(&mut self, login: &Login) -> Result<(), Error> {
        let parameters = [
            ("user", login.user.as_str()),
            ("database", &login.database),
            ("application_name", &login.application),
            ("client_encoding", "UTF8"),
        ];
        self.send(|out| frontend::startup_message(parameters, out))?;
        let password = || {
            let password = login.password.as_deref().map(str::as_bytes);
            password.ok_or_else(|| refused("it wants a password, and the URL has none"))
        };
        loop {
            match self.receive()? {
                Message::AuthenticationCleartextPassword => {
                    let password = password()?;
                    self.send(|out| frontend::password_message(password, out))?;
                }
                Message::AuthenticationMd5Password(body) => {
                    let hash = md5_hash(login.user.as_bytes(), password()?, body.salt());
                    self.send(|out| frontend::password_message(hash.as_bytes(), out))?;
                }
                Message::AuthenticationSasl(_) => self.scram(password()?)?,
                Message::AuthenticationOk | Message::BackendKeyData(_) => {}
                Message::ReadyForQuery(_) => return Ok(()),
                _ => return Err(refused("it wants a login other than a password or certificate")),
            }
        }
    }

    fn scram(&mut self, password: &[u8]) -> Result<(), Error> {
        let mut scram = ScramSha256::new(password, ChannelBinding::unsupported());
        self.send(|out| frontend::sasl_initial_response(SCRAM_SHA_256, scram.message(), out))?;
        let Message::AuthenticationSaslContinue(challenge) = self.receive()? else {
            return Err(to_store_error(not_postgres()));
        };
        scram.update(challenge.data()).map_err(refused)?;
        self.send(|out| frontend::sasl_response(scram.message(), out))?;
        let Message::AuthenticationSaslFinal(proof) = self.receive()? else {
            return Err(to_store_error(not_postgres()));
        };
        scram.finish(proof.data()).map_err(refused)
    }

    /// Runs `statements` as one transaction. Returns the rows of the last statement that produces
    /// rows, once the transaction has committed.
    pub(super) fn query(&mut self, statements: &str) -> Result<Vec<Row>, Error> {
        self.send(|out| frontend::query(statements, out))?;
        let mut rows = Vec::new();
        loop {
            match self.receive()? {
                Message::RowDescription(_) => rows.clear(),
                Message::DataRow(row) => rows.push(columns(&row).map_err(to_store_error)?),
                Message::ReadyForQuery(state) if state.status() == b'I' => return Ok(rows),
                // A transaction is still open, so our changes are not committed. A pooler can hand
                // us a session in which another client left one open.
                Message::ReadyForQuery(_) => return Err(unavailable("it did not commit")),
                _ => {}
            }
        }
    }

    fn send(&mut self, write: impl FnOnce(&mut BytesMut) -> io::Result<()>) -> Result<(), Error> {
        let mut message = BytesMut::new();
        write(&mut message)
            .and_then(|()| self.wire.get_mut().send(&message))
            .map_err(to_store_error)
    }

    /// Reads the next message, skipping notices and status updates. An error message from the
    /// server becomes an `Err`.
    fn receive(&mut self) -> Result<Message, Error> {
        loop {
            match self.read_message().map_err(to_store_error)? {
                Message::ErrorResponse(body) => return Err(Report::new(body.fields()).into_error()),
                Message::NoticeResponse(body) => {
                    // If the wait for the synchronous standby is cancelled, the commit succeeds
                    // with only a warning. A failover could lose it, so treat it as failed.
                    let report = Report::new(body.fields());
                    if report.routine == "SyncRepWaitForLSN" {
                        return Err(unavailable(report.message));
                    }
                }
                Message::ParameterStatus(_) => {}
                message => return Ok(message),
            }
        }
    }

    fn read_message(&mut self) -> io::Result<Message> {
        let mut header = [0; 5];
        self.wire.read_exact(&mut header)?;
        let [_tag, length @ ..] = header;
        let length = u32::from_be_bytes(length) as usize;
        if !(4..=LONGEST_MESSAGE).contains(&length) {
            return Err(not_postgres());
        }
        let mut message = BytesMut::from(&header[..]);
        message.resize(1 + length, 0);
        self.wire.read_exact(&mut message[header.len()..])?;
        Message::parse(&mut message)?.ok_or_else(not_postgres)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Send `Terminate`, or the server logs a broken connection.
        if self.prepare_for_reuse(Instant::now() + core::time::Duration::from_millis(10)) {
            let mut goodbye = BytesMut::new();
            frontend::terminate(&mut goodbye);
            let _ = self.wire.get_mut().send(&goodbye);
        }
    }
}

fn not_postgres() -> io::Error {
    protocol_error("it does not answer as PostgreSQL does")
}

fn columns(row: &DataRowBody) -> io::Result<Row> {
    let text = |range| String::from_utf8_lossy(&row.buffer()[range]).into_owned();
    row.ranges().map(|range| Ok(range.map(text).unwrap_or_default())).collect()
}

/// An error or a notice from the server.
#[derive(Default)]
struct Report {
    sqlstate: String,
    message: String,
    routine: String,
}

impl Report {
    fn new(mut fields: ErrorFields<'_>) -> Self {
        let mut report = Self::default();
        while let Ok(Some(field)) = fields.next() {
            let text = String::from_utf8_lossy(field.value_bytes()).into_owned();
            match field.type_() {
                b'C' => report.sqlstate = text,
                b'M' => report.message = text,
                b'R' => report.routine = text,
                _ => {}
            }
        }
        report
    }

    fn into_error(self) -> Error {
        // The SQLSTATE prefixes of errors that a retry may fix. In order: connection failure,
        // read-only server, rollback, lack of resources, lock not available, shutdown or time-out,
        // I/O error, internal error.
        const TEMPORARY: [&str; 8] = ["08", "25006", "40", "53", "55P03", "57", "58", "XX000"];
        // PgBouncer reports every error as a connection failure, so its permanent errors can only
        // be recognized by their text.
        const POOLER_REFUSALS: [&str; 3] = ["authentication failed", "no such", "SSL required"];

        let Self { sqlstate, message, .. } = self;
        let is_temporary = TEMPORARY.iter().any(|class| sqlstate.starts_with(class))
            && !POOLER_REFUSALS.iter().any(|words| message.contains(words));
        let text = format_args!("{message} (SQLSTATE {sqlstate})");
        if is_temporary { unavailable(text) } else { refused(text) }
    }
}
