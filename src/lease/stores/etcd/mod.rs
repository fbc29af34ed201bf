//! The etcd store.
//!
//! Each node has a record key, which holds its mark and token and changes only by compare-and-swap.
//! A held node also has a "live" key, attached to an etcd lease so that etcd deletes it when the
//! holder stops renewing. IDs are unique because of the record alone. The live key only shows
//! whether the holder is still running.

mod claim;
mod gateway;
mod kv;
mod records;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;
use core::ops::RangeInclusive;
use core::time::Duration;

use serde_json::{Value, json};

use self::gateway::Gateway;
use self::kv::Pair;
use self::records::{
    Entry, NodeKeys, decode_fence, decode_namespace, encode_fence, encode_namespace, fence_key,
    namespace_key,
};
use super::net::Resend;
use super::net::password::password_from;
use super::net::unavailable;
use crate::error::Error;
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::recovery::{Lapse, Survey, apply_fence};
use crate::lease::contract::store::{Claim, Claimed, Hold, Record, Store, Token};
use crate::lease::retry::until_no_conflict;
use crate::timestamp::Timestamp;

/// A [`Store`] that keeps its records in an etcd cluster. Use it when IDs are generated on many
/// hosts and must stay unique when one of the store's servers fails.
///
/// The store gives each generator its own node (the number in a Snowflake that tells which
/// generator made it). If a generator stops renewing its lease, the node can be claimed again after
/// the lease time, once the clock has passed the node's mark: the last millisecond that the
/// generator was allowed to use.
///
/// The store talks to the v3 JSON gateway, which etcd serves on its client port, and keeps its keys
/// under `coreflake/`. Do not delete them, because they are what stops IDs from repeating. Calls
/// block, and work inside and outside an async runtime. The [stores
/// guide](crate::manual::stores) lists the URL's parameters, the permissions and the keys.
///
/// ```no_run
/// use coreflake::Generator;
/// use coreflake::lease::{EtcdStore, Lease};
///
/// let store = EtcdStore::new("etcd://app:secret@etcd-0,etcd-1,etcd-2?sslrootcert=ca.pem")?;
/// let ids = Generator::builder().lease(Lease::new(store)).build()?;
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct EtcdStore {
    gateway: Gateway,
}

/// The records and live keys of a range of nodes, all read at the same etcd revision.
struct Snapshot {
    records: BTreeMap<u32, Pair>,
    live: BTreeSet<u32>,
}

impl EtcdStore {
    /// Creates a store from a URL of the form
    /// `etcd://[user:password@]host[:port][,host[:port]…][?parameters]`. The store does not connect
    /// until it is first used.
    ///
    /// TLS is off by default. Add `sslmode=verify-full` to use it with the system's certificate
    /// authorities, or `sslrootcert=FILE` to use it with your own.
    ///
    /// # Errors
    /// If the URL is malformed, or a file that it names cannot be used.
    pub fn new(url: &str) -> Result<Self, Error> {
        Ok(Self { gateway: Gateway::new(url)? })
    }

    password_from!(gateway.servers);

    fn call(&self, resend: Resend, method: &'static str, body: &Value) -> Result<Value, Error> {
        Ok(self.gateway.call(resend, method, body)?.json)
    }

    fn transact(&self, transaction: &Value) -> Result<Value, Error> {
        self.call(Resend::Allowed, "kv/txn", transaction)
    }

    fn snapshot(&self, name: &Name, nodes: &RangeInclusive<u32>) -> Result<Snapshot, Error> {
        let (records, live) = (NodeKeys::records(name), NodeKeys::live(name));
        let reads = vec![kv::get_all(&records.range(nodes)), kv::get_all(&live.range(nodes))];
        let reply = self.transact(&kv::read_transaction(reads))?;
        let by_node = |pair: Pair| Ok((records.node(&pair.key)?, pair));
        Ok(Snapshot {
            records: kv::pairs(&reply, 0)?
                .into_iter()
                .map(by_node)
                .collect::<Result<_, Error>>()?,
            live: (kv::pairs(&reply, 1)?.iter().map(|pair| live.node(&pair.key)))
                .collect::<Result<_, _>>()?,
        })
    }

    fn records(&self, name: &Name, nodes: &RangeInclusive<u32>) -> Result<Vec<Record>, Error> {
        let Snapshot { records, live } = self.snapshot(name, nodes)?;
        let record = |(node, pair)| {
            let Entry { holder, mark, .. } = Entry::decode(&pair)?;
            Ok(Record::new(node, mark, holder, live.contains(&node)))
        };
        records.into_iter().map(record).collect()
    }

    /// Renews the etcd lease that belongs to `token`, or creates it if there is none. Returns the
    /// etcd lease's ID.
    fn keep_alive(&self, token: Token, time: Duration) -> Result<String, Error> {
        // The ID is the token's first 60 bits. It must not be zero, which asks etcd to pick an ID.
        let id = u64::from_str_radix(&token.to_string()[..15], 16).unwrap_or(0).max(1).to_string();
        let lease = json!({ "ID": id, "TTL": time.as_millis().div_ceil(1000).to_string() });
        let kept = self.call(Resend::Allowed, "lease/keepalive", &json!({ "ID": id }))?;
        if kv::number(&kept["TTL"]) == 0 {
            self.call(Resend::Allowed, "lease/grant", &lease)?;
        }
        Ok(id)
    }

    /// Changes the node's record if it still has the token of `hold`, and returns whether it did.
    /// `change` edits the entry, and returns one more request to run in the same transaction.
    fn update(
        &self,
        hold: &Hold,
        change: impl Fn(&mut Entry) -> Result<Value, Error>,
    ) -> Result<bool, Error> {
        until_no_conflict(self.gateway.servers.timeout, || {
            let snapshot = self.snapshot(&hold.namespace, &(hold.node..=hold.node))?;
            let Some(pair) = snapshot.records.get(&hold.node) else { return Ok(Some(false)) };
            let mut entry = Entry::decode(pair)?;
            if !entry.is_held_by(hold.token) {
                return Ok(Some(false));
            }
            let writes = vec![change(&mut entry)?, kv::put(&pair.key, &entry.encode())];
            let swap = kv::if_unchanged(&pair.key, pair.revision, writes, Vec::new());
            Ok(kv::succeeded(&self.transact(&swap)?).then_some(true))
        })
    }
}

impl Store for EtcdStore {
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error> {
        let key = namespace_key(name);
        let create = vec![kv::put(&key, &encode_namespace(proposed))];
        let reply =
            self.transact(&kv::if_unchanged(&key, kv::ABSENT, create, vec![kv::get(&key)]))?;
        if kv::succeeded(&reply) {
            return Ok(proposed.clone());
        }
        let recorded = kv::pairs(&reply, 0)?.pop();
        decode_namespace(&recorded.ok_or_else(|| unavailable("etcd left out the namespace"))?)
    }

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        apply_fence(self, claim, self.claim_lowest(claim)?)
    }

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        let live_key = NodeKeys::live(&hold.namespace).key(hold.node);
        self.update(hold, |entry| {
            entry.mark = entry.mark.max(mark);
            let lease_id = self.keep_alive(hold.token, hold.lease_time)?;
            // Each write adds to etcd's history, so write the live key only if it has expired.
            let revive = vec![kv::put_leased(&live_key, &lease_id)];
            Ok(kv::nested(kv::if_unchanged(&live_key, kv::ABSENT, revive, Vec::new())))
        })
    }

    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        let live_key = NodeKeys::live(&hold.namespace).key(hold.node);
        let release = |entry: &mut Entry| {
            (entry.mark, entry.token) = (mark, None);
            Ok(kv::delete(&live_key))
        };
        self.update(hold, release).map(drop)
    }

    fn list(&self, name: &Name) -> Result<Vec<Record>, Error> {
        self.records(name, &(0..=u32::MAX))
    }

    fn survey(&self, name: &Name) -> Result<Option<Survey>, Error> {
        let reads = vec![kv::get(&namespace_key(name)), kv::get(&fence_key(name))];
        let reply = self.gateway.call(Resend::Allowed, "kv/txn", &kv::read_transaction(reads))?;
        let namespace = kv::pairs(&reply.json, 0)?.first().map(decode_namespace).transpose()?;
        let fence = decode_fence(kv::pairs(&reply.json, 1)?.first())?;
        Ok(Some(Survey::new(namespace, fence, reply.date)))
    }

    fn fence(&self, name: &Name, until: Timestamp) -> Result<(), Error> {
        let key = fence_key(name);
        until_no_conflict(self.gateway.servers.timeout, || {
            let reply = self.transact(&kv::read_transaction(vec![kv::get(&key)]))?;
            let pair = kv::pairs(&reply, 0)?.pop();
            let raise = vec![kv::put(&key, &encode_fence(until.max(decode_fence(pair.as_ref())?)))];
            let revision = pair.map_or(kv::ABSENT, |pair| pair.revision);
            let swap = kv::if_unchanged(&key, revision, raise, Vec::new());
            Ok(kv::succeeded(&self.transact(&swap)?).then_some(()))
        })
    }

    fn has_lost(&self, lapse: &Lapse) -> Result<bool, Error> {
        let Hold { namespace, node, .. } = &lapse.hold;
        Ok(lapse.shows_loss(self.records(namespace, &(*node..=*node))?.first()))
    }
}
