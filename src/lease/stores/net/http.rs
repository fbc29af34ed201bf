//! JSON over HTTP. It follows no redirect and no proxy variable, because requests
//! carry a password or a token.

use std::error::Error as _;
use std::io;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::body::Bytes;
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::{CONTENT_TYPE, DATE, HOST, RETRY_AFTER};
use hyper::http::request::Builder;
use hyper_util::rt::TokioIo;
use serde_json::Value;

use super::attempt::{Attempt, closed, from_io};
use super::{Failure, refused, unavailable};
use crate::error::Error;
use crate::timestamp::Timestamp;

pub(crate) const NOT_HTTP: &str = "it does not answer as an HTTP/1 server does";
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
        let (status, text) = (self.status, String::from_utf8_lossy(&self.body));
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
        let request =
            request.map_err(|cause| refused(format_args!("cannot form a request: {cause}")))?;

        // A server or a proxy may close the connection after any reply.
        if self.sender.ready().await.is_err() {
            self.sender = handshake(&self.attempt).await?;
        }
        let (head, body) = self.sender.send_request(request).await.map_err(fail)?.into_parts();
        let body =
            Limited::new(body, LONGEST_BODY).collect().await.map_err(unavailable)?.to_bytes();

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

fn fail(error: hyper::Error) -> Failure {
    let mut causes = std::iter::successors(error.source(), |cause| (*cause).source());
    match causes.find_map(|cause| cause.downcast_ref::<io::Error>()) {
        // In TLS 1.3, a server rejects the client's certificate only after the handshake.
        Some(cause) if cause.to_string().to_lowercase().contains("certificate") => {
            Failure::NotSent(from_io(cause))
        }
        Some(cause) => from_io(cause).into(),
        None if error.is_parse() => refused(NOT_HTTP).into(),
        None => closed().into(),
    }
}
