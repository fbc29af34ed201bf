//! A lease from its first claim until it is dropped, which is how a generator holds it.

use alloc::sync::Arc;
use core::mem;
use core::time::Duration;

use super::events::event;
use super::health::Health;
use super::latch::Latch;
use super::renewal::{Ending, Renewal};
use super::retry::RetryDelay;
use super::state_machine::StateMachine;
use crate::engine::Renewer;
use crate::error::{Error, ErrorKind};
use crate::os::{self, Shared};
use crate::snowflake::node_source::{NodeControl, NodeLease, Status};

/// The longest that `build` waits for the renewal thread to start, and a drop for it to end.
const THREAD_WAIT: Duration = Duration::from_secs(10);

/// How long a claim is retried, by the cause of its failure.
#[derive(Clone, Copy)]
pub(super) struct ClaimWait {
    pub(super) for_the_store: Duration,
    pub(super) for_a_node: Duration,
}

pub(super) struct ActiveLease {
    renewal: Arc<Renewal>,
    /// Opens when the renewal thread ends. It is `None` if the user renews the lease.
    thread_ended: Option<Arc<Latch>>,
}

impl ActiveLease {
    /// Claims a node, and starts the renewal thread if `has_thread`.
    pub(super) fn start(
        mut machine: StateMachine,
        wait: ClaimWait,
        has_thread: bool,
    ) -> Result<Self, Error> {
        let health = Shared::new(Health::new())?;
        claim(&mut machine, wait)?;
        health.beat();
        let renewal = Arc::new(Renewal::new(machine, health, has_thread));
        // From here on, an error drops the lease, which releases the node.
        let mut lease = Self { renewal, thread_ended: None };
        if has_thread {
            lease.thread_ended = Some(spawn(Arc::clone(&lease.renewal))?);
        }
        Ok(lease)
    }

    /// The renewal, unless this is a forked child, which must not take its locks.
    fn own_renewal(&self) -> Result<&Renewal, Error> {
        if self.control().is_inherited() {
            let message = "only the process that claimed a lease can renew or release it";
            return Err(Error::fixed(ErrorKind::LeaseInherited, message));
        }
        Ok(&self.renewal)
    }
}

/// The waits are measured on the system's clock, because a user's clock may stand still.
fn claim(machine: &mut StateMachine, wait: ClaimWait) -> Result<(), Error> {
    let (started, mut retry) =
        (os::monotonic(), RetryDelay::new(machine.settings().renewal_interval()));
    let mut last_kind = None;
    while let Err(error) = machine.step() {
        let wait = match error.kind() {
            ErrorKind::StoreUnavailable => wait.for_the_store,
            ErrorKind::NoFreeNode => wait.for_a_node,
            _ => Duration::ZERO,
        };
        let left = wait.saturating_sub(os::monotonic().saturating_sub(started));
        if left.is_zero() {
            return Err(error);
        }
        if last_kind.replace(error.kind()) != Some(error.kind()) {
            event!(warn, %error, "cannot claim a node yet");
        }
        os::sleep(retry.pause().min(left));
    }
    Ok(())
}

/// Starts the renewal thread, and returns once it runs. The latch opens when it ends.
fn spawn(renewal: Arc<Renewal>) -> Result<Arc<Latch>, Error> {
    let (started, ended) = (Arc::new(Latch::new()), Arc::new(Latch::new()));
    let latches = (Arc::clone(&started), Arc::clone(&ended));
    let run = move || {
        latches.0.open();
        renewal.run();
        // Whoever waits for the end expects this thread to have let go of the store.
        drop(renewal);
        latches.1.open();
    };
    let cause = match os::spawn(c"coreflake-lease", run) {
        Ok(()) if started.wait(THREAD_WAIT) => return Ok(ended),
        Ok(()) => alloc::format!("it was not running after {THREAD_WAIT:?}"),
        Err(cause) => alloc::format!("{cause}"),
    };
    Err(Error::new(ErrorKind::Os, format_args!("cannot start the renewal thread: {cause}")))
}

impl NodeLease for ActiveLease {
    fn control(&self) -> &NodeControl {
        &self.renewal.control
    }

    fn renewer(&self) -> Arc<dyn Renewer> {
        Arc::clone(&self.renewal) as _
    }

    fn status(&self) -> Status {
        self.renewal.status()
    }

    #[cfg(feature = "metrics")]
    fn report_metrics(&self) {
        self.renewal.report_metrics();
    }

    fn renew(&self) -> Result<(), Error> {
        self.own_renewal()?.renew()
    }

    fn release(&self) -> Result<(), Error> {
        let renewal = self.own_renewal()?;
        match renewal.end(Ending::CallerReleases) {
            Ending::Abandoned => Ok(()),
            _ => renewal.release(),
        }
    }

    fn abandon(&self) {
        // A forked child leaves the lease alone, since its parent may still be using it.
        if let Ok(renewal) = self.own_renewal() {
            renewal.end(Ending::Abandoned);
        }
    }
}

impl Drop for ActiveLease {
    fn drop(&mut self) {
        let Ok(renewal) = self.own_renewal() else {
            // The thread does not exist in a forked child, and the store's connections and locks
            // belong to the parent. So none of them may be dropped here.
            return mem::forget((Arc::clone(&self.renewal), self.thread_ended.take()));
        };
        let has_thread = self.thread_ended.is_some();
        let ending = if has_thread { Ending::ThreadReleases } else { Ending::CallerReleases };
        if renewal.end(ending) == Ending::CallerReleases {
            renewal.release_and_log();
        }
        if self.thread_ended.as_ref().is_some_and(|ended| !ended.wait(THREAD_WAIT)) {
            event!(warn, "the store has not answered the release; it goes on in the background");
        }
    }
}
