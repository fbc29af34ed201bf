//! Calls to etcd's JSON gateway, with the login that they may need.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use hyper::Request;
use serde_json::{Value, json};

use super::kv;
use crate::error::Error;
use crate::lease::stores::net::attempt::Attempt;
use crate::lease::stores::net::http::{Http, Reply, is_not_http};
use crate::lease::stores::net::link::Connection;
use crate::lease::stores::net::password::Password;
use crate::lease::stores::net::session::{Protocol, Servers, Session};
use crate::lease::stores::net::tls::{Mode, Tls};
use crate::lease::stores::net::url::{Dialect, Url};
use crate::lease::stores::net::{Call, Failure, Resend, refused, unavailable};
use crate::os::{self, PerProcess};

const DIALECT: Dialect = Dialect {
    server: "etcd",
    schemes: &["etcd"],
    default_port: 2379,
    parameters: &[],
    hints: &[],
    allows_local_hosts: false,
};

const OTHER_PORT: &str =
    "if it is etcd and has listen-client-http-urls, its gateway is there, so give that port";

/// The members that a URL names.
#[derive(Clone)]
pub(super) struct Cluster {
    pub(super) servers: Servers,
    login: Login,
}

/// The cluster's gateway, for one call of the store.
pub(super) struct Gateway {
    session: Session<Member>,
    login: Login,
}

#[derive(Clone)]
struct Login {
    user: Option<String>,
    /// A login costs etcd a slow hash, so its token is kept. It is empty if etcd wants no login.
    auth_token: Arc<PerProcess<Option<String>>>,
}

impl Cluster {
    pub(super) fn new(url: &str) -> Result<Self, Error> {
        let url = Url::parse(url, &DIALECT)?;
        if !url.path.is_empty() {
            return Err(url.invalid("it must have no path"));
        }
        let servers = match Mode::of(&url, Mode::Disable)? {
            Mode::Prefer => Err(url.invalid("sslmode cannot leave the choice of TLS to etcd")),
            mode => Servers::new(&url, Tls::new(&url, mode)?),
        }?;
        let user = url.get("user").map(String::from);
        if user.is_none() && !matches!(servers.password, Password::None) {
            return Err(url.invalid("a user and a password must be given together"));
        }
        Ok(Self { servers, login: Login { user, auth_token: Arc::new(PerProcess::new()) } })
    }

    pub(super) fn gateway(&self, call: Call) -> Result<Gateway, Error> {
        // No namespace's name starts with a dot.
        let probe_key = format!("coreflake/.probe/{:016x}", os::random()?);
        let session = self.servers.session((self.login.clone(), probe_key), call)?;
        Ok(Gateway { session, login: self.login.clone() })
    }
}

impl Gateway {
    /// Calls a method such as `kv/txn`.
    pub(super) fn call(
        &self,
        resend: Resend,
        method: &'static str,
        body: &Value,
    ) -> Result<Reply, Error> {
        let body = body.clone();
        let reply = self.session.call(resend, async move |member| member.ask(method, body).await);
        if reply.is_err() {
            // After a restore from a snapshot, etcd never answers a request that has an older token.
            *self.login.auth_token.lock()? = None;
        }
        reply
    }
}

/// A connection to one member of the cluster.
struct Member {
    http: Http,
    login: Login,
    /// A key that is new for this call of the store, and the same on each of its connections.
    probe_key: String,
    timeout: Duration,
}

impl Connection for Member {}

impl Protocol for Member {
    type Login = (Login, String);

    const SPLIT: &str = "belong to different clusters, so each could grant the same node: list only the members of one";

    async fn open((login, probe_key): Self::Login, attempt: Attempt) -> Result<Self, Failure> {
        let timeout = attempt.timeout;
        Ok(Self { http: Http::connect(attempt).await?, login, probe_key, timeout })
    }

    /// Servers that were started with the same flags say exactly the same about themselves, down to
    /// the cluster's ID. So each host is asked to store a different value under the probe's key,
    /// unless that exists. Hosts that share their keys then all show the same value.
    async fn identity(&mut self) -> Result<Option<String>, Failure> {
        // A host may never answer a request with another cluster's token, and so would pass for down.
        self.login.auth_token = Arc::new(PerProcess::new());
        // etcd deletes the key after this time, when every host has answered or been given up.
        let seconds = (self.timeout.as_secs() + 1) * 2;
        let granted = self.ask("lease/grant", json!({ "TTL": seconds.to_string() })).await?;
        let lease_id = granted.json["ID"].as_str().unwrap_or_default();
        let put = kv::put_leased(&self.probe_key, &os::random()?.to_string(), lease_id);
        self.ask("kv/txn", kv::if_unchanged(&self.probe_key, None, vec![put])).await?;

        let read = kv::read_transaction(vec![kv::get(&self.probe_key)]);
        let stored = kv::pairs(&self.ask("kv/txn", read).await?.json, 0)?.pop();
        Ok(stored.map(|pair| String::from_utf8_lossy(&pair.value).into_owned()))
    }
}

impl Member {
    async fn ask(&mut self, method: &str, body: Value) -> Result<Reply, Failure> {
        Ok(self.call(method, body.to_string()).await?.map_err(Rejection::into_error)?)
    }

    async fn call(&mut self, method: &str, body: String) -> Answer {
        let known_token = self.login.auth_token.lock()?.clone();
        let has_user = self.login.user.is_some();
        if known_token.is_some() || !has_user {
            match post(&mut self.http, method, known_token, body.clone()).await? {
                // etcd has not run the request, so it is safe to send again, even a claim.
                Err(rejection) if rejection.wants_login() && has_user => {}
                answer => return Ok(answer),
            }
        }
        let token = self.log_in().await?;
        *self.login.auth_token.lock()? = Some(token.clone());
        post(&mut self.http, method, Some(token), body).await
    }

    async fn log_in(&mut self) -> Result<String, Failure> {
        let Some(password) = self.http.password() else {
            return Err(refused("a user and a password must be given together").into());
        };
        let credentials = json!({ "name": self.login.user, "password": password }).to_string();
        match post(&mut self.http, "auth/authenticate", None, credentials).await? {
            Ok(reply) => Ok(reply.json["token"].as_str().unwrap_or_default().into()),
            // Carry on without a token, so that clients can be given passwords before the cluster
            // turns authentication on.
            Err(rejection) if rejection.code == Rejection::FAILED_PRECONDITION => Ok(String::new()),
            Err(rejection) => Err(rejection.into_error().into()),
        }
    }
}

/// What etcd said to a request, if the request got that far.
type Answer = Result<Result<Reply, Rejection>, Failure>;

async fn post(http: &mut Http, method: &str, auth_token: Option<String>, body: String) -> Answer {
    // This header makes a member that has lost its leader fail the request at once.
    let mut request =
        Request::post(format!("/v3/{method}")).header("Grpc-Metadata-Hasleader", "true");
    if let Some(token) = auth_token.filter(|token| !token.is_empty()) {
        request = request.header("Authorization", token);
    }
    let mut reply = http.send(request, body).await.map_err(explain_port)?;
    // A streaming method, such as `lease/keepalive`, wraps its reply in one of these fields.
    if let Some(wrapper) = ["result", "error"].iter().find(|key| reply.json[key].is_object()) {
        reply.json = reply.json[wrapper].take();
    }
    match reply.json["code"].as_u64().or(reply.json["grpc_code"].as_u64()) {
        Some(code) => {
            let message = reply.json["message"].as_str().unwrap_or("no reason given").into();
            Ok(Err(Rejection { code, message }))
        }
        // Every etcd reply has a header. Without this check, JSON from some other server would be
        // read as "no such key".
        None if reply.status == 200 && reply.json["header"].is_object() => Ok(Ok(reply)),
        None => Err(explain(&reply)),
    }
}

/// A port that serves only gRPC answers with a frame of HTTP/2, and hangs up.
fn explain_port(failure: Failure) -> Failure {
    match failure {
        Failure::Sent(error) if is_not_http(&error) => {
            Failure::NotSent(error.reworded(format_args!("{error}: {OTHER_PORT}")))
        }
        failure => failure,
    }
}

/// A member can turn a request away before its gateway sees it.
fn explain(reply: &Reply) -> Failure {
    let error = reply.unexpected("etcd's v3 JSON gateway");
    let cure = match reply.status {
        400 if error.to_string().contains("CommonName") => {
            "use a client certificate whose subject has no CN, and log in with a password"
        }
        404 => "if it is etcd, its gateway is off, so set enable-grpc-gateway to true",
        415 => OTHER_PORT,
        _ => return error.into(),
    };
    Failure::NotSent(refused(format_args!("{error}: {cure}")))
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.servers.fmt(f)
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
    const FAILED_PRECONDITION: u64 = 9;
    const OUT_OF_RANGE: u64 = 11;
    const UNIMPLEMENTED: u64 = 12;
    const UNAUTHENTICATED: u64 = 16;

    /// Whether logging in again may help: the auth token is missing, has expired, or was issued
    /// before a change to users or roles.
    fn wants_login(&self) -> bool {
        // These two have no code of their own.
        let texts = ["revision of auth store is old", "user name is empty"];
        self.code == Self::UNAUTHENTICATED || texts.iter().any(|text| self.message.contains(text))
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
