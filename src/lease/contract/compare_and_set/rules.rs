//! The rules of [`Store`], written once for every compare-and-set store.

use alloc::collections::BTreeMap;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::time::Duration;

use super::node_record::{NodeRecord, key_of, live_until, node_of};
use super::{CompareAndSet, Entries, Entry};
use crate::error::{Error, ErrorKind};
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::record_text::{self, Unreadable};
use crate::lease::contract::recovery::{Lapse, Survey, apply_fence};
use crate::lease::contract::store::{Claim, Claimed, Hold, Record, Store};
use crate::lease::retry::until_no_conflict;
use crate::timestamp::Timestamp;

const NAMESPACE_KEY: &str = "namespace";
const FENCE_KEY: &str = "fence";
/// How long a call goes on while other processes keep changing its entry first.
const LONGEST_CONFLICT: Duration = Duration::from_secs(10);

type Decode<T> = fn(&[u8]) -> Result<T, Unreadable>;

impl<S: CompareAndSet> Store for S {
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error> {
        until_no_conflict(LONGEST_CONFLICT, || {
            let Found { value, .. } =
                find(self, name, NAMESPACE_KEY, record_text::decode_namespace)?;
            if value.is_some() {
                return Ok(value);
            }
            let text = record_text::encode_namespace(proposed);
            Ok(self.write(name, NAMESPACE_KEY, &text, None)?.then(|| proposed.clone()))
        })
    }

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        apply_fence(self, claim, until_no_conflict(LONGEST_CONFLICT, || try_claim(self, claim))?)
    }

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        update(self, hold, |record, now| {
            record.mark = record.mark.max(mark);
            record.live_until = live_until(now, hold.lease_time);
        })
    }

    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        update(self, hold, |record, _| (record.mark, record.token) = (mark, None)).map(drop)
    }

    fn list(&self, name: &Name) -> Result<Vec<Record>, Error> {
        let Entries { entries, now } = self.read_all(name)?;
        let record =
            |(node, entry)| Ok(decode(name, entry, NodeRecord::decode)?.into_record(node, now));
        by_node(&entries).into_iter().map(record).collect()
    }

    fn survey(&self, name: &Name) -> Result<Option<Survey>, Error> {
        // A restore writes the fence first, so reading it last never misses that of a namespace.
        let namespace = find(self, name, NAMESPACE_KEY, record_text::decode_namespace)?.value;
        let Found { value, now, .. } = find(self, name, FENCE_KEY, record_text::decode_fence)?;
        Ok(Some(Survey::new(namespace, value.unwrap_or(Timestamp::UNIX_EPOCH), now)))
    }

    fn fence(&self, name: &Name, until: Timestamp) -> Result<(), Error> {
        until_no_conflict(LONGEST_CONFLICT, || {
            let Found { entry, value, .. } =
                find(self, name, FENCE_KEY, record_text::decode_fence)?;
            // Write even if the fence is high enough: the call that raised it may have failed to sync.
            let text = record_text::encode_fence(value.map_or(until, |fence| fence.max(until)));
            Ok(self.write(name, FENCE_KEY, &text, entry.as_ref())?.then_some(()))
        })
    }

    fn has_lost(&self, lapse: &Lapse) -> Result<bool, Error> {
        let Hold { namespace, node, .. } = &lapse.hold;
        let Found { value, now, .. } = find(self, namespace, &key_of(*node), NodeRecord::decode)?;
        // A store without a clock keeps no holder live, so an early handover can be lawful there.
        let lapse = Lapse { is_recent: lapse.is_recent && now.is_some(), ..lapse.clone() };
        Ok(lapse.shows_loss(value.map(|record| record.into_record(*node, now)).as_ref()))
    }
}

/// Tries to take the lowest free node. Returns `None` if another process changed its record first.
fn try_claim(store: &impl CompareAndSet, claim: &Claim) -> Result<Option<Claimed>, Error> {
    let Entries { entries, now } = store.read_all(&claim.namespace)?;
    let entries = by_node(&entries);
    // The search ends at the first damaged record, which matters only if no lower node is free.
    let mut damage = None;
    let records = entries.range(claim.candidates.clone()).map_while(|(&node, entry)| {
        let decoded = decode(&claim.namespace, entry, NodeRecord::decode);
        let record = decoded.map_err(|error| damage = Some((node, error))).ok()?;
        let record = record.into_record(node, now);
        Some(Record { live: record.live && now.is_some(), ..record })
    });
    let answer = claim.choose(&Vec::from_iter(records));
    let Claimed::Granted { node, .. } = answer else { return Ok(Some(answer)) };
    if let Some((_, error)) = damage.filter(|(damaged, _)| *damaged == node) {
        return Err(error);
    }

    let text = NodeRecord {
        mark: claim.mark,
        token: Some(claim.token.to_string()),
        live_until: live_until(now, claim.lease_time),
        holder: claim.holder.clone(),
    }
    .encode();
    let old = entries.get(&node).copied();
    Ok(store.write(&claim.namespace, &key_of(node), &text, old)?.then_some(answer))
}

/// Changes the node's record if it still has the token of `hold`, and returns whether it did.
fn update(
    store: &impl CompareAndSet,
    hold: &Hold,
    change: impl Fn(&mut NodeRecord, Option<Timestamp>),
) -> Result<bool, Error> {
    let (name, key) = (&hold.namespace, key_of(hold.node));
    until_no_conflict(LONGEST_CONFLICT, || {
        let Found { entry, value, now } = find(store, name, &key, NodeRecord::decode)?;
        let Some(mut record) = value.filter(|record| record.has(hold.token)) else {
            return Ok(Some(false));
        };
        change(&mut record, now);
        Ok(store.write(name, &key, &record.encode(), entry.as_ref())?.then_some(true))
    })
}

/// One key's entry, and what it holds.
struct Found<T> {
    entry: Option<Entry>,
    value: Option<T>,
    now: Option<Timestamp>,
}

fn find<T>(
    store: &impl CompareAndSet,
    name: &Name,
    key: &str,
    read: Decode<T>,
) -> Result<Found<T>, Error> {
    let Entries { entries, now } = store.read(name, key)?;
    let entry = entries.into_iter().find(|entry| entry.key == key);
    let value = entry.as_ref().map(|entry| decode(name, entry, read)).transpose()?;
    Ok(Found { entry, value, now })
}

fn decode<T>(name: &Name, entry: &Entry, read: Decode<T>) -> Result<T, Error> {
    let key = &entry.key;
    read(entry.value.as_bytes()).map_err(|why| {
        Error::new(ErrorKind::StoreRefused, format_args!("record {key} of namespace {name} {why}"))
    })
}

fn by_node(entries: &[Entry]) -> BTreeMap<u32, &Entry> {
    entries.iter().filter_map(|entry| Some((node_of(&entry.key)?, entry))).collect()
}
