//! A lease as its generator holds it: the renewal thread, the status and the release.

use alloc::sync::Arc;
use core::mem;
use core::time::Duration;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use super::events::event;
use super::keeper::Keeper;
use super::retry::Retry;
use crate::error::{Error, ErrorKind};
use crate::os;
use crate::snowflake::issuer::Issuer;
use crate::snowflake::{Generator, PerCore};

/// How often the thread looks at the clock, which may jump. It calls the store far less often.
const SYSTEM_CLOCK_POLL: Duration = Duration::from_millis(250);
const CALLERS_CLOCK_POLL: Duration = Duration::from_millis(5);

/// The state of a lease, for health checks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// The node in the generator's IDs. It changes if the node is lost.
    pub node: u32,
    /// How long IDs would flow without another renewal. Zero once expired or released.
    pub time_left: Duration,
    /// Why the latest renewal failed; `None` if it worked.
    pub last_error: Option<Error>,
}

/// A forked child must touch neither lock: a thread that it lacks may hold them.
struct Locks {
    keeper: Mutex<Keeper>,
    /// Apart from the keeper, so that a health check never waits for the store.
    last_error: Mutex<Option<Error>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    // Only a panicking store or clock poisons it, and the keeper is sound between any two calls.
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Locks {
    fn tend(&self) -> Result<(), Error> {
        let mut keeper = lock(&self.keeper);
        // A caller's store that panics once must not end renewal for good.
        let panicked = Error::fixed(ErrorKind::StoreUnavailable, "the store panicked");
        let result = catch_unwind(AssertUnwindSafe(|| keeper.tend())).unwrap_or(Err(panicked));
        if !keeper.issuer.state.is_sealed() {
            let before = mem::replace(&mut *lock(&self.last_error), result.clone().err());
            if let Some(_error) =
                result.as_ref().err().filter(|&error| Some(error) != before.as_ref())
            {
                event!(warn, error = %_error, "cannot renew the lease");
            }
        }
        result
    }

    fn renew_until_released(&self, issuer: &Issuer) {
        let interval = lock(&self.keeper).renewal_interval();
        let poll = if issuer.clock.is_system() { SYSTEM_CLOCK_POLL } else { CALLERS_CLOCK_POLL };
        let poll = poll.min(interval / 4);
        let mut retry = Retry::new(interval);
        while !issuer.state.is_sealed() {
            thread::park_timeout(match self.tend().map_err(|error| error.kind()) {
                // A lost node is no fault of the store's, and its successor must not come late.
                Ok(()) | Err(ErrorKind::LeaseExpired | ErrorKind::LeaseReleased) => {
                    retry = Retry::new(interval);
                    poll
                }
                Err(_) => retry.pause(),
            });
        }
    }
}

pub(super) struct Holder {
    issuer: Issuer,
    locks: Arc<Locks>,
    thread: Option<JoinHandle<()>>,
}

impl Holder {
    /// Retries until `wait` is over. That is real time, since the generator's clock may be frozen.
    pub(super) fn claim(mut keeper: Keeper, wait: Duration) -> Result<Self, Error> {
        let (started, mut retry) = (os::monotonic(), Retry::new(keeper.renewal_interval()));
        while let Err(error) = keeper.tend() {
            let left = wait.saturating_sub(os::monotonic().saturating_sub(started));
            if left.is_zero()
                || !matches!(error.kind(), ErrorKind::StoreUnavailable | ErrorKind::NoFreeNode)
            {
                return Err(error);
            }
            event!(warn, %error, "cannot claim a node yet");
            os::sleep(retry.pause().min(left));
        }
        let issuer = keeper.issuer.clone();
        let locks = Arc::new(Locks { keeper: Mutex::new(keeper), last_error: Mutex::new(None) });
        Ok(Self { issuer, locks, thread: None })
    }

    pub(super) fn start_renewing(&mut self) -> Result<(), Error> {
        let (locks, issuer) = (Arc::clone(&self.locks), self.issuer.clone());
        let renew = move || locks.renew_until_released(&issuer);
        let thread = thread::Builder::new().name("coreflake-lease".into()).spawn(renew);
        self.thread = Some(thread.map_err(|cause| {
            Error::new(ErrorKind::Os, format_args!("cannot start the renewal thread: {cause}"))
        })?);
        Ok(())
    }

    fn own_locks(&self) -> Result<&Locks, Error> {
        if self.issuer.is_inherited() {
            let message = "only the process that claimed a lease can renew or release it";
            return Err(Error::fixed(ErrorKind::LeaseInherited, message));
        }
        Ok(&self.locks)
    }

    fn release(&self) -> Result<(), Error> {
        let locks = self.own_locks()?;
        // Calls stop now, even if a renewal has the keeper until its time-out.
        self.issuer.state.seal();
        if let Some(thread) = &self.thread {
            thread.thread().unpark();
        }
        lock(&locks.keeper).release()
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        if self.issuer.is_inherited() {
            // The thread does not exist here, and the store's connections and locks are the parent's.
            return mem::forget((Arc::clone(&self.locks), self.thread.take()));
        }
        if let Err(_error) = self.release() {
            event!(warn, error = %_error, "cannot release the node; it comes free at its mark");
        }
        if let Some(thread) = self.thread.take() {
            // The panic hook has reported a panic, if there was one.
            let _ = thread.join();
        }
    }
}

impl Generator {
    fn holder(&self) -> Option<&Holder> {
        self.tenure()?.downcast_ref()
    }

    /// The state of the lease, without any I/O. `None` if the node is not leased.
    pub fn lease_status(&self) -> Option<Status> {
        let Holder { issuer, .. } = self.holder()?;
        let grant = issuer.state.grant();
        let mark = issuer.layout.end_of(grant.last_tick(&issuer.layout));
        Some(Status {
            node: grant.node(&issuer.layout),
            time_left: issuer
                .position()
                .map_or(Duration::ZERO, |now| mark.saturating_duration_since(now)),
            last_error: self
                .holder()?
                .own_locks()
                .ok()
                .and_then(|locks| lock(&locks.last_error).clone()),
        })
    }

    /// Renews the lease now if that is due, as the renewal thread does. It blocks on the store.
    /// Without a lease it does nothing.
    ///
    /// # Errors
    /// If the store fails or the node is lost; after a release; in a forked child.
    pub fn renew(&self) -> Result<(), Error> {
        self.holder().map_or(Ok(()), |holder| holder.own_locks()?.tend())
    }

    /// Ends the lease for all clones, and frees the node at once. It blocks on the store. Without a
    /// lease it does nothing.
    ///
    /// Later calls fail with [`LeaseReleased`](ErrorKind::LeaseReleased), though a handle may first
    /// finish the block that it holds. The last drop releases too, but cannot report the result.
    ///
    /// # Errors
    /// If the store fails: issuing has stopped all the same, and the node comes free at its mark
    /// or on a second call. In a forked child, where it changes nothing.
    pub fn release(&self) -> Result<(), Error> {
        self.holder().map_or(Ok(()), Holder::release)
    }
}

impl PerCore {
    /// [Releases](Generator::release) every node of the set.
    ///
    /// # Errors
    /// The first failure, after all have been tried.
    pub fn release(&self) -> Result<(), Error> {
        self.generators().iter().map(Generator::release).fold(Ok(()), Result::and)
    }
}
