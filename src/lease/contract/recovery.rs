//! The part of the [`Store`] contract that deals with lost records.

use super::namespace::Namespace;
use super::store::{Claim, Claimed, Hold, Record, Store};
use crate::error::Error;
use crate::timestamp::Timestamp;

/// What a store knows about a namespace as a whole, as returned by [`Store::survey`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Survey {
    /// The namespace's settings, or `None` if it does not exist.
    pub namespace: Option<Namespace>,
    /// The namespace's [fence](Store::fence), or the Unix epoch if it has none.
    pub fence: Timestamp,
    /// The time on the store's own clock, if it has one.
    pub now: Option<Timestamp>,
}

impl Survey {
    /// Creates a survey. A [`Store`] implementation uses this to return what it has stored.
    pub fn new(namespace: Option<Namespace>, fence: Timestamp, now: Option<Timestamp>) -> Self {
        Self { namespace, fence, now }
    }
}

/// A lease that [`Store::extend`] has refused to renew, as passed to [`Store::has_lost`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lapse {
    /// The hold whose token the store no longer has.
    pub hold: Hold,
    /// The latest mark that the store had confirmed for this hold.
    pub mark: Timestamp,
    /// Whether the store confirmed that mark less than one lease time ago.
    pub is_recent: bool,
}

impl Lapse {
    /// Whether the node's `record`, as it is now, shows that the store has lost records. This is a
    /// helper for a store that keeps each holder live for at least its lease time.
    ///
    /// Such a store never hands a node over within that time. And after a lawful handover the node
    /// has a record whose mark is no earlier than the old holder's.
    pub fn shows_loss(&self, record: Option<&Record>) -> bool {
        self.is_recent || record.is_none_or(|record| record.mark < self.mark)
    }
}

/// Applies the fence to a claim, for a store that cannot read the fence and take a node in one step.
pub(crate) fn claim_above_fence(
    store: &impl Store,
    claim: &Claim,
    read_fence: impl Fn() -> Result<Timestamp, Error>,
    take_node: impl FnOnce() -> Result<Claimed, Error>,
) -> Result<Claimed, Error> {
    if claim.is_exempt_from_fence {
        return take_node();
    }
    let fence = read_fence()?;
    if fence >= claim.now {
        return Ok(Claimed::Busy { earliest_mark: fence });
    }
    let (node, previous_mark) = match take_node()? {
        Claimed::Granted { node, previous_mark } => (node, previous_mark),
        busy => return Ok(busy),
    };
    // While the claim was under way, the store may have lost its records and been fenced.
    let outcome = read_fence().map(|fence| match fence < claim.now {
        true => Claimed::Granted { node, previous_mark: previous_mark.max(fence) },
        false => Claimed::Busy { earliest_mark: fence },
    });
    if !matches!(outcome, Ok(Claimed::Granted { .. })) {
        store.release(&Hold::new(claim, node), previous_mark)?;
    }
    outcome
}
