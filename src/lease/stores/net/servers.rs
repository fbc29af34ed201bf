//! The servers that a URL names, and the order in which a request tries them.

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use super::attempt::{Attempt, Failure};
use super::password::{self, Password};
use super::tls::Tls;
use super::url::{Endpoint, Url};
use crate::error::{Error, ErrorKind};
use crate::lease::stores::net::{Resend, request};
use crate::os::PerProcess;

#[derive(Clone)]
pub(crate) struct Servers {
    /// What to call them in an error, such as `etcd`.
    kind: &'static str,
    pub(crate) endpoints: Vec<Endpoint>,
    tls: Tls,
    pub(crate) password: Password,
    /// The time limit for one request to one server, from the name lookup to the end of the reply.
    pub(crate) timeout: Duration,
    /// The index of the endpoint that answered last.
    preferred: Arc<PerProcess<usize>>,
}

impl Servers {
    pub(crate) fn new(url: &Url, tls: Tls) -> Result<Self, Error> {
        Ok(Self {
            kind: url.server,
            endpoints: url.endpoints.clone(),
            tls,
            password: Password::of(url)?,
            timeout: timeout_of(url)?,
            preferred: Arc::new(PerProcess::new()),
        })
    }

    /// Runs `request` on the server that answered last, and then on the others in turn.
    pub(crate) fn call<T: Send + 'static, F: Future<Output = Result<T, Failure>>>(
        &self,
        resend: Resend,
        request: impl FnOnce(Attempt) -> F + Clone + Send + 'static,
    ) -> Result<T, Error> {
        let (first, count) = (*self.preferred.lock()?, self.endpoints.len());
        // The failure is permanent only if no server may recover, or if one has refused the request.
        let (mut causes, mut kind) = (Vec::new(), ErrorKind::StoreRefused);
        for index in (first..count).chain(0..first) {
            let (error, is_last) = match self.attempt(index, request.clone()) {
                Ok(answer) => {
                    *self.preferred.lock()? = index;
                    return Ok(answer);
                }
                Err(Failure::NotSent(error)) => (error, false),
                Err(Failure::Sent(error)) => {
                    let is_refused = error.kind() != ErrorKind::StoreUnavailable;
                    (error, is_refused || resend == Resend::Never)
                }
            };
            if is_last || error.kind() == ErrorKind::StoreUnavailable {
                kind = error.kind();
            }
            causes.push(format!("{} at {}: {error}", self.kind, self.endpoints[index]));
            if is_last {
                *self.preferred.lock()? = (index + 1) % count;
                break;
            }
        }
        Err(Error::new(kind, causes.join("; ")))
    }

    fn attempt<T: Send + 'static, F: Future<Output = Result<T, Failure>>>(
        &self,
        index: usize,
        request: impl FnOnce(Attempt) -> F + Send + 'static,
    ) -> Result<T, Failure> {
        let Self { mut endpoints, tls, password, timeout, .. } = self.clone();
        request::run(timeout, move || {
            let attempt = Attempt::prepare(endpoints.swap_remove(index), &tls, &password, timeout)
                .map_err(Failure::NotSent)?;
            let secret = attempt.password.clone();
            let hide = move |error| password::hide(secret.as_deref(), error);
            Ok(async move { request(attempt).await.map_err(|failure| failure.map(hide)) })
        })
    }
}

fn timeout_of(url: &Url) -> Result<Duration, Error> {
    request::parse_timeout(url.get("connect_timeout")).map_err(|cause| url.invalid(cause))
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
