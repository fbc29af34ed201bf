//! What the rules ask of a place that keeps records: to read them, and to write one if it is unchanged.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::namespace::{Name, Namespace};
use super::requests::{Claim, Hold};
use super::token::{OwnTokens, Token};
use crate::error::Error;
use crate::timestamp::Timestamp;

/// Each `write_*` is atomic. It returns `true` once the new value is durable, and `false` if the old
/// one has changed since it was read. An old value of `None` stands for a record that does not exist.
pub(crate) trait Backend {
    /// What a write needs, besides the old value, to tell that a record is unchanged.
    type Version;

    fn read_header(&self, name: &Name) -> Result<Header<Self::Version>, Error>;

    fn write_namespace(
        &self,
        name: &Name,
        new: &Namespace,
        old: Option<&Versioned<Namespace, Self::Version>>,
    ) -> Result<bool, Error>;

    fn write_fence(
        &self,
        name: &Name,
        new: Timestamp,
        old: Option<&Versioned<Timestamp, Self::Version>>,
    ) -> Result<bool, Error>;

    /// The records need not be from one moment, but each must show every write that has succeeded.
    fn read_nodes(
        &self,
        name: &Name,
        nodes: &RangeInclusive<u32>,
    ) -> Result<Nodes<Self::Version>, Error>;

    /// Reads every node for a person to look at. Nothing is decided by it.
    fn list_nodes(&self, name: &Name) -> Result<Nodes<Self::Version>, Error> {
        self.read_nodes(name, &(0..=u32::MAX))
    }

    fn write_node(&self, write: &NodeWrite<'_, Self::Version>) -> Result<bool, Error>;

    /// Sets a node that is free in this store aside for a claim, unless it is in use outside the store.
    fn reserve(&self, _claim: &Claim, _node: u32, _sharing: Sharing) -> Result<Reserved, Error> {
        Ok(Reserved::After(Timestamp::UNIX_EPOCH))
    }

    /// Keeps the node set aside up to `mark`. It returns `false` if a fixed node has started on it.
    fn extend_reservation(&self, _hold: &Hold, _mark: Timestamp) -> Result<bool, Error> {
        Ok(true)
    }

    /// Drops whatever this process keeps for a hold that is over. `used` is the last time that its
    /// IDs can carry, if that is known.
    fn forget(&self, _hold: &Hold, _used: Option<Timestamp>) -> Result<(), Error> {
        Ok(())
    }
}

/// Whether a claim accepts a node that a lease from another store or namespace has on this host.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    Avoided,
    Accepted,
}

/// The answer of [`Backend::reserve`].
pub(crate) enum Reserved {
    /// The node is set aside. It was used outside the store up to this time.
    After(Timestamp),
    ByAnotherLease,
    ByAFixedNode,
}

pub(crate) struct Versioned<T, V> {
    pub(crate) value: T,
    pub(crate) version: V,
}

impl<T> Versioned<T, ()> {
    /// For a backend that compares the values themselves.
    pub(crate) fn by_value(value: T) -> Self {
        Self { value, version: () }
    }
}

/// The records of a namespace that belong to no node.
pub(crate) struct Header<V> {
    pub(crate) namespace: Option<Versioned<Namespace, V>>,
    pub(crate) fence: Option<Versioned<Timestamp, V>>,
    /// The store's own clock, if it has one.
    pub(crate) now: Option<Timestamp>,
}

pub(crate) struct Nodes<V> {
    /// A node that is missing here was never used.
    pub(crate) found: BTreeMap<u32, Found<V>>,
    /// The store's own clock, if it has one.
    pub(crate) now: Option<Timestamp>,
}

pub(crate) enum Found<V> {
    Stored(Stored<V>),
    /// The record is damaged or too new. It must be left as it is, and its node must not be used.
    Unreadable(Error),
    /// The record is gone, but the node's holder is still running.
    OnlyHolder,
}

impl<V> From<Result<Stored<V>, Error>> for Found<V> {
    fn from(read: Result<Stored<V>, Error>) -> Self {
        read.map_or_else(Self::Unreadable, Self::Stored)
    }
}

/// A node's record as it was read.
pub(crate) struct Stored<V> {
    pub(crate) record: NodeRecord,
    pub(crate) liveness: Liveness,
    pub(crate) version: V,
    /// The node's mark before its latest claim, if the backend keeps that.
    pub(crate) previous_mark: Option<Timestamp>,
}

impl<V> Stored<V> {
    pub(crate) fn new(record: NodeRecord, liveness: Liveness, version: V) -> Self {
        Self { record, liveness, version, previous_mark: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NodeRecord {
    pub(crate) mark: Timestamp,
    /// `None` after a release.
    pub(crate) token: Option<String>,
    pub(crate) holder: String,
}

impl NodeRecord {
    fn has_token(&self, test: impl FnOnce(Token) -> bool) -> bool {
        self.token.as_deref().and_then(Token::parse).is_some_and(test)
    }

    /// Whether it has exactly a token that `hold` last recorded, or has tried to record since.
    pub(crate) fn is_held_by(&self, hold: &Hold) -> bool {
        self.has_one_of(&hold.own_tokens)
    }

    pub(crate) fn has_one_of(&self, tokens: &OwnTokens) -> bool {
        self.has_token(|own| tokens.contains(own))
    }

    pub(crate) fn is_from_claim(&self, token: Token) -> bool {
        self.has_token(|own| own.claim_id() == token.claim_id())
    }

    /// Whether the holder of `token` wrote it some renewals ago, so that it must be from a backup.
    pub(crate) fn precedes(&self, token: Token) -> bool {
        self.has_token(|own| own.precedes(token))
    }
}

/// Whether a record's holder is still running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Liveness {
    Alive,
    Gone,
    /// The backend cannot tell, so the mark alone keeps the node for its holder.
    Unknown,
}

impl Liveness {
    pub(crate) fn known(is_alive: bool) -> Self {
        if is_alive { Self::Alive } else { Self::Gone }
    }
}

/// A change to the record of the node of `hold`.
pub(crate) struct NodeWrite<'a, V> {
    pub(crate) hold: &'a Hold,
    pub(crate) change: Change,
    pub(crate) old: Option<&'a Stored<V>>,
    pub(crate) new: NodeRecord,
    /// The store's clock when the old record was read.
    pub(crate) store_now: Option<Timestamp>,
}

/// After a claim or a renewal, the holder must count as alive for its lease time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    Claim,
    Renewal,
    Release,
    /// It reports a clash to the record's holder, who is somebody else.
    Report,
}
