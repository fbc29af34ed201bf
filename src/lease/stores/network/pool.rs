//! A store's endpoints, and the connections that each process keeps to them.

use alloc::vec::Vec;
use core::time::Duration;
use core::{fmt, mem};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::url::{Endpoint, Url};
use crate::error::{Error, ErrorKind};
use crate::os::{self, Generation, OnceMap, ProcessWords};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
const TIMEOUT_SECONDS: core::ops::RangeInclusive<f64> = 0.001..=3600.0;
const MOST_IDLE: usize = 4;

pub(crate) trait Connection: Send + Sized {
    /// The credentials and TLS settings for a new connection.
    type Login;

    fn open(endpoint: &Endpoint, login: &Self::Login, deadline: Instant) -> Result<Self, Error>;

    /// Prepares an idle connection for another request. Returns `false` if it cannot be reused.
    fn prepare_for_reuse(&mut self, deadline: Instant) -> bool;

    /// Whether to keep the connection open after a request.
    fn is_worth_keeping(&self) -> bool {
        true
    }
}

/// Whether a request that was sent and then failed may be sent to the next endpoint. The first copy
/// may have taken effect, so this is only for requests that are safe to run twice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Resend {
    Allowed,
    Never,
}

pub(crate) struct Pool<C: Connection> {
    server: &'static str,
    endpoints: Vec<Endpoint>,
    login: C::Login,
    /// The time limit for one request to one endpoint, from the DNS lookup to the end of the reply.
    pub(crate) timeout: Duration,
    /// The connections of each process. A forked child adds its own entry, so that it never uses
    /// its parent's mutex or sockets.
    processes: OnceMap<Generation, PerProcess<C>>,
}

struct PerProcess<C> {
    words: &'static ProcessWords,
    owner: Generation,
    route: Mutex<Route<C>>,
}

/// The endpoint in use, and idle connections to it.
struct Route<C> {
    endpoint: usize,
    idle: Vec<C>,
}

impl<C: Connection> Pool<C> {
    pub(crate) fn new(url: &Url, login: C::Login) -> Result<Self, Error> {
        let timeout = match url.get("connect_timeout").map(str::parse) {
            None => DEFAULT_TIMEOUT,
            Some(Ok(time)) if TIMEOUT_SECONDS.contains(&time) => Duration::from_secs_f64(time),
            Some(_) => {
                let (least, most) = TIMEOUT_SECONDS.into_inner();
                let problem = format_args!("connect_timeout must be {least} to {most} seconds");
                return Err(url.invalid(problem));
            }
        };
        let (server, endpoints) = (url.server, url.endpoints.clone());
        Ok(Self { server, endpoints, login, timeout, processes: OnceMap::new() })
    }

    /// Runs `request` on the endpoint that worked last, and then on the others in turn.
    pub(crate) fn call<T>(
        &self,
        resend: Resend,
        mut request: impl FnMut(&mut C, &C::Login) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let local = self.local()?;
        let (first, count) = (local.route().endpoint, self.endpoints.len());
        let (mut causes, mut kind) = (Vec::new(), ErrorKind::StoreUnavailable);
        for index in (first..count).chain(0..first) {
            let mut was_sent = false;
            let outcome = self.connection(local, index).and_then(|mut connection| {
                was_sent = true;
                let reply = request(&mut connection, &self.login)?;
                local.keep(index, connection);
                Ok(reply)
            });
            let Err(error) = outcome else { return outcome };
            local.fail_over(index, (index + 1) % count);
            causes.push(alloc::format!("{} at {}: {error}", self.server, self.endpoints[index]));
            kind = error.kind();
            if kind != ErrorKind::StoreUnavailable || (was_sent && resend == Resend::Never) {
                break;
            }
        }
        Err(Error::new(kind, causes.join("; ")))
    }

    fn local(&self) -> Result<&PerProcess<C>, Error> {
        let words = os::process_words()?;
        let owner = words.generation();
        self.processes.get_or_make(owner, || {
            Ok(PerProcess {
                words,
                owner,
                route: Mutex::new(Route { endpoint: 0, idle: Vec::new() }),
            })
        })
    }

    fn connection(&self, local: &PerProcess<C>, index: usize) -> Result<C, Error> {
        let deadline = Instant::now() + self.timeout;
        while let Some(mut idle) = local.take(index) {
            if idle.prepare_for_reuse(deadline) {
                return Ok(idle);
            }
        }
        C::open(&self.endpoints[index], &self.login, deadline)
    }
}

impl<C: Connection> PerProcess<C> {
    /// This lock is never held during a request, so a slow server cannot block other threads here.
    fn route(&self) -> MutexGuard<'_, Route<C>> {
        self.route.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self, endpoint: usize) -> Option<C> {
        let mut route = self.route();
        if route.endpoint == endpoint { route.idle.pop() } else { None }
    }

    fn keep(&self, endpoint: usize, connection: C) {
        let mut route = self.route();
        if route.endpoint == endpoint
            && route.idle.len() < MOST_IDLE
            && connection.is_worth_keeping()
        {
            route.idle.push(connection);
        }
    }

    /// Switches to the endpoint `next`, unless another thread has already left `failed`. The idle
    /// connections are closed, because whatever broke one connection has probably broken them too.
    fn fail_over(&self, failed: usize, next: usize) {
        let mut route = self.route();
        if route.endpoint == failed {
            *route = Route { endpoint: next, idle: Vec::new() };
        }
    }
}

impl<C> Drop for PerProcess<C> {
    fn drop(&mut self) {
        if self.words.generation() != self.owner {
            // This is a forked child. Dropping the inherited connections would close them for the
            // parent too, so leak them.
            let route = self.route.get_mut().unwrap_or_else(PoisonError::into_inner);
            mem::forget(mem::take(&mut route.idle));
        }
    }
}

/// Leaves out the login, which holds the password.
impl<C: Connection> fmt::Debug for Pool<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool")
            .field("endpoints", &self.endpoints)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}
