//! A store for tests.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::{Error, ErrorKind};
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::recovery::{Lapse, Survey};
use crate::lease::contract::store::{Claim, Claimed, Hold, Record, Store, Token};
use crate::timestamp::Timestamp;

/// A [`Store`] that keeps its records in memory, for tests.
///
/// Generators that share this store, or clones of it, each get their own node (the number in a
/// Snowflake that tells which generator made it). Nothing is shared with other processes or kept
/// after a restart. Use [`set_fault`](Self::set_fault) to see how your code behaves when the store
/// fails.
///
/// The store reads no clock, so it works with a [`ManualClock`](crate::ManualClock). A held node
/// can be claimed again as soon as the claiming generator's clock is past the node's mark, the last
/// millisecond that its holder is allowed to use.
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
    /// Calls take effect but return an error, as if the server's reply were lost.
    LostReply,
}

#[derive(Debug, Default)]
struct Contents {
    fault: Option<Fault>,
    namespaces: BTreeMap<Name, Namespace>,
    fences: BTreeMap<Name, Timestamp>,
    nodes: BTreeMap<Name, BTreeMap<u32, Entry>>,
}

#[derive(Debug)]
struct Entry {
    record: Record,
    token: Token,
    /// The node's mark before the latest claim.
    previous_mark: Timestamp,
}

impl Contents {
    fn held(&mut self, hold: &Hold) -> Option<&mut Record> {
        let Entry { record, token, .. } =
            self.nodes.get_mut(&hold.namespace)?.get_mut(&hold.node)?;
        (record.live && *token == hold.token).then_some(record)
    }

    fn fence(&self, name: &Name) -> Timestamp {
        self.fences.get(name).copied().unwrap_or(Timestamp::UNIX_EPOCH)
    }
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

    /// For the reads that come before a write. If these lost their replies, no write would be made.
    fn read<T>(&self, action: impl FnOnce(&mut Contents) -> T) -> Result<T, Error> {
        if let contents @ Contents { fault: Some(Fault::LostReply), .. } = &mut *self.contents() {
            return Ok(action(contents));
        }
        self.call(action)
    }

    fn call<T>(&self, action: impl FnOnce(&mut Contents) -> T) -> Result<T, Error> {
        let mut contents = self.contents();
        let cause = match contents.fault {
            None => return Ok(action(&mut contents)),
            Some(Fault::Unreachable) => "the memory store is set to be unreachable",
            Some(Fault::LostReply) => {
                action(&mut contents);
                "the memory store is set to lose its replies"
            }
        };
        Err(Error::fixed(ErrorKind::StoreUnavailable, cause))
    }
}

impl Store for MemoryStore {
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error> {
        self.call(|contents| {
            contents.namespaces.entry(name.clone()).or_insert_with(|| proposed.clone()).clone()
        })
    }

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        self.call(|contents| {
            let fence = contents.fences.get(&claim.namespace).copied();
            let fence = fence.filter(|_| !claim.is_exempt_from_fence);
            if let Some(earliest_mark) = fence.filter(|fence| *fence >= claim.now) {
                return Claimed::Busy { earliest_mark };
            }
            let nodes = contents.nodes.entry(claim.namespace.clone()).or_default();
            // This store cannot tell whether a holder is running, so it treats none as live and
            // lets the marks decide.
            let marks: Vec<Record> = nodes
                .values()
                .map(|Entry { record, .. }| Record::new(record.node, record.mark, "", false))
                .collect();
            let answer = claim.choose(&marks);
            let Claimed::Granted { node, previous_mark } = answer else { return answer };
            let record = Record::new(node, claim.mark, &claim.holder, true);
            nodes.insert(node, Entry { record, token: claim.token, previous_mark });
            let previous_mark = fence.map_or(previous_mark, |fence| fence.max(previous_mark));
            Claimed::Granted { node, previous_mark }
        })
    }

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        self.call(|contents| {
            contents.held(hold).map(|record| record.mark = record.mark.max(mark)).is_some()
        })
    }

    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        self.call(|contents| {
            if let Some(record) = contents.held(hold) {
                (record.mark, record.live) = (mark, false);
            }
        })
    }

    fn list(&self, name: &Name) -> Result<Vec<Record>, Error> {
        self.call(|contents| {
            let nodes = contents.nodes.get(name).into_iter().flat_map(BTreeMap::values);
            nodes.map(|entry| entry.record.clone()).collect()
        })
    }

    fn survey(&self, name: &Name) -> Result<Option<Survey>, Error> {
        self.read(|contents| {
            Some(Survey::new(contents.namespaces.get(name).cloned(), contents.fence(name), None))
        })
    }

    fn fence(&self, name: &Name, until: Timestamp) -> Result<(), Error> {
        self.call(|contents| {
            contents.fences.insert(name.clone(), until.max(contents.fence(name)));
        })
    }

    /// A fast clock can take a node from this store at any time. So it tells a handover by the mark
    /// that the new holder found.
    fn has_lost(&self, lapse: &Lapse) -> Result<bool, Error> {
        self.read(|contents| {
            let nodes = contents.nodes.get(&lapse.hold.namespace);
            let entry = nodes.and_then(|nodes| nodes.get(&lapse.hold.node));
            entry.is_none_or(|entry| match entry.token == lapse.hold.token {
                true => entry.record.mark < lapse.mark,
                false => entry.previous_mark < lapse.mark,
            })
        })
    }
}
