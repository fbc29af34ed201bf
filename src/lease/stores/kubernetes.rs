//! Kubernetes as a compare-and-set store: one Lease object for each key.

use std::time::Duration;
use std::{env, fs};

use hyper::{Method, Request};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::net::attempt::Attempt;
use super::net::http::{Http, Reply};
use super::net::link::Connection;
use super::net::password::Password;
use super::net::session::{Protocol, Servers, Session};
use super::net::tls::{Mode, Tls};
use super::net::url::{Dialect, Endpoint, Url, anchored};
use super::net::{Call, Failure, Resend, one_session_for_each_call, refused, unavailable};
use crate::error::Error;
use crate::lease::contract::compare_and_set::{CompareAndSet, Entries, Entry};
use crate::lease::contract::namespace::Name;
use crate::os;

const DIALECT: Dialect = Dialect {
    server: "Kubernetes",
    schemes: &["kubernetes"],
    default_port: 443,
    parameters: &["server", "service_account"],
    hints: &[],
    allows_local_hosts: true,
};
/// Where a pod finds its `token`, `ca.crt` and `namespace`.
const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const LABEL: &str = "app.kubernetes.io/managed-by";
const ANNOTATION: &str = "coreflake/record";
const PAGE_SIZE: u32 = 500;

/// A [`Store`](crate::lease::Store) that keeps its records in Kubernetes' Lease objects. Use it when
/// your processes run in one cluster and have no database in common.
///
/// Inside a pod it needs no setting, only a Role, which the [stores
/// guide](crate::manual::stores#kubernetes) gives. Do not delete its Leases, because they are what
/// stops IDs from repeating. Calls block, and work inside and outside an async runtime.
///
/// ```no_run
/// use coreflake::Generator;
/// use coreflake::lease::{KubernetesStore, Lease};
///
/// let store = KubernetesStore::new("kubernetes://")?; // the pod's own Kubernetes namespace
/// let ids = Generator::builder().lease(Lease::new(store)).build()?;
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct KubernetesStore {
    servers: Servers,
    /// The API's path for the Leases of one Kubernetes namespace.
    path: String,
}

impl KubernetesStore {
    /// Creates a store from a URL of the form `kubernetes://[NAMESPACE][?parameters]`, which names
    /// the Kubernetes namespace that holds the Leases. The default is the pod's own. The store does
    /// not connect until it is first used, and reads the pod's token again for each call.
    ///
    /// # Errors
    /// If the URL is malformed, or if this is not a pod and the URL does not say where the API
    /// server and the credentials are.
    pub fn new(url: &str) -> Result<Self, Error> {
        let mut url = Url::parse(url, &DIALECT)?;
        let account = anchored(url.get("service_account").unwrap_or(SERVICE_ACCOUNT));
        let in_account = |file: &str| {
            let path = Some(account.join(file)).filter(|path| path.exists());
            path.map(|path| path.to_string_lossy().into_owned())
        };
        let no_account = |url: &Url, file: &str| {
            url.invalid(format_args!(
                "no service account gives the {file}: mount the pod's, or set service_account to a directory"
            ))
        };

        let namespace = match &url.endpoints[..] {
            [] => (fs::read_to_string(account.join("namespace")).map(|it| it.trim().into()))
                .map_err(|_| no_account(&url, "namespace"))?,
            [only] if only.port == DIALECT.default_port => only.host.clone(),
            _ => String::new(),
        };
        let is_plain =
            |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        if namespace.is_empty() || !namespace.bytes().all(is_plain) || !url.path.is_empty() {
            return Err(url.invalid("it must name one Kubernetes namespace, and no host or path"));
        }
        url.endpoints = [api_server(&url)?].into();

        if let Some(authority) = in_account("ca.crt") {
            url.set_default("sslrootcert", authority);
        }
        let mode = Mode::of(&url, Mode::VerifyFull)?;
        // `kubectl proxy` listens on this machine without TLS, and logs in by itself.
        let is_proxy = mode == Mode::Disable && url.endpoints[0].is_loopback();
        if mode < Mode::Require && !is_proxy {
            return Err(url.invalid("sslmode can turn TLS off only for a proxy on this machine"));
        }
        let mut servers = Servers::new(&url, Tls::new(&url, mode)?)?;
        if matches!(servers.password, Password::None) && url.get("sslcert").is_none() && !is_proxy {
            let token = in_account("token").ok_or_else(|| no_account(&url, "token"))?;
            servers.password = Password::File(token.into());
        }
        let path = format!("/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases");
        Ok(Self { servers, path })
    }

    fn session(&self, call: Call) -> Result<Leases, Error> {
        Ok(Leases { session: self.servers.session((), call)?, path: self.path.clone(), call })
    }
}

one_session_for_each_call!(KubernetesStore);

fn api_server(url: &Url) -> Result<Endpoint, Error> {
    let in_pod = || {
        let [host, port] = ["HOST", "PORT"].map(|it| env::var(format!("KUBERNETES_SERVICE_{it}")));
        Some(Endpoint { host: host.ok()?, port: port.ok()?.parse().ok()? })
    };
    match url.get("server") {
        Some(server) => Endpoint::parse(server, DIALECT.default_port).map_err(|it| url.invalid(it)),
        None => in_pod().ok_or_else(|| {
            url.invalid("KUBERNETES_SERVICE_HOST and _PORT are not set, so give server=HOST:PORT")
        }),
    }
}

struct ApiServer(Http);

impl Connection for ApiServer {}

impl Protocol for ApiServer {
    type Login = ();

    async fn open((): (), attempt: Attempt) -> Result<Self, Failure> {
        Http::connect(attempt).await.map(Self)
    }

    /// A URL names only one API server, so there is none to tell it from.
    async fn identity(&mut self) -> Result<Option<String>, Failure> {
        Ok(Some(String::new()))
    }
}

impl ApiServer {
    async fn send(&mut self, method: &Method, path: &str, body: &str) -> Result<Reply, Failure> {
        let mut request =
            Request::builder().method(method).uri(path).header("User-Agent", "coreflake");
        if let Some(token) = self.0.password() {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        self.0.send(request, body.into()).await
    }
}

/// The Leases of one Kubernetes namespace, for one call.
struct Leases {
    session: Session<ApiServer>,
    path: String,
    call: Call,
}

impl Leases {
    /// Returns a reply that is a success, or whose status is in `expected`.
    fn call(
        &self,
        method: Method,
        rest_of_path: &str,
        body: String,
        expected: &'static [u16],
    ) -> Result<Reply, Error> {
        let path = format!("{}{rest_of_path}", self.path);
        let reply = self.session.call(Resend::Never, async move |server| {
            let mut reply = server.send(&method, &path, &body).await?;
            // An API server that has just started forbids everything until it has read its Roles,
            // so only a ready server's refusal is final. A forbidden request has changed nothing.
            if reply.status == 403 && reply.json["kind"] == "Status" {
                if server.send(&Method::GET, "/readyz", "").await?.status != 200 {
                    return Err(unavailable(format_args!(
                        "the API server does not say that it is ready, and answers: {}",
                        why_forbidden(&reply)
                    ))
                    .into());
                }
                reply = server.send(&method, &path, &body).await?;
            }
            Ok(check(reply, expected)?)
        })?;
        if reply.status != 429 {
            return Ok(reply);
        }
        // The caller retries within milliseconds, so the pause that the server asks for is made here.
        os::sleep(reply.retry_after.unwrap_or(Duration::from_secs(1)).min(self.session.timeout()));
        Err(unavailable("Kubernetes: it has too many requests (HTTP status 429)"))
    }
}

/// A quota, an admission policy or the deletion of the namespace also forbids a request. Their
/// messages say so themselves. All of them have one status and one reason, so only the text tells
/// them apart.
fn why_forbidden(reply: &Reply) -> String {
    let message = reply.json["message"].as_str().unwrap_or_default();
    if message.contains(r#"User "system:anonymous" cannot"#) {
        format!("{message}: it accepted neither a token nor a client certificate")
    } else if message.contains(r#"resource "leases" in API group"#) {
        format!("{message}: the Role needs get, list, create and update on leases")
    } else {
        message.into()
    }
}

fn check(reply: Reply, expected: &[u16]) -> Result<Reply, Error> {
    let message = reply.json["message"].as_str().unwrap_or_default();
    match (reply.status, reply.json["kind"].as_str()) {
        (200..300, Some("Lease" | "LeaseList")) | (429, _) => Ok(reply),
        // Without the name, a 404 from a server that has no Leases would be read as "no such key".
        (status, Some("Status"))
            if expected.contains(&status) && reply.json["details"]["name"].is_string() =>
        {
            Ok(reply)
        }
        // 410 says that the pages of a list took too long.
        (408 | 410 | 500.., Some("Status")) => Err(unavailable(message)),
        (403, Some("Status")) => Err(refused(why_forbidden(&reply))),
        (status, Some("Status")) => Err(refused(format_args!("{message} (HTTP status {status})"))),
        _ => Err(reply.unexpected("the Kubernetes API")),
    }
}

/// The start of the names of a namespace's Leases. An object's name cannot have every character
/// that a namespace's can, so all but lower-case letters and digits are written as `-` and hex.
fn prefix_of(name: &Name) -> String {
    let escaped = name.as_str().bytes().map(|byte| match byte {
        b'a'..=b'z' | b'0'..=b'9' => char::from(byte).to_string(),
        _ => format!("-{byte:02x}"),
    });
    format!("coreflake-{}.", String::from_iter(escaped))
}

/// The entry's version is the whole Lease, because an update must send back all that others have
/// put on it. A Lease without its annotation gets an empty value, which counts as damaged.
fn entry_of(lease: &Value, prefix: &str) -> Option<Entry> {
    let key = lease["metadata"]["name"].as_str()?.strip_prefix(prefix)?;
    let value = lease["metadata"]["annotations"][ANNOTATION].as_str().unwrap_or_default();
    Some(Entry::new(key, value).with_version(lease.to_string()))
}

impl CompareAndSet for Leases {
    fn read(&self, name: &Name, key: &str) -> Result<Entries, Error> {
        let prefix = prefix_of(name);
        let reply = self.call(Method::GET, &format!("/{prefix}{key}"), String::new(), &[404])?;
        Ok(Entries::new(entry_of(&reply.json, &prefix), reply.date))
    }

    fn read_all(&self, name: &Name) -> Result<Entries, Error> {
        let prefix = prefix_of(name);
        let mut entries = Vec::new();
        let mut next_page = String::new();
        loop {
            // The label cannot select them, because another tool may have changed it.
            let query = format!("?limit={PAGE_SIZE}&continue={next_page}");
            let page = self.call(Method::GET, &query, String::new(), &[])?;
            let leases = page.json["items"].as_array().into_iter().flatten();
            entries.extend(leases.filter_map(|lease| entry_of(lease, &prefix)));
            match page.json["metadata"]["continue"].as_str() {
                None | Some("") => return Ok(Entries::new(entries, page.date)),
                Some(token) => next_page = utf8_percent_encode(token, NON_ALPHANUMERIC).collect(),
            }
        }
    }

    fn write(
        &self,
        name: &Name,
        key: &str,
        value: &str,
        old: Option<&Entry>,
    ) -> Result<bool, Error> {
        let object = prefix_of(name) + key;
        // A new Lease has no owner, because its record must outlive every pod. An old one has its
        // `resourceVersion`, and its `uid`, without which an update would create a deleted Lease.
        let mut lease = match old {
            None => json!({ "metadata": { "name": object } }),
            Some(old) => serde_json::from_str(&old.version).map_err(refused)?,
        };
        lease["apiVersion"] = "coordination.k8s.io/v1".into();
        lease["kind"] = "Lease".into();
        let metadata = &mut lease["metadata"];
        if self.call == Call::Claim && metadata["deletionTimestamp"].is_string() {
            return Err(unavailable(format_args!(
                "Kubernetes: the Lease {object} is being deleted, and waits only for its finalizers"
            )));
        }
        if metadata["labels"][LABEL].is_null() {
            metadata["labels"][LABEL] = "coreflake".into();
        }
        metadata["annotations"][ANNOTATION] = value.into();
        let reply = match old {
            None => self.call(Method::POST, "", lease.to_string(), &[409])?,
            Some(_) => {
                self.call(Method::PUT, &format!("/{object}"), lease.to_string(), &[404, 409])?
            }
        };
        Ok(reply.status < 300)
    }
}
