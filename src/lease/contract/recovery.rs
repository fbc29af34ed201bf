//! The part of the [`Store`] contract that deals with lost records.

use super::namespace::Namespace;
use super::store::{Claim, Claimed, Hold, Record, Store};
use crate::error::{Error, ErrorKind};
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

    /// The answer to a claim that must not be granted, whichever nodes are free.
    pub(crate) fn obstacle_to(&self, claim: &Claim) -> Result<Option<Claimed>, Error> {
        if self.namespace.is_none() {
            let name = &claim.namespace;
            let message = format_args!("the store lost namespace {name} during the claim");
            return Err(Error::new(ErrorKind::StoreUnavailable, message));
        }
        let is_fenced = !claim.is_exempt_from_fence && self.fence >= claim.now;
        Ok(is_fenced.then_some(Claimed::Busy { earliest_mark: self.fence }))
    }
}

/// A lease that has run out, or that [`Store::extend`] has refused to renew, as passed to
/// [`Store::has_lost`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lapse {
    /// The hold in question.
    pub hold: Hold,
    /// The latest mark that the store had confirmed for this hold.
    pub mark: Timestamp,
    /// Whether `extend` was refused less than one lease time after the store confirmed that mark.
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

/// Applies the fence to the `answer` of a store that cannot read it and take a node in one step.
///
/// The fence is read after the node was taken, because the store may have lost its records while
/// the claim was under way. A lease also looks at the fence first, so this seldom undoes a grant.
pub(crate) fn apply_fence(
    store: &impl Store,
    claim: &Claim,
    answer: Claimed,
) -> Result<Claimed, Error> {
    let Claimed::Granted { node, previous_mark } = answer else { return Ok(answer) };
    if claim.is_exempt_from_fence {
        return Ok(answer);
    }
    // After an error the lease may go on to adopt this claim, so it must not be released then.
    let Some(survey) = store.survey(&claim.namespace)? else { return Ok(answer) };
    let Some(busy) = survey.obstacle_to(claim)? else {
        return Ok(Claimed::Granted { node, previous_mark: previous_mark.max(survey.fence) });
    };
    // If this fails, the node only rests until its mark.
    let _ = store.release(&Hold::new(claim, node), previous_mark);
    Ok(busy)
}
