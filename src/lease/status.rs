//! The methods that a lease adds to a generator: its status, renewal and release.

use std::panic::catch_unwind;
use std::sync::Arc;
use std::time::Duration;

use super::waiting::{Latch, lock};
use crate::error::{Error, ErrorKind};
use crate::os;
use crate::snowflake::node_source::Status;
use crate::snowflake::{Generator, PerCore};
use crate::sync::Mutex;

/// Each request takes a connection, and a large set must not use up those of the store.
const RELEASES_AT_ONCE: usize = 4;

impl Generator {
    /// The state of the lease, without any I/O. `None` if the node is not leased.
    pub fn lease_status(&self) -> Option<Status> {
        Some(self.lease()?.status())
    }

    /// Whether the generator may use its node now, which makes a readiness check. It is `false` once
    /// a lease has run out or was released, and always `true` for a fixed node. It does no I/O.
    pub fn is_ready(&self) -> bool {
        self.lease_status().is_none_or(|status| !status.time_left.is_zero())
    }

    /// Renews the lease now if that is due, as the renewal thread does. It blocks on the store.
    /// Without a lease it does nothing.
    ///
    /// # Errors
    /// If the store fails, if it has no node for this generator, if the lease was
    /// released, or if this is a forked child of the process that claimed it.
    pub fn renew(&self) -> Result<(), Error> {
        self.lease().map_or(Ok(()), |lease| lease.renew())
    }

    /// Ends the lease for all clones, and frees the node at once. It blocks on the store, and waits
    /// for the renewal thread to finish. Without a lease it does nothing.
    ///
    /// Later calls fail with [`LeaseReleased`](crate::ErrorKind::LeaseReleased), though a handle may first
    /// finish the block that it holds. Dropping the last clone also releases the node, but cannot
    /// report a failure.
    ///
    /// # Errors
    /// If the store fails. The generator has stopped all the same, and the node comes free when
    /// the lease runs out or a second call works. It also fails in a forked child, where it changes
    /// nothing.
    pub fn release(&self) -> Result<(), Error> {
        self.lease().map_or(Ok(()), |lease| lease.release())
    }
}

impl PerCore {
    /// Whether every node of the set is [ready](Generator::is_ready). One is not enough, since a
    /// [handle](Self::handle) keeps to one node.
    pub fn is_ready(&self) -> bool {
        self.generators().iter().all(Generator::is_ready)
    }

    /// [Releases](Generator::release) every node of the set. Up to four requests are made at the
    /// same time, so one that hangs does not hold up the others.
    ///
    /// # Errors
    /// One of the failures, after all have been tried.
    pub fn release(&self) -> Result<(), Error> {
        let progress = Mutex::new(Progress { begun: 0, result: Ok(()) });
        let work = Arc::new(Releases { set: self.clone(), progress });
        // Only the process that claimed a lease has anything to ask of the store.
        let leases = self.generators().iter().filter_map(Generator::lease);
        let requests = leases.filter(|lease| !lease.control().is_inherited()).count();
        // If a thread cannot be started, this one does its share.
        let helpers: Vec<Arc<Latch>> =
            (1..requests.min(RELEASES_AT_ONCE)).filter_map(|_| work.start_helper()).collect();
        work.release_until_none_is_left();
        for ended in helpers {
            // Each request that is still under way ends by the store's own time-out.
            while !ended.wait(Duration::from_secs(60)) {}
        }
        lock(&work.progress).result.clone()
    }
}

/// The releases of a set, which several threads share out.
struct Releases {
    set: PerCore,
    progress: Mutex<Progress>,
}

struct Progress {
    begun: usize,
    result: Result<(), Error>,
}

impl Releases {
    /// The latch opens once the helper has let go of the set, so that the caller's drop is the last.
    fn start_helper(self: &Arc<Self>) -> Option<Arc<Latch>> {
        let ended = Arc::new(Latch::new());
        let work = Arc::clone(self);
        let latch = Arc::clone(&ended);
        let help = move || {
            work.release_until_none_is_left();
            drop(work);
            latch.open();
        };
        os::spawn(c"coreflake-lease", help).ok().map(|()| ended)
    }

    fn release_until_none_is_left(&self) {
        while let Some(generator) = self.take_next() {
            let panicked = Error::fixed(ErrorKind::StoreUnavailable, "the store panicked");
            let result = catch_unwind(|| generator.release()).unwrap_or(Err(panicked));
            let mut progress = lock(&self.progress);
            progress.result = progress.result.clone().and(result);
        }
    }

    fn take_next(&self) -> Option<&Generator> {
        let mut progress = lock(&self.progress);
        progress.begun += 1;
        self.set.generators().get(progress.begun - 1)
    }
}
