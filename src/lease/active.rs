//! A lease from its first claim until it is dropped, which is how a generator holds it.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use super::health::Health;
use super::holder::Holder;
use super::renewal::{Ending, Renewal};
use super::settings::Lease;
use super::waiting::{Latch, RetryDelay};
use crate::engine::Renewer;
use crate::error::{Error, ErrorKind};
use crate::os::{self, Shared};
use crate::snowflake::Builder;
use crate::snowflake::node_source::{NodeControl, NodeLease, NodeSource, Status};

/// The longest that `build` waits for the renewal thread to start, and a release or a drop for it to end.
const THREAD_WAIT: Duration = Duration::from_secs(10);
const DEFAULT_CLAIM_WAIT: Duration = Duration::from_secs(30);

impl NodeSource for Lease {
    fn claim(&self, control: NodeControl, node: Option<u32>) -> Result<Box<dyn NodeLease>, Error> {
        let settings = self.check(control.layout(), node)?;
        self.check_time(&control)?;
        let wait = match self.claim_wait {
            // A node that a crash left behind is out of use for up to one lease time.
            None if control.clock().is_system() => ClaimWait {
                for_the_store: DEFAULT_CLAIM_WAIT,
                for_a_node: self.time + DEFAULT_CLAIM_WAIT,
            },
            set => {
                let wait = set.unwrap_or_default();
                ClaimWait { for_the_store: wait, for_a_node: wait }
            }
        };
        let holder = Holder::new(control, settings);
        Ok(Box::new(ActiveLease::start(holder, wait, self.renews_itself)?))
    }
}

impl Builder {
    /// Leases the node from a store, which keeps IDs unique across processes and restarts.
    ///
    /// With a lease, `build` talks to the store, and dropping the generator's last clone releases
    /// the node. If you also set a [node](Self::node), that very node is leased.
    pub fn lease(self, lease: Lease) -> Self {
        self.node_source(Arc::new(lease))
    }
}

/// How long a claim is retried, by the cause of its failure.
#[derive(Clone, Copy)]
struct ClaimWait {
    for_the_store: Duration,
    for_a_node: Duration,
}

struct ActiveLease {
    renewal: Arc<Renewal>,
    /// Opens when the renewal thread ends. It is `None` if the user renews the lease.
    thread_ended: Option<Arc<Latch>>,
}

impl ActiveLease {
    /// Claims a node, and starts the renewal thread if `has_thread`.
    fn start(mut holder: Holder, wait: ClaimWait, has_thread: bool) -> Result<Self, Error> {
        let health = Shared::new(Health::new())?;
        claim(&mut holder, wait)?;
        health.beat();
        let renewal = Arc::new(Renewal::new(holder, health, has_thread));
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

    fn wait_for_the_thread(&self) {
        if self.thread_ended.as_ref().is_some_and(|ended| !ended.wait(THREAD_WAIT)) {
            event!(
                warn,
                "the store has not answered; the renewal thread goes on in the background"
            );
        }
    }
}

/// The waits are measured on the system's clock, because a user's clock may stand still.
fn claim(holder: &mut Holder, wait: ClaimWait) -> Result<(), Error> {
    let started = os::monotonic();
    let mut retry = RetryDelay::new(holder.settings().renewal_interval());
    let mut last_kind = None;
    while let Err(error) = holder.step() {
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
    let started = Arc::new(Latch::new());
    let ended = Arc::new(Latch::new());
    let run = {
        let started = Arc::clone(&started);
        let ended = Arc::clone(&ended);
        move || {
            started.open();
            renewal.run();
            // Whoever waits for the end expects this thread to have let go of the store.
            drop(renewal);
            ended.open();
        }
    };
    let failure = "cannot start the renewal thread";
    os::spawn(c"coreflake-lease", run)
        .map_err(|cause| Error::caused_by(ErrorKind::Os, failure, cause))?;
    if !started.wait(THREAD_WAIT) {
        let message = format_args!("{failure}: it was not running after {THREAD_WAIT:?}");
        return Err(Error::new(ErrorKind::Os, message));
    }
    Ok(ended)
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
        let result = match renewal.end(Ending::CallerReleases) {
            Ending::Abandoned => Ok(()),
            _ => renewal.release(),
        };
        // The caller may go on to tear down what the thread uses, such as its clock or its logger.
        self.wait_for_the_thread();
        result
    }

    fn abandon(&self) {
        // A forked child leaves the lease alone, since its parent may still be using it.
        if let Ok(renewal) = self.own_renewal() {
            renewal.end(Ending::Abandoned);
            if self.thread_ended.is_none() {
                renewal.abandon();
            }
        }
    }

    fn release_abandoned(&self) {
        if let Ok(renewal) = self.own_renewal() {
            renewal.release_and_log();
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
        match renewal.end(ending) {
            Ending::CallerReleases => renewal.release_and_log(),
            Ending::ThreadReleases => {}
            Ending::Abandoned => return,
        }
        self.wait_for_the_thread();
    }
}
