//! The [`Store`] trait, and the types of its requests and answers.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::ops::RangeInclusive;
use core::time::Duration;

use super::namespace::{Name, Namespace, check_within};
use super::recovery::{Lapse, Survey};
use crate::error::{Error, ErrorKind};
use crate::os;
use crate::timestamp::Timestamp;

/// Shared, durable storage that lends nodes to processes, so that no two of them issue the same ID.
///
/// Most programs only pass one of this module's stores to [`Lease::new`](crate::lease::Lease::new).
/// The [deployment guide](crate::manual::deployment) helps you to choose one. To keep leases in
/// another database, implement the much smaller [`CompareAndSet`](crate::lease::CompareAndSet), which
/// gives you this trait. Implement this one only if your database can do better in one request.
/// Either way, test the result with [`conformance::check`](crate::lease::conformance::check).
///
/// # Terms
///
/// - A **node** is the number in a Snowflake that tells which generator made it.
/// - A **namespace** is a named set of nodes. IDs are unique within one namespace of one store.
/// - A **holder** is a generator that has been granted a node. The holder is **live** while the
///   store believes that it is still running and it has not released the node.
/// - A node's **mark** is the last millisecond that its IDs may carry. The store records the mark
///   before the holder uses it, and the holder issues only IDs whose time is after the node's
///   previous mark and not after its own. Two holders of one node therefore never use the same
///   millisecond, even if their clocks disagree.
/// - A [**token**](Token) is a random number that identifies one claim. The store keeps the token
///   of the node's current holder, and ignores requests that carry any other.
///
/// A generator [opens](Self::open) the namespace, [claims](Self::claim) a node,
/// [extends](Self::extend) the mark at intervals while it runs, and finally
/// [releases](Self::release) the node.
///
/// # Rules for an implementation
///
/// Each call must be atomic, and its changes must be durable before it returns `Ok`. Calls block,
/// so each needs a time-out of its own. They may come from any thread, including one that runs an
/// async runtime. A call that returned an error is allowed to take effect anyway, at any later
/// time, as a request that was delayed in the network does.
///
/// Return [`StoreUnavailable`](crate::ErrorKind::StoreUnavailable) if a retry may help, and
/// [`StoreRefused`](crate::ErrorKind::StoreRefused) if it cannot. For a damaged record, return
/// `StoreRefused` with a message that names the record, and leave the record unchanged. Never treat
/// it as a node that was not used before: its mark would be lost, and IDs could repeat.
///
/// The last three methods let a fleet [recover from lost
/// records](crate::manual::operations#after-a-restore). Implement all three or none. A store that wraps
/// another must pass them on.
pub trait Store: Send + Sync + 'static {
    /// Creates the namespace `name` with the settings in `proposed`, unless it already exists.
    /// Returns the recorded settings, which may differ from `proposed`.
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error>;

    /// Grants the lowest free node among the claim's candidates, and records the claim's token,
    /// holder and mark for that node.
    ///
    /// A node is free if it has no record, or if it has no live holder and its mark is before
    /// `claim.now`. [`Claim::choose`] applies this rule to a list of records. If the namespace has a
    /// [fence](Self::fence), that applies too.
    fn claim(&self, claim: &Claim) -> Result<Claimed, Error>;

    /// Renews a lease. If the node's record still has the token of `hold`, this raises the node's
    /// mark to at least `mark`, keeps the holder live, and returns `true`. Otherwise it changes
    /// nothing and returns `false`.
    ///
    /// The mark must never go down here, because a delayed request may arrive after a newer one.
    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error>;

    /// Gives a node back. If the node's record still has the token of `hold`, this clears the token
    /// and sets the mark to `mark`. Otherwise it changes nothing.
    ///
    /// `mark` is usually lower than the recorded mark: the holder returns the time that it did not
    /// use, so that the next holder need not wait for it to pass.
    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error>;

    /// Returns the namespace's records, lowest node first. An unknown namespace gives an empty
    /// list, and must not be created by this call.
    fn list(&self, name: &Name) -> Result<Vec<Record>, Error>;

    /// Reads the namespace's settings, its fence and the store's clock, and creates nothing. The
    /// default returns `None`, which says that this store cannot do that.
    fn survey(&self, _name: &Name) -> Result<Option<Survey>, Error> {
        Ok(None)
    }

    /// Raises the namespace's *fence* to at least `until`, even if the namespace does not exist.
    ///
    /// For every later claim that is not [exempt](Claim::is_exempt_from_fence), the fence is a floor
    /// under each node's mark. If the fence is not before `claim.now`, the answer is
    /// [`Busy`](Claimed::Busy) until the fence. Otherwise a grant reports a previous mark that is at
    /// least the fence. The default returns an error.
    fn fence(&self, _name: &Name, _until: Timestamp) -> Result<(), Error> {
        Err(Error::fixed(ErrorKind::StoreRefused, "this store does not implement Store::fence"))
    }

    /// Says whether the store has lost the hold's record, or has gone back to an older one. It is
    /// `false` if the record is intact, and if the node was lawfully handed to another holder.
    ///
    /// [`Lapse::shows_loss`] works this out from the node's record. The default returns `false`.
    fn has_lost(&self, _lapse: &Lapse) -> Result<bool, Error> {
        Ok(false)
    }
}

/// A random 128-bit number that identifies one [`Claim`].
///
/// A store records the token when it grants a node, and compares it on each later request. That is
/// how it tells the current holder from an earlier one. A token prints as 32 hex digits, and is not
/// a secret.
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

/// A generator's request for a node, as passed to [`Store::claim`].
///
/// The claim asks for any one of `candidates`, and for the right to issue IDs on that node up to
/// the time `mark`. [`Store`] defines the terms.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Claim {
    /// The namespace to take a node from. It has already been [opened](Store::open).
    pub namespace: Name,
    /// The nodes that the generator would accept. The range is never empty.
    pub candidates: RangeInclusive<u32>,
    /// A label that tells people who holds the node, such as a host name. It has at most 255 bytes
    /// and no control characters.
    pub holder: String,
    /// The token to record with the node. Every claim has a new one.
    pub token: Token,
    /// The current time on the generator's clock. A node is free only if its mark is before this.
    pub now: Timestamp,
    /// The mark to record: the last millisecond that the new holder may put in an ID. It is never
    /// before `now`, and its Unix milliseconds fit in an `i64`.
    pub mark: Timestamp,
    /// How long the holder counts as live after this claim and after each extension. A store that
    /// can tell in another way whether the holder is running may ignore this.
    pub lease_time: Duration,
    /// Whether to ignore the namespace's [fence](Store::fence). That is so when a holder records
    /// itself on its own node again, after the store has lost its record.
    pub is_exempt_from_fence: bool,
}

impl Claim {
    /// Creates a claim with a new token, as a generator whose clock shows `now` would. Use it to
    /// test a store of your own. Its mark is `lease_time` after `now`, and its holder is empty.
    ///
    /// # Errors
    /// If `candidates` is empty, or the operating system gives no random bytes.
    pub fn new(
        namespace: Name,
        candidates: RangeInclusive<u32>,
        now: Timestamp,
        lease_time: Duration,
    ) -> Result<Self, Error> {
        check_within(&candidates, "a claim", &(0..=u32::MAX))?;
        Ok(Self {
            namespace,
            candidates,
            holder: String::new(),
            token: Token::fresh()?,
            now,
            mark: now.saturating_add(lease_time),
            lease_time,
            is_exempt_from_fence: false,
        })
    }

    /// Works out the answer to this claim from the namespace's `records`, which must be sorted by
    /// node, lowest first.
    ///
    /// This is a helper for implementing [`Store::claim`]. The store must still record the grant,
    /// and make sure that the chosen node's record has not changed since it was read.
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
    /// The store has recorded the claim, and the generator now holds the node.
    Granted {
        /// The granted node, which is one of the claim's candidates.
        node: u32,
        /// The node's mark before this claim, or the Unix epoch if the node had no record. The new
        /// holder issues only IDs that are later than this.
        previous_mark: Timestamp,
    },
    /// No candidate is free.
    Busy {
        /// The earliest mark among the candidates. It is reported to the user as the time after
        /// which a node may become free.
        earliest_mark: Timestamp,
    },
}

/// A granted [`Claim`]: which node a generator holds, and the token that proves it.
///
/// The generator passes this to [`Store::extend`] and [`Store::release`]. The node may have gone to
/// another holder since the claim, so the store must compare the token each time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hold {
    /// The namespace that the node belongs to.
    pub namespace: Name,
    /// The node that was granted.
    pub node: u32,
    /// The token of the claim that was granted.
    pub token: Token,
    /// How long the holder counts as live after each extension, as in [`Claim::lease_time`].
    pub lease_time: Duration,
}

impl Hold {
    /// Creates the hold that a generator has once `claim` was granted `node`. Use it to test a store
    /// of your own.
    pub fn new(claim: &Claim, node: u32) -> Self {
        Self {
            namespace: claim.namespace.clone(),
            node,
            token: claim.token,
            lease_time: claim.lease_time,
        }
    }
}

/// What a store knows about one node, as returned by [`Store::list`].
///
/// A node gets its record when it is first claimed. The record stays after the holder has gone,
/// because its mark tells the next holder which times are already used. [`Store`] defines the
/// terms.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// The node that this record describes.
    pub node: u32,
    /// The last millisecond that the node's IDs may carry. While the node is held, this is normally
    /// in the future.
    pub mark: Timestamp,
    /// The [label](Claim::holder) of the node's current or most recent holder.
    pub holder: String,
    /// Whether that holder is still running and has not released the node, as far as the store can
    /// tell.
    pub live: bool,
}

impl Record {
    /// Creates a record. A [`Store`] implementation uses this to return what it has stored.
    pub fn new(node: u32, mark: Timestamp, holder: impl Into<String>, live: bool) -> Self {
        Self { node, mark, holder: holder.into(), live }
    }
}
