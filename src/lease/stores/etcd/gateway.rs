//! A connection to the JSON gateway of one etcd member.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::sync::Arc;
use std::io::BufReader;
use std::time::Instant;

use rustls::ClientConfig;
use serde_json::{Value, json};

use super::http;
use crate::error::Error;
use crate::lease::stores::network::pool::Connection;
use crate::lease::stores::network::tls::Mode;
use crate::lease::stores::network::url::{Dialect, Endpoint, Url};
use crate::lease::stores::network::wire::{Wire, to_store_error};
use crate::lease::stores::network::{refused, unavailable};

pub(super) const DIALECT: Dialect =
    Dialect { server: "etcd", schemes: &["etcd"], default_port: 2379, parameters: &[] };

pub(super) struct Login {
    /// The body of an authentication request.
    credentials: Option<Value>,
    tls: Option<Arc<ClientConfig>>,
}

impl Login {
    pub(super) fn new(url: &Url) -> Result<Self, Error> {
        let credentials = match (url.get("user"), url.get("password")) {
            (Some(name), Some(password)) => Some(json!({ "name": name, "password": password })),
            (None, None) => None,
            _ => return Err(url.invalid("a user and a password must be given together")),
        };
        match Mode::of(url, Mode::Disable)? {
            Mode::Prefer => Err(url.invalid("sslmode cannot leave the choice of TLS to etcd")),
            mode => Ok(Self { credentials, tls: mode.config(url)? }),
        }
    }
}

pub(super) struct Gateway {
    wire: BufReader<Wire>,
    endpoint: Endpoint,
    auth_token: Option<String>,
    is_closing: bool,
}

impl Connection for Gateway {
    type Login = Login;

    fn open(endpoint: &Endpoint, login: &Login, deadline: Instant) -> Result<Self, Error> {
        let mut wire = Wire::connect(endpoint, deadline).map_err(to_store_error)?;
        if let Some(config) = &login.tls {
            wire.start_tls(config, endpoint).map_err(to_store_error)?;
        }
        let (wire, endpoint) = (BufReader::new(wire), endpoint.clone());
        let mut gateway = Self { wire, endpoint, auth_token: None, is_closing: false };
        gateway.log_in(login)?;
        Ok(gateway)
    }

    fn prepare_for_reuse(&mut self, deadline: Instant) -> bool {
        !self.is_closing && self.wire.get_mut().prepare_for_reuse(deadline)
    }
}

impl Gateway {
    /// Calls a method such as `kv/txn`.
    pub(super) fn call(
        &mut self,
        login: &Login,
        method: &str,
        body: &Value,
    ) -> Result<Value, Error> {
        let mut answer = self.post(method, body)?;
        // etcd rejected the request without running it, so it is safe to resend, even a claim.
        if login.credentials.is_some() && answer.as_ref().is_err_and(Rejection::wants_login) {
            self.log_in(login)?;
            answer = self.post(method, body)?;
        }
        answer.map_err(Rejection::into_error)
    }

    fn log_in(&mut self, login: &Login) -> Result<(), Error> {
        let Some(credentials) = &login.credentials else { return Ok(()) };
        self.auth_token = None;
        match self.post("auth/authenticate", credentials)? {
            Ok(reply) => self.auth_token = reply["token"].as_str().map(String::from),
            // Carry on without a token, so that clients can be given passwords before the cluster
            // turns authentication on.
            Err(rejection) if rejection.message.contains("authentication is not enabled") => {}
            Err(rejection) => return Err(rejection.into_error()),
        }
        Ok(())
    }

    fn post(&mut self, method: &str, body: &Value) -> Result<Result<Value, Rejection>, Error> {
        // The `Hasleader` header makes a member that has lost its leader fail the request at once,
        // instead of letting it wait.
        let mut headers = format!(
            "Host: {}\r\nContent-Type: application/json\r\nGrpc-Metadata-Hasleader: true\r\n",
            self.endpoint
        );
        if let Some(token) = &self.auth_token {
            headers += &format!("Authorization: {token}\r\n");
        }
        let path = format!("/v3/{method}");
        let reply = http::post(&mut self.wire, &path, &headers, &body.to_string())
            .map_err(to_store_error)?;
        self.is_closing = reply.is_last;

        let mut values = serde_json::Deserializer::from_slice(&reply.body).into_iter::<Value>();
        let mut value = values.next().and_then(Result::ok).unwrap_or_default();
        // A streaming method, such as `lease/keepalive`, wraps its reply in one of these fields.
        if let Some(wrapper) = ["result", "error"].iter().find(|key| value[key].is_object()) {
            value = value[wrapper].take();
        }
        let code = value["code"].as_u64().or(value["grpc_code"].as_u64());
        match (code, reply.status) {
            (Some(code), _) => {
                let message = value["message"].as_str().unwrap_or("no reason given").into();
                Ok(Err(Rejection { code, message }))
            }
            // Every etcd reply has a header. Without this check, JSON from some other server would
            // be read as "no such key".
            (None, 200) if value["header"].is_object() => Ok(Ok(value)),
            (None, status @ (408 | 429 | 500..)) => {
                Err(unavailable(format_args!("it answered with HTTP status {status}")))
            }
            (None, status) => Err(refused(format_args!(
                "it does not answer as etcd's v3 JSON gateway does (HTTP status {status})"
            ))),
        }
    }
}

/// An error from etcd, with its gRPC status code.
struct Rejection {
    code: u64,
    message: String,
}

impl Rejection {
    const INVALID_ARGUMENT: u64 = 3;
    const PERMISSION_DENIED: u64 = 7;
    const OUT_OF_RANGE: u64 = 11;
    const UNIMPLEMENTED: u64 = 12;

    /// Whether logging in again may help: the auth token is missing, has expired, or was issued
    /// before a change to users or roles.
    fn wants_login(&self) -> bool {
        ["invalid auth token", "revision of auth store is old", "user name is empty"]
            .iter()
            .any(|words| self.message.contains(words))
    }

    fn into_error(self) -> Error {
        match self.code {
            _ if self.message.contains("user name is empty") => {
                refused("it wants a user and a password, and the URL has none")
            }
            _ if self.wants_login() => unavailable(self.message),
            Self::INVALID_ARGUMENT
            | Self::PERMISSION_DENIED
            | Self::OUT_OF_RANGE
            | Self::UNIMPLEMENTED => refused(self.message),
            _ => unavailable(self.message),
        }
    }
}
