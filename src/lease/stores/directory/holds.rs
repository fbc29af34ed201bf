//! What a process keeps for each node that it holds in a directory, and loses when it dies.
//!
//! It keeps the node's `.live` file locked, so other processes can tell whether the holder is still
//! running. It also reserves the node on this host, because an environment or a relative path can
//! split a store in two without anyone noticing. Within one store, IDs stay unique without either.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use super::lock::Lock;
use crate::error::Error;
use crate::lease::contract::backend::{Reserved, Sharing};
use crate::lease::contract::namespace::Name;
use crate::lease::contract::requests::{Claim, Hold};
use crate::os::PerProcess;
use crate::snowflake::host::Reservation;
use crate::timestamp::Timestamp;

/// How long to wait for a liveness lock. A process that tests the lock holds it for only
/// microseconds, unless it is paused at that moment.
const LONGEST_WAIT: Duration = Duration::from_millis(20);

/// The claim's ID, the namespace and the node.
type Key = (u64, Name, u32);

#[derive(Default)]
struct Kept {
    liveness_lock: Option<Lock>,
    reservation: Option<Reservation>,
}

pub(super) struct Holds(PerProcess<HashMap<Key, Kept>>);

impl Holds {
    pub(super) fn new() -> Self {
        Self(PerProcess::new())
    }

    /// Reserves the node on this host up to the claim's mark, as `Backend::reserve` describes.
    pub(super) fn reserve(
        &self,
        claim: &Claim,
        node: u32,
        sharing: Sharing,
    ) -> Result<Reserved, Error> {
        // The times of any other clock mean nothing to the host's other processes.
        let Some(settings) = claim.settings.as_ref().filter(|_| claim.is_on_system_clock) else {
            return Ok(Reserved::After(Timestamp::UNIX_EPOCH));
        };
        let reservation = Reservation::new(settings.layout, node);
        let Some(reservation) = reservation.filter(|it| it.fixed_mark() < claim.now) else {
            return Ok(Reserved::ByAFixedNode);
        };
        let used = match sharing {
            Sharing::Accepted => reservation.fixed_mark(),
            Sharing::Avoided if reservation.is_shared() => return Ok(Reserved::ByAnotherLease),
            // A holder that records itself again would find its own mark here.
            Sharing::Avoided if claim.is_exempt_from_fence => Timestamp::UNIX_EPOCH,
            Sharing::Avoided => reservation.previous_mark(),
        };
        if used >= claim.now {
            return Ok(Reserved::ByAnotherLease);
        }
        if !reservation.extend(claim.mark) {
            return Ok(Reserved::ByAFixedNode);
        }
        let key = key_of(&Hold::new(claim, node));
        self.0.lock()?.entry(key).or_default().reservation = Some(reservation);
        Ok(Reserved::After(used))
    }

    /// As `Backend::extend_reservation` describes.
    pub(super) fn extend_reservation(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        let holds = self.0.lock()?;
        let reservation = holds.get(&key_of(hold)).and_then(|kept| kept.reservation.as_ref());
        Ok(reservation.is_none_or(|it| it.extend(mark)))
    }

    /// Takes the liveness lock at `path`, unless this hold has it already.
    ///
    /// Finding the file locked by someone else is not an error. The node's mark still keeps other
    /// claims away, and the next renewal tries again.
    pub(super) fn keep_alive(&self, hold: &Hold, path: &Path) -> Result<(), Error> {
        let key = key_of(hold);
        if self.0.lock()?.get(&key).is_none_or(|kept| kept.liveness_lock.is_none()) {
            let lock = Lock::take_within(path, LONGEST_WAIT)?;
            self.0.lock()?.entry(key).or_default().liveness_lock = lock;
        }
        Ok(())
    }

    pub(super) fn forget(&self, hold: &Hold, used: Option<Timestamp>) -> Result<(), Error> {
        let kept = self.0.lock()?.remove(&key_of(hold));
        if let Some((reservation, used)) = kept.and_then(|kept| kept.reservation).zip(used) {
            reservation.release(used);
        }
        Ok(())
    }
}

fn key_of(hold: &Hold) -> Key {
    (hold.token.claim_id(), hold.namespace.clone(), hold.node)
}
