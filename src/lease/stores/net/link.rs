//! One connection to a server, on a thread and a Tokio runtime of its own.
//!
//! The caller blocks while that thread works, so a store can be used inside a runtime even if that
//! is blocked. A link lasts for one call of a store. Between calls there is no idle session, no
//! stale password, and no thread or connection that a forked child could miss or share. Tokio's
//! own process-wide state does remain, which is why the manual says to fork before the first call.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use tokio::runtime::{self, Runtime};
use tokio::time::timeout_at;

use super::{Failure, unavailable};
use crate::error::{Error, ErrorKind};
use crate::os;

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
pub(crate) const LONGEST_TIMEOUT: Duration = Duration::from_secs(3600);
const GOODBYE_TIMEOUT: Duration = Duration::from_secs(1);

pub(crate) trait Connection: Sized + 'static {
    /// Says goodbye, for a server that would otherwise log a lost connection.
    async fn close(self) {}
}

type Request<C> = Box<dyn FnOnce(&Runtime, &mut C) + Send>;

enum Order<C> {
    Run(Request<C>),
    /// The sender is dropped once the connection has been closed.
    Close(Sender<()>),
}

/// Dropping it closes the connection and ends the thread.
pub(crate) struct Link<C> {
    orders: Sender<Order<C>>,
    /// Whether the thread owes us an answer. It may hang, so it is then left to end by itself.
    is_overdue: bool,
}

/// A link that is still connecting. `G` is what it learns from the server meanwhile.
pub(crate) struct Opening<C, G> {
    link: Link<C>,
    greeting: Receiver<Result<G, Failure>>,
}

impl<C: Connection> Link<C> {
    /// Starts to connect, and returns at once. `prepare` runs outside the runtime, so it may block,
    /// as a name lookup or a user's callback does.
    pub(crate) fn open<G: Send + 'static, F: Future<Output = Result<(C, G), Failure>>>(
        deadline: Instant,
        prepare: impl FnOnce() -> Result<F, Error> + Send + 'static,
    ) -> Result<Opening<C, G>, Error> {
        let (orders, inbox) = mpsc::channel();
        let (greet, greeting) = mpsc::channel();
        let work = move || {
            let (connect, runtime) = match prepare().and_then(|it| Ok((it, new_runtime()?))) {
                Ok(prepared) => prepared,
                Err(error) => return drop(greet.send(Err(Failure::NotSent(error)))),
            };
            let closed = match run_until(deadline, &runtime, connect) {
                Some(Ok((connection, greeting))) => {
                    drop(greet.send(Ok(greeting)));
                    serve(connection, &runtime, inbox)
                }
                Some(Err(failure)) => greet.send(Err(failure)).ok().and(None),
                None => greet.send(Err(Failure::NotSent(timed_out()))).ok().and(None),
            };
            // A plain drop would wait for a name lookup that the client has left running.
            runtime.shutdown_background();
            drop(closed);
        };
        os::spawn(c"coreflake-store", work).map_err(|cause| {
            Error::caused_by(ErrorKind::StoreUnavailable, "cannot start a thread", cause)
        })?;
        Ok(Opening { link: Self { orders, is_overdue: true }, greeting })
    }

    /// Runs `request` on the connection, and blocks until it ends or times out.
    pub(crate) fn run<T: Send + 'static>(
        &mut self,
        timeout: Duration,
        request: impl AsyncFnOnce(&mut C) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        if self.is_overdue {
            return Err(Failure::NotSent(timed_out()));
        }
        let deadline = Instant::now() + timeout;
        let (reply, answer) = mpsc::channel();
        drop(self.orders.send(Order::Run(Box::new(move |runtime, connection| {
            drop(reply.send(run_until(deadline, runtime, request(connection))));
        }))));
        let outcome = receive(&answer, deadline).and_then(|it| it.ok_or_else(timed_out));
        self.is_overdue = outcome.is_err();
        outcome?
    }
}

impl<C, G> Opening<C, G> {
    pub(crate) fn wait(mut self, deadline: Instant) -> Result<(Link<C>, G), Failure> {
        let greeting = receive(&self.greeting, deadline).map_err(Failure::NotSent)??;
        self.link.is_overdue = false;
        Ok((self.link, greeting))
    }
}

impl<C> Drop for Link<C> {
    fn drop(&mut self) {
        let (closed, wait) = mpsc::channel();
        if !self.is_overdue && self.orders.send(Order::Close(closed)).is_ok() {
            // A process that exits next would otherwise cut the goodbye short.
            let _ = wait.recv_timeout(GOODBYE_TIMEOUT);
        }
    }
}

/// Runs requests until the link is dropped. Returns the sender of [`Order::Close`], if one came.
fn serve<C: Connection>(
    mut connection: C,
    runtime: &Runtime,
    orders: Receiver<Order<C>>,
) -> Option<Sender<()>> {
    loop {
        match orders.recv().ok()? {
            Order::Run(request) => request(runtime, &mut connection),
            Order::Close(closed) => {
                run_until(Instant::now() + GOODBYE_TIMEOUT, runtime, connection.close());
                return Some(closed);
            }
        }
    }
}

fn new_runtime() -> Result<Runtime, Error> {
    (runtime::Builder::new_current_thread().enable_io().enable_time().build()).map_err(|cause| {
        Error::caused_by(ErrorKind::StoreUnavailable, "cannot start a runtime", cause)
    })
}

fn run_until<T>(deadline: Instant, runtime: &Runtime, work: impl Future<Output = T>) -> Option<T> {
    runtime.block_on(async { timeout_at(deadline.into(), work).await.ok() })
}

fn receive<T>(receiver: &Receiver<T>, deadline: Instant) -> Result<T, Error> {
    let left = deadline.saturating_duration_since(Instant::now());
    receiver.recv_timeout(left).map_err(|cause| match cause {
        RecvTimeoutError::Timeout => timed_out(),
        RecvTimeoutError::Disconnected => unavailable("the request panicked"),
    })
}

fn timed_out() -> Error {
    unavailable("timed out")
}
