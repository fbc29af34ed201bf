//! JSON over HTTP. It follows no redirect and no proxy variable, because requests
//! carry a password or a token.

use std::io;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::body::Bytes;
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::{CONTENT_TYPE, DATE, HOST, RETRY_AFTER};
use hyper::http::request::Builder;
use hyper_util::rt::TokioIo;
use rustls::AlertDescription;
use serde_json::Value;

use super::attempt::{Attempt, closed, from_io, tls_error};
use super::{Failure, chain, refused, unavailable, with_cause};
use crate::error::Error;
use crate::timestamp::Timestamp;

const LONGEST_BODY: usize = 256 << 20;
const LONGEST_EXCERPT: usize = 300;

pub(crate) struct Reply {
    pub(crate) status: u16,
    /// The first JSON value of the body, or null.
    pub(crate) json: Value,
    /// The server's clock, in whole seconds.
    pub(crate) date: Option<Timestamp>,
    pub(crate) retry_after: Option<Duration>,
    body: Bytes,
}

impl Reply {
    /// The error for a reply that does not come from the API of `server`.
    pub(crate) fn unexpected(&self, server: &str) -> Error {
        let status = self.status;
        let text = String::from_utf8_lossy(&self.body);
        let text: String = text.trim().chars().take(LONGEST_EXCERPT).collect();
        match status {
            408 | 429 | 500.. => unavailable(format_args!("HTTP status {status}: {text}")),
            _ => refused(format_args!(
                "it does not answer as {server} does (HTTP status {status}: {text})"
            )),
        }
    }
}

/// A connection that stays open from one request to the next.
pub(crate) struct Http {
    attempt: Attempt,
    sender: SendRequest<String>,
}

impl Http {
    pub(crate) async fn connect(attempt: Attempt) -> Result<Self, Failure> {
        Ok(Self { sender: handshake(&attempt).await?, attempt })
    }

    pub(crate) fn password(&self) -> Option<&str> {
        self.attempt.password.as_deref()
    }

    pub(crate) async fn send(&mut self, request: Builder, body: String) -> Result<Reply, Failure> {
        let request = request.header(HOST, self.attempt.endpoint.to_string());
        let request = request.header(CONTENT_TYPE, "application/json").body(body);
        let request = request.map_err(|cause| {
            with_cause(refused(format_args!("cannot form a request: {cause}")), cause)
        })?;

        // A server or a proxy may close the connection after any reply.
        if self.sender.ready().await.is_err() {
            self.sender = handshake(&self.attempt).await?;
        }
        let (head, body) = self.sender.send_request(request).await.map_err(fail)?.into_parts();
        let body = Limited::new(body, LONGEST_BODY).collect().await;
        let body = body.map_err(|cause| with_cause(unavailable(&cause), cause))?.to_bytes();

        let header = |name| head.headers.get(name)?.to_str().ok();
        let json = serde_json::Deserializer::from_slice(&body).into_iter().next();
        Ok(Reply {
            status: head.status.as_u16(),
            json: json.and_then(Result::ok).unwrap_or_default(),
            date: header(DATE)
                .and_then(|date| httpdate::parse_http_date(date).ok())
                .map(Into::into),
            retry_after: header(RETRY_AFTER)
                .and_then(|it| it.parse().ok())
                .map(Duration::from_secs),
            body,
        })
    }
}

async fn handshake(attempt: &Attempt) -> Result<SendRequest<String>, Failure> {
    let stream = TokioIo::new(attempt.connect().await?);
    let (sender, connection) = http1::handshake(stream).await.map_err(fail)?;
    tokio::spawn(connection);
    Ok(sender)
}

fn fail(cause: hyper::Error) -> Failure {
    let io_error = chain(&cause).find_map(|it| it.downcast_ref::<io::Error>());
    let is_unsent = io_error.and_then(tls_error).is_some_and(rejects_our_certificate);
    let error = match io_error {
        Some(io_error) => from_io(io_error),
        None if cause.is_parse() => refused("it does not answer as an HTTP/1 server does"),
        None => closed(),
    };
    let error = with_cause(error, cause);
    if is_unsent { Failure::NotSent(error) } else { Failure::Sent(error) }
}

/// In TLS 1.3, a server rejects the client's certificate only after the handshake. It has then
/// read no request.
fn rejects_our_certificate(error: &rustls::Error) -> bool {
    matches!(
        error,
        rustls::Error::AlertReceived(
            AlertDescription::BadCertificate
                | AlertDescription::CertificateExpired
                | AlertDescription::CertificateRequired
                | AlertDescription::CertificateRevoked
                | AlertDescription::CertificateUnknown
                | AlertDescription::UnknownCA
                | AlertDescription::UnsupportedCertificate
        )
    )
}

/// Whether `error` came from a peer that speaks another protocol.
pub(crate) fn is_not_http(error: &Error) -> bool {
    chain(error).filter_map(|it| it.downcast_ref()).any(hyper::Error::is_parse)
}
