//! The methods that a lease adds to a generator: its status, renewal and release.

use alloc::vec::Vec;
use core::iter;
use core::time::Duration;
use std::sync::Mutex;
use std::{panic, thread};

use crate::error::Error;
use crate::snowflake::{Generator, PerCore};

/// Each request takes a connection, and a large set must not use up those of the store.
const RELEASES_AT_ONCE: usize = 4;

/// The state of a lease, from [`Generator::lease_status`]. It suits a readiness probe.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// The node in the generator's IDs. It changes if the store hands the node to another process.
    pub node: u32,
    /// How long IDs would flow without another renewal. It is zero once the lease has
    /// expired or was released.
    pub time_left: Duration,
    /// Why the latest renewal failed; `None` if it worked.
    pub last_error: Option<Error>,
}

impl Generator {
    /// The state of the lease, without any I/O. `None` if the node is not leased.
    pub fn lease_status(&self) -> Option<Status> {
        let lease = self.lease()?;
        let (node, mark) = lease.control().granted();
        let time_left = lease.control().position().map(|now| mark.saturating_duration_since(now));
        Some(Status {
            node,
            time_left: time_left.unwrap_or_default(),
            last_error: lease.last_error(),
        })
    }

    /// Renews the lease now if that is due, as the renewal thread does. It blocks on the store.
    /// Without a lease it does nothing.
    ///
    /// # Errors
    /// If the store fails, if it has handed the node to another process, if the lease was
    /// released, or if this is a forked child of the process that claimed it.
    pub fn renew(&self) -> Result<(), Error> {
        self.lease().map_or(Ok(()), |lease| lease.renew())
    }

    /// Ends the lease for all clones, and frees the node at once. It blocks on the store. Without a
    /// lease it does nothing.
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
    /// [Releases](Generator::release) every node of the set. Up to four requests are made at the
    /// same time, so one that hangs does not hold up the others.
    ///
    /// # Errors
    /// One of the failures, after all have been tried.
    pub fn release(&self) -> Result<(), Error> {
        let queue = Mutex::new(self.generators().iter());
        let work = || {
            let take = || queue.lock().ok()?.next();
            iter::from_fn(take).map(Generator::release).fold(Ok(()), Result::and)
        };
        // Only the process that claimed a lease has anything to ask of the store.
        let leases = self.generators().iter().filter_map(Generator::lease);
        let requests = leases.filter(|lease| !lease.control().is_inherited()).count();
        thread::scope(|scope| {
            // If a thread cannot be started, this one does its share.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let helpers: Vec<_> = (1..requests.min(RELEASES_AT_ONCE)).filter_map(spawn).collect();
            helpers.into_iter().fold(work(), |result, helper| {
                result.and(helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
            })
        })
    }
}
