//! The servers that a URL names, and how one call of a store chooses among them.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::attempt::Attempt;
use super::link::{Connection, Link, Opening};
use super::password::{self, Password};
use super::tls::Tls;
use super::url::{Endpoint, Url};
use super::{Call, Failure, Resend, refused};
use crate::error::{Error, ErrorKind};
use crate::os::PerProcess;

/// A connection to one kind of server.
pub(crate) trait Protocol: Connection {
    /// What a connection needs to know besides its [`Attempt`].
    type Login: Clone + Send + Sync + 'static;

    /// Ends the sentence "A and B …" about two servers that keep separate records.
    const SPLIT: &str = "both accept writes, so each could grant the same node: stop the one that was replaced as the primary";

    /// Connects, logs in, and checks that the server is safe for leases.
    async fn open(login: Self::Login, attempt: Attempt) -> Result<Self, Failure>;

    /// Text that is equal for two hosts only if they keep the same records, as two names for one
    /// server do. It is `None` if this host accepts no writes.
    async fn identity(&mut self) -> Result<Option<String>, Failure>;
}

#[derive(Clone)]
pub(crate) struct Servers {
    /// What to call them in an error, such as `etcd`.
    kind: &'static str,
    endpoints: Vec<Endpoint>,
    tls: Tls,
    pub(crate) password: Password,
    /// The time limit for connecting to one server, and for each request to it.
    pub(crate) timeout: Duration,
    /// The index of the endpoint that answered last.
    preferred: Arc<PerProcess<usize>>,
}

/// One call of a store. Its requests share a connection, which the first of them opens.
pub(crate) struct Session<P: Protocol> {
    servers: Servers,
    login: P::Login,
    host: Mutex<Option<Host<P>>>,
}

/// A server that a session is connected to.
struct Host<P> {
    index: usize,
    link: Link<P>,
    greeting: Greeting,
}

struct Greeting {
    /// The password that the connection used, which must stay out of its errors.
    password: Option<String>,
    /// The server's [identity](Protocol::identity), if it was asked for.
    identity: Option<String>,
}

impl Servers {
    pub(crate) fn new(url: &Url, tls: Tls) -> Result<Self, Error> {
        Ok(Self {
            kind: url.server,
            endpoints: url.endpoints.clone(),
            tls,
            password: Password::of(url)?,
            timeout: url.timeout()?,
            preferred: Arc::new(PerProcess::new()),
        })
    }

    pub(crate) fn session<P: Protocol>(
        &self,
        login: P::Login,
        call: Call,
    ) -> Result<Session<P>, Error> {
        let mut session = Session { servers: self.clone(), login, host: Mutex::new(None) };
        if call == Call::Claim && self.endpoints.len() > 1 {
            session.host = Mutex::new(session.only_primary()?);
        }
        Ok(session)
    }

    /// The indexes of the endpoints, starting from `first`.
    fn in_turn(&self, first: usize) -> impl Iterator<Item = usize> {
        (first..self.endpoints.len()).chain(0..first)
    }
}

impl<P: Protocol> Session<P> {
    pub(crate) fn timeout(&self) -> Duration {
        self.servers.timeout
    }

    /// Runs `request` on the server that answered last, and then on the others in turn.
    pub(crate) fn call<T: Send + 'static>(
        &self,
        resend: Resend,
        request: impl AsyncFnOnce(&mut P) -> Result<T, Failure> + Clone + Send + 'static,
    ) -> Result<T, Error> {
        let Servers { kind: server, endpoints, preferred, .. } = &self.servers;
        let mut host = self.host.lock().unwrap_or_else(PoisonError::into_inner);
        let first = host.as_ref().map_or(*preferred.lock()?, |host| host.index);
        let mut messages = Vec::new();
        // The failure is permanent only if no server may recover, or if one has refused the request.
        let mut decisive = refused("the URL names no server");
        for index in self.servers.in_turn(first) {
            let (error, is_last) = match self.call_host(host.take(), index, request.clone()) {
                Ok((used, answer)) => {
                    *host = Some(used);
                    *preferred.lock()? = index;
                    return Ok(answer);
                }
                Err(Failure::NotSent(error)) => (error, false),
                Err(Failure::Sent(error)) => {
                    let is_refused = error.kind() != ErrorKind::StoreUnavailable;
                    (error, is_refused || resend == Resend::Never)
                }
            };
            messages.push(format!("{server} at {}: {error}", endpoints[index]));
            if is_last || decisive.kind() != ErrorKind::StoreUnavailable {
                decisive = error;
            }
            if is_last {
                *preferred.lock()? = (index + 1) % endpoints.len();
                break;
            }
        }
        Err(decisive.reworded(messages.join("; ")))
    }

    /// Connects to the endpoint at `index` unless `host` is given. A failure ends the connection.
    fn call_host<T: Send + 'static>(
        &self,
        host: Option<Host<P>>,
        index: usize,
        request: impl AsyncFnOnce(&mut P) -> Result<T, Failure> + Send + 'static,
    ) -> Result<(Host<P>, T), Failure> {
        let mut host = match host {
            Some(host) => host,
            None => {
                let deadline = Instant::now() + self.timeout();
                let (link, greeting) = self.open(index, deadline, false)?.wait(deadline)?;
                Host { index, link, greeting }
            }
        };
        match host.link.run(self.timeout(), request) {
            Ok(answer) => Ok((host, answer)),
            Err(failure) => Err(password::hide(host.greeting.password.as_deref(), failure)),
        }
    }

    fn open(
        &self,
        index: usize,
        deadline: Instant,
        asks_identity: bool,
    ) -> Result<Opening<P, Greeting>, Error> {
        let Servers { mut endpoints, tls, password, timeout, .. } = self.servers.clone();
        let login = self.login.clone();
        Link::open(deadline, move || {
            let attempt = Attempt::prepare(endpoints.swap_remove(index), &tls, &password, timeout)?;
            Ok(async move {
                let password = attempt.password.clone();
                let hide = |failure| password::hide(password.as_deref(), failure);
                let mut connection = P::open(login, attempt).await.map_err(hide)?;
                let identity =
                    if asks_identity { connection.identity().await.map_err(hide)? } else { None };
                Ok((connection, Greeting { password, identity }))
            })
        })
    }

    /// Asks all the hosts at once, and fails if two of them keep separate records. A primary that
    /// crashed comes back writable until something demotes it, and would grant its successor's nodes.
    ///
    /// It returns `None` if no host accepts writes. The first request then reports why.
    fn only_primary(&self) -> Result<Option<Host<P>>, Error> {
        let first = *self.servers.preferred.lock()?;
        let mut deadline = Instant::now() + self.timeout();
        let open = |index| Ok((index, self.open(index, deadline, true)?));
        let openings = self.servers.in_turn(first).map(open).collect::<Result<Vec<_>, Error>>()?;

        let mut primary: Option<Host<P>> = None;
        for (index, opening) in openings {
            let Ok((link, greeting)) = opening.wait(deadline) else { continue };
            match &primary {
                _ if greeting.identity.is_none() => {}
                None => {
                    primary = Some(Host { index, link, greeting });
                    // A host that is down may never answer, and every claim must wait for it.
                    deadline = deadline.min(Instant::now() + self.timeout() / 2);
                }
                Some(other) if other.greeting.identity == greeting.identity => {}
                Some(other) => {
                    let Servers { kind, endpoints, .. } = &self.servers;
                    let one = &endpoints[other.index];
                    let another = &endpoints[index];
                    let message = format_args!("{kind} at {one} and at {another} {}", P::SPLIT);
                    return Err(Error::new(ErrorKind::StoreRefused, message));
                }
            }
        }
        Ok(primary)
    }
}

/// Leaves out the password.
impl fmt::Debug for Servers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Servers")
            .field("endpoints", &self.endpoints)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}
