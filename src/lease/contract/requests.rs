//! The requests that a lease sends to a store, and the store's answers.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use super::namespace::{Name, Namespace, check_within};
use super::token::{OwnTokens, Token};
use crate::error::{Error, ErrorKind};
use crate::os;
use crate::timestamp::Timestamp;

/// A generator's request for a node, as passed to [`Store::claim`](super::store::Store::claim).
///
/// The claim asks for any one of `candidates`, and for the right to issue IDs on that node up to
/// the time `mark`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Claim {
    /// The namespace to take a node from. It has already been [opened](super::store::Store::open).
    pub namespace: Name,
    /// The nodes that the generator would accept. The range is never empty.
    pub candidates: RangeInclusive<u32>,
    /// A label that tells people who holds the node, such as a host name. It has at most 255 bytes
    /// and no control characters.
    pub holder: String,
    /// The token to record with the node.
    pub token: Token,
    /// The current time on the generator's clock. A node is free only if its mark is before this.
    pub now: Timestamp,
    /// The mark to record: the last millisecond that the new holder may put in an ID. It is never
    /// before `now`, and its Unix milliseconds fit in an `i64`.
    pub mark: Timestamp,
    /// How long the holder counts as live after this claim and after each extension. A store that
    /// can tell in another way whether the holder is running may ignore this.
    pub lease_time: Duration,
    /// Whether to ignore the namespace's [fence](super::store::Store::fence). That is so when a holder records
    /// itself on its own node again, after the store has lost its record.
    pub is_exempt_from_fence: bool,
    /// A random number, by which [`choose`](Self::choose) picks among nodes that are equally good.
    pub seed: u64,
    pub(crate) purpose: Purpose,
    /// The namespace's settings as the holder last saw them.
    pub(crate) settings: Option<Namespace>,
    /// Whether `now` is from the system's clock, which all the processes of a host share.
    pub(crate) is_on_system_clock: bool,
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
            seed: os::random()?,
            purpose: Purpose::GetANode,
            settings: None,
            is_on_system_clock: false,
        })
    }

    /// Whether the lease, if it gets no reply, tries to extend this claim as though it was granted.
    pub(crate) fn can_be_adopted(&self) -> bool {
        self.candidates.start() == self.candidates.end() && !self.is_moving_down()
    }

    pub(crate) fn is_moving_down(&self) -> bool {
        matches!(self.purpose, Purpose::MoveDown)
    }

    pub(crate) fn no_free_node(&self, reason: impl fmt::Display) -> Error {
        let (first, last) = self.candidates.clone().into_inner();
        let name = &self.namespace;
        Error::new(
            ErrorKind::NoFreeNode,
            format_args!("no node from {first} to {last} is free in namespace {name}: {reason}"),
        )
    }
}

/// Why a holder makes a [`Claim`].
#[derive(Clone, Debug)]
pub(crate) enum Purpose {
    GetANode,
    /// It has a node in the upper half, and the candidates are the lower half.
    MoveDown,
    /// The store has lost its record, but may still show one with any of these tokens.
    RecordAgain(OwnTokens),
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
/// The generator passes this to [`Store::extend`](super::store::Store::extend) and [`Store::release`](super::store::Store::release). The node may have gone to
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
    pub(crate) own_tokens: OwnTokens,
    /// The system's time, if it is to be checked against the store's clock.
    pub(crate) time_to_check: Option<Timestamp>,
    /// Whether no ID can be the same as a copy's, as when a jump of the clock has stopped the calls.
    pub(crate) shares_no_ids: bool,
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
            own_tokens: OwnTokens::new(claim.token),
            time_to_check: None,
            shares_no_ids: false,
        }
    }

    /// The token with which to claim the node again. The hold remembers it beside the earlier ones, so
    /// the holder knows its own record whichever of its requests lands, and however late.
    pub(crate) fn token_for_another_claim(&mut self) -> Result<Token, Error> {
        self.own_tokens.draw()?;
        // A store that applies the rules by itself compares only this one.
        self.token = self.own_tokens.newest();
        Ok(self.token)
    }

    pub(crate) fn with_token(&self, token: Token) -> Self {
        Self { token, own_tokens: OwnTokens::new(token), ..self.clone() }
    }
}

/// What a store knows about one node, as returned by [`Store::list`](super::store::Store::list).
///
/// A node gets its record when it is first claimed. The record stays after the holder has gone,
/// because its mark tells the next holder which times are already used.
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
    /// Creates a record. A [`Store`](super::store::Store) implementation uses this to return what it has stored.
    pub fn new(node: u32, mark: Timestamp, holder: impl Into<String>, live: bool) -> Self {
        Self { node, mark, holder: holder.into(), live }
    }
}

/// What a store knows about a namespace as a whole, as returned by [`Store::survey`](super::store::Store::survey).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Survey {
    /// The namespace's settings, or `None` if it does not exist.
    pub namespace: Option<Namespace>,
    /// The namespace's [fence](super::store::Store::fence), or the Unix epoch if it has none.
    pub fence: Timestamp,
    /// The time on the store's own clock, if it has one.
    pub now: Option<Timestamp>,
}

impl Survey {
    /// Creates a survey. A [`Store`](super::store::Store) implementation uses this to return what it has stored.
    pub fn new(namespace: Option<Namespace>, fence: Timestamp, now: Option<Timestamp>) -> Self {
        Self { namespace, fence, now }
    }
}

/// A lease that has run out, or that [`Store::extend`](super::store::Store::extend) has refused to renew, as passed to
/// [`Store::has_lost`](super::store::Store::has_lost).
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

/// A store's answer to a renewal.
///
/// `Store::extend` returns a `bool`, so each of the last three travels as an error of its own kind.
/// A store that wraps another may change an error's words, as long as it keeps the kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extension {
    Recorded,
    /// The node's record is gone, or has another holder's token.
    NotHeld,
    /// The holder keeps its node, but another one has reported that it was using the node too.
    ClashReported,
    /// A copy of the holder, such as a snapshot makes, has renewed first and keeps the node.
    CopyRenewedFirst,
    /// A fixed node on this host will go on from the holder's mark.
    FixedNodeStarted,
}

impl Extension {
    /// What `Store::extend` returns for this answer.
    pub(crate) fn into_result(self) -> Result<bool, Error> {
        let (kind, message) = match self {
            Self::Recorded => return Ok(true),
            Self::NotHeld => return Ok(false),
            Self::ClashReported => (
                ErrorKind::NodeShared,
                "another process has reported that it was using the node too",
            ),
            Self::CopyRenewedFirst => {
                (ErrorKind::LeaseCopied, "a copy of this process has renewed the lease")
            }
            Self::FixedNodeStarted => {
                (ErrorKind::NodeFixed, "a process on this host has taken the node as a fixed one")
            }
        };
        Err(Error::fixed(kind, message))
    }

    /// The opposite of `into_result`. An error of any other kind is a failure, and no answer.
    pub(crate) fn from_result(result: Result<bool, Error>) -> Result<Self, Error> {
        match result {
            Ok(true) => Ok(Self::Recorded),
            Ok(false) => Ok(Self::NotHeld),
            Err(error) => match error.kind() {
                ErrorKind::NodeShared => Ok(Self::ClashReported),
                ErrorKind::LeaseCopied => Ok(Self::CopyRenewedFirst),
                ErrorKind::NodeFixed => Ok(Self::FixedNodeStarted),
                _ => Err(error),
            },
        }
    }
}

/// How far the system's clock may be ahead of the store's.
const LARGEST_CLOCK_LEAD: Duration = Duration::from_secs(3600);

pub(crate) fn is_far_ahead(now: Timestamp, store_now: Timestamp) -> bool {
    now.saturating_duration_since(store_now) > LARGEST_CLOCK_LEAD
}

/// Refuses a system clock, which read `now`, that would leave a mark far in the store's future.
pub(crate) fn check_clock(now: Timestamp, store_now: Option<Timestamp>) -> Result<(), Error> {
    match store_now {
        Some(store_now) if is_far_ahead(now, store_now) => Err(Error::new(
            ErrorKind::StoreRefused,
            format_args!(
                "this system's clock shows {now}, which is more than an hour ahead of the store's {store_now}: correct it, or if it is right, set trust_clock (--trust-clock)"
            ),
        )),
        _ => Ok(()),
    }
}
