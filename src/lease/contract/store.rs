//! What a store must do.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::ops::RangeInclusive;
use core::time::Duration;

use super::namespace::{Name, Namespace};
use crate::error::Error;
use crate::os;
use crate::timestamp::Timestamp;

/// Keeps each node's mark: the last millisecond in which it may have been used.
///
/// Every call is atomic, and durable before it returns `Ok`. It blocks, has a time-out of its own,
/// and may come from any thread, also from inside an async runtime. A call that failed may still
/// take effect, at any later time.
///
/// Report [`StoreUnavailable`](crate::ErrorKind::StoreUnavailable) where a retry may help, and
/// [`StoreRefused`](crate::ErrorKind::StoreRefused) where it cannot. A damaged record is the
/// latter: it is named, left untouched, and never read as a fresh node.
pub trait Store: Send + Sync + 'static {
    /// Records `proposed` unless the namespace exists, and returns what is recorded.
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error>;

    /// Grants the lowest candidate that has no live holder and whose mark is before `claim.now`,
    /// and records the claim's token, holder and mark for it. [`Claim::choose`] picks that node.
    fn claim(&self, claim: &Claim) -> Result<Claimed, Error>;

    /// If the token still matches, raises the mark to at least `mark`, keeps the holder live, and
    /// returns `true`. It never lowers a mark, since an old request may land late.
    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error>;

    /// If the token still matches, clears it and sets the mark to `mark`, even a lower one.
    /// Otherwise it does nothing.
    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error>;

    /// Every node that has a record, lowest first. It creates nothing.
    fn list(&self, name: &Name) -> Result<Vec<Record>, Error>;
}

impl<S: Store + ?Sized> Store for Arc<S> {
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error> {
        S::open(self, name, proposed)
    }

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        S::claim(self, claim)
    }

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        S::extend(self, hold, mark)
    }

    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        S::release(self, hold, mark)
    }

    fn list(&self, name: &Name) -> Result<Vec<Record>, Error> {
        S::list(self, name)
    }
}

/// Tells one claim from all others. It prints as 32 hex digits, and is no secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token(u128);

impl Token {
    pub(crate) fn fresh() -> Result<Self, Error> {
        Ok(Self(u128::from(os::random()?) << 64 | u128::from(os::random()?)))
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

/// A request for a node.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Claim {
    /// A namespace that has been [opened](Store::open).
    pub namespace: Name,
    /// The nodes that will do. Never empty.
    pub candidates: RangeInclusive<u32>,
    /// A label for people to read: at most 255 bytes, and no control characters.
    pub holder: String,
    /// Fresh for each request.
    pub token: Token,
    /// The time on the claimant's clock.
    pub now: Timestamp,
    /// The mark to record. It is not before `now`, and fits an `i64`.
    pub mark: Timestamp,
    /// How long the holder counts as live without an extension, in a store that goes by time.
    pub lease_time: Duration,
}

impl Claim {
    /// The answer to this claim, given the namespace's records from the lowest node up.
    pub fn choose<'a>(&self, records: impl IntoIterator<Item = &'a Record>) -> Claimed {
        let candidates =
            records.into_iter().filter(|record| self.candidates.contains(&record.node));
        let mut records = candidates.peekable();
        let mut earliest_mark = Timestamp::from_unix_ms(u64::MAX);
        for node in self.candidates.clone() {
            match records.next_if(|record| record.node == node) {
                Some(record) if record.live || record.mark >= self.now => {
                    earliest_mark = earliest_mark.min(record.mark);
                }
                free => {
                    let previous_mark = free.map_or(Timestamp::UNIX_EPOCH, |record| record.mark);
                    return Claimed::Granted { node, previous_mark };
                }
            }
        }
        Claimed::Busy { earliest_mark }
    }
}

/// The answer to a [`Claim`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claimed {
    /// The node is the claimant's.
    Granted {
        /// One of the candidates.
        node: u32,
        /// Its mark until now; the Unix epoch if it had no record.
        previous_mark: Timestamp,
    },
    /// No candidate is free.
    Busy {
        /// The least of their marks.
        earliest_mark: Timestamp,
    },
}

/// A claim that was granted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hold {
    /// As in the claim.
    pub namespace: Name,
    /// The node that was granted.
    pub node: u32,
    /// As in the claim.
    pub token: Token,
    /// As in the claim.
    pub lease_time: Duration,
}

impl Hold {
    pub(crate) fn of(claim: &Claim, node: u32) -> Self {
        Self {
            namespace: claim.namespace.clone(),
            node,
            token: claim.token,
            lease_time: claim.lease_time,
        }
    }
}

/// What a store knows of one node.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// The node.
    pub node: u32,
    /// The last millisecond in which it may have been used.
    pub mark: Timestamp,
    /// The label of its latest holder.
    pub holder: String,
    /// Whether that holder still has it, as far as the store can tell.
    pub live: bool,
}

impl Record {
    /// For a store that reads one back.
    pub fn new(node: u32, mark: Timestamp, holder: impl Into<String>, live: bool) -> Self {
        Self { node, mark, holder: holder.into(), live }
    }
}
