//! Runs one request of an async client, and blocks until it ends or times out.
//!
//! Each request has its own thread, Tokio runtime and connection. So it works inside the caller's
//! runtime even if that is blocked, and between requests there is no idle session, no stale
//! password, and no thread or socket that a forked child could miss or share.

use core::time::Duration;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

use tokio::runtime;
use tokio::time::timeout_at;

use super::unavailable;
use crate::error::Error;
use crate::os;

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
pub(crate) const LONGEST_TIMEOUT: Duration = Duration::from_secs(3600);
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(1);

/// Reads a URL's `connect_timeout`.
#[allow(dead_code, reason = "a build whose only store takes a pool has no URLs")]
pub(crate) fn parse_timeout(text: Option<&str>) -> Result<Duration, &'static str> {
    match text.map(|text| text.parse().map(Duration::try_from_secs_f64)) {
        // To libpq, zero means no limit. A lease cannot do without one.
        None | Some(Ok(Ok(Duration::ZERO))) => Ok(DEFAULT_TIMEOUT),
        Some(Ok(Ok(time))) if (SHORTEST_TIMEOUT..=LONGEST_TIMEOUT).contains(&time) => Ok(time),
        _ => Err("connect_timeout must be 0.001 to 3600 seconds, or 0 for the default"),
    }
}

/// `start` returns the request. It runs outside the runtime, so it may block, as a name lookup or a
/// user's callback does. If it hangs, the caller still returns in time and leaves the thread behind.
pub(crate) fn run<T, E, F>(
    timeout: Duration,
    start: impl FnOnce() -> Result<F, E> + Send + 'static,
) -> Result<T, E>
where
    T: Send + 'static,
    E: From<Error> + Send + 'static,
    F: Future<Output = Result<T, E>>,
{
    let (deadline, (sender, receiver)) = (Instant::now() + timeout, mpsc::channel());
    let work = move || drop(sender.send(start().and_then(|request| drive(request, deadline))));
    os::spawn(c"coreflake-store", work)
        .map_err(|cause| unavailable(format_args!("cannot start a thread: {cause}")))?;
    receiver.recv_timeout(timeout).map_err(|cause| match cause {
        RecvTimeoutError::Timeout => timed_out(),
        RecvTimeoutError::Disconnected => unavailable("the request panicked"),
    })?
}

fn drive<T, E: From<Error>>(
    request: impl Future<Output = Result<T, E>>,
    deadline: Instant,
) -> Result<T, E> {
    let runtime = (runtime::Builder::new_current_thread().enable_io().enable_time().build())
        .map_err(|cause| unavailable(format_args!("cannot start a runtime: {cause}")))?;
    let outcome = runtime.block_on(async { timeout_at(deadline.into(), request).await });
    // A plain drop would wait for a name lookup that the client has left running.
    runtime.shutdown_background();
    outcome.map_err(|_| timed_out())?
}

fn timed_out() -> Error {
    unavailable("timed out")
}
