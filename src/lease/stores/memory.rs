//! A store for tests.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::{Error, ErrorKind};
use crate::lease::contract::backend::{
    Backend, Change, Found, Header, Liveness, NodeRecord, NodeWrite, Nodes, Stored, Versioned,
};
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::requests::{Claim, Claimed};
use crate::lease::contract::rules::Rules;
use crate::lease::contract::store::{Store, pass_every_call_on};
use crate::timestamp::Timestamp;

/// A [`Store`] that keeps its records in memory, for tests.
///
/// Generators that share this store, or clones of it, each get their own node. Nothing is shared with
/// other processes or kept after a restart. Use [`set_fault`](Self::set_fault) to see how your code
/// behaves when the store fails.
///
/// The store reads no clock, so it works with a [`ManualClock`](crate::ManualClock). A held node
/// can be claimed again as soon as the claiming generator's clock is past the node's mark. On a clock of
/// your own, the choice of a node is not random, so a test gets the same IDs in each run.
///
/// ```
/// use std::time::Duration;
/// use coreflake::lease::{Fault, Lease, MemoryStore};
/// use coreflake::{ErrorKind, Generator, ManualClock, Timestamp};
///
/// let clock = ManualClock::new(Timestamp::from_unix_ms(1_704_067_200_000));
/// let store = MemoryStore::new();
/// let ids = Generator::builder().clock(clock.clone()).lease(Lease::new(store.clone())).build()?;
///
/// store.set_fault(Some(Fault::Unreachable));
/// clock.advance(Duration::from_secs(61));
/// assert_eq!(ids.next_id().unwrap_err().kind(), ErrorKind::LeaseExpired);
///
/// store.set_fault(None);
/// ids.renew()?; // or give the renewal thread a moment
/// assert!(ids.next_id().is_ok());
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

/// A way for a [`MemoryStore`] to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Calls fail and change nothing, as if the server were down.
    Unreachable,
    /// Writes take effect but return an error, as if the server's reply were lost.
    LostReply,
}

#[derive(Debug, Default)]
struct Contents {
    fault: Option<Fault>,
    namespaces: BTreeMap<Name, Space>,
}

impl Contents {
    fn space(&mut self, name: &Name) -> Result<&mut Space, Error> {
        if self.fault == Some(Fault::Unreachable) {
            return Err(unavailable("the memory store is set to be unreachable"));
        }
        Ok(self.namespaces.entry(name.clone()).or_default())
    }
}

/// The records of one namespace.
#[derive(Debug, Default)]
struct Space {
    settings: Option<Namespace>,
    fence: Option<Timestamp>,
    /// Each record, and the mark before its claim. A fast clock can take a node from this store at
    /// any time, so only that mark tells a handover from a loss.
    nodes: BTreeMap<u32, (NodeRecord, Timestamp)>,
}

impl MemoryStore {
    /// Creates an empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes every later call fail in the way that `fault` describes. `None` makes calls work
    /// again.
    pub fn set_fault(&self, fault: Option<Fault>) {
        self.contents().fault = fault;
    }

    /// Forgets every namespace, fence and record, as a store does whose data was deleted.
    pub fn lose_records(&self) {
        let mut contents = self.contents();
        *contents = Contents { fault: contents.fault, ..Contents::default() };
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read<T>(&self, name: &Name, action: impl FnOnce(&mut Space) -> T) -> Result<T, Error> {
        self.contents().space(name).map(action)
    }

    /// `action` says whether it found the old value, and so wrote the new one.
    fn write(&self, name: &Name, action: impl FnOnce(&mut Space) -> bool) -> Result<bool, Error> {
        let mut contents = self.contents();
        let is_written = action(contents.space(name)?);
        match contents.fault {
            Some(Fault::LostReply) => {
                Err(unavailable("the memory store is set to lose its replies"))
            }
            _ => Ok(is_written),
        }
    }
}

fn unavailable(cause: &'static str) -> Error {
    Error::fixed(ErrorKind::StoreUnavailable, cause)
}

fn set_if_unchanged<T: PartialEq>(
    place: &mut Option<T>,
    new: T,
    old: Option<&Versioned<T, ()>>,
) -> bool {
    let is_unchanged = place.as_ref() == old.map(|old| &old.value);
    is_unchanged.then(|| *place = Some(new)).is_some()
}

impl Store for MemoryStore {
    pass_every_call_on!(this => Rules(this), claim => Repeatable(this));
}

/// Makes the choice of a node the same in each run of a test that has a clock of its own.
struct Repeatable<'a>(&'a MemoryStore);

impl Repeatable<'_> {
    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        let seed = if claim.is_on_system_clock { claim.seed } else { 0 };
        Rules(self.0).claim(&Claim { seed, ..claim.clone() })
    }
}

impl Backend for MemoryStore {
    type Version = ();

    fn read_header(&self, name: &Name) -> Result<Header<()>, Error> {
        self.read(name, |space| Header {
            namespace: space.settings.clone().map(Versioned::by_value),
            fence: space.fence.map(Versioned::by_value),
            now: None,
        })
    }

    fn write_namespace(
        &self,
        name: &Name,
        new: &Namespace,
        old: Option<&Versioned<Namespace, ()>>,
    ) -> Result<bool, Error> {
        self.write(name, |space| set_if_unchanged(&mut space.settings, new.clone(), old))
    }

    fn write_fence(
        &self,
        name: &Name,
        new: Timestamp,
        old: Option<&Versioned<Timestamp, ()>>,
    ) -> Result<bool, Error> {
        self.write(name, |space| set_if_unchanged(&mut space.fence, new, old))
    }

    fn read_nodes(&self, name: &Name, nodes: &RangeInclusive<u32>) -> Result<Nodes<()>, Error> {
        let found = |(&node, (record, previous_mark)): (&u32, &(NodeRecord, Timestamp))| {
            let stored = Stored::new(record.clone(), Liveness::Unknown, ());
            (node, Found::Stored(Stored { previous_mark: Some(*previous_mark), ..stored }))
        };
        self.read(name, |space| {
            let wanted = space.nodes.iter().filter(|(node, _)| nodes.contains(node));
            Nodes { found: wanted.map(found).collect(), now: None }
        })
    }

    fn write_node(&self, write: &NodeWrite<'_, ()>) -> Result<bool, Error> {
        self.write(&write.hold.namespace, |space| {
            let current = space.nodes.get(&write.hold.node);
            if current.map(|(record, _)| record) != write.old.map(|old| &old.record) {
                return false;
            }
            let previous_mark = current.map_or(Timestamp::UNIX_EPOCH, |(record, before)| {
                if write.change == Change::Claim { record.mark } else { *before }
            });
            space.nodes.insert(write.hold.node, (write.new.clone(), previous_mark));
            true
        })
    }
}
