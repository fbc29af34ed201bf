//! The etcd store.
//!
//! A node has a record, which only ever changes by compare-and-swap, and while it is held a second
//! key on an etcd lease. Uniqueness rests on the record alone; the second key says who is live.

mod claim;
mod gateway;
mod http;
mod kv;
mod records;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::RangeInclusive;
use core::time::Duration;

use serde_json::{Value, json};

use self::gateway::{DIALECT, Gateway, Login};
use self::kv::Pair;
use self::records::{Entry, NodeKeys, decode_namespace, encode_namespace, namespace_key};
use super::network::pool::{Pool, Resend};
use super::network::unavailable;
use super::network::url::Url;
use crate::error::Error;
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::store::{Claim, Claimed, Hold, Record, Store, Token};
use crate::timestamp::Timestamp;

/// An update only has to try again if one of the holder's own requests has just landed late.
const UPDATE_ATTEMPTS: usize = 32;

/// A store in an etcd cluster, for fleets that must survive a failover. Clones share connections.
///
/// It speaks to the v3 JSON gateway, which etcd serves on its client port, and keeps its keys under
/// `coreflake/`. `docs/stores.md` has the URL's parameters, the permissions and the keys.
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
    pool: Arc<Pool<Gateway>>,
}

/// A range of nodes at one revision.
struct Snapshot {
    records: BTreeMap<u32, Pair>,
    live: BTreeSet<u32>,
}

impl EtcdStore {
    /// Takes `etcd://[user:password@]host[:port][,host[:port]…][?parameters]`. It does not connect
    /// yet.
    ///
    /// For TLS, add `sslmode=verify-full` to trust the system's authorities, or `sslrootcert=FILE`
    /// to trust your own.
    ///
    /// # Errors
    /// If the URL is malformed, or a file that it names cannot be used.
    pub fn new(url: &str) -> Result<Self, Error> {
        let url = Url::parse(url, &DIALECT)?;
        if !url.path.is_empty() {
            return Err(url.invalid("it must have no path"));
        }
        Ok(Self { pool: Arc::new(Pool::new(&url, Login::new(&url)?)?) })
    }

    fn call(&self, resend: Resend, method: &str, body: &Value) -> Result<Value, Error> {
        self.pool.call(resend, |gateway, login| gateway.call(login, method, body))
    }

    fn transact(&self, transaction: &Value) -> Result<Value, Error> {
        self.call(Resend::Freely, "kv/txn", transaction)
    }

    fn snapshot(&self, name: &Name, nodes: &RangeInclusive<u32>) -> Result<Snapshot, Error> {
        let (records, live) = (NodeKeys::records(name), NodeKeys::live(name));
        let reads = vec![kv::get_all(&records.range(nodes)), kv::get_all(&live.range(nodes))];
        let reply = self.transact(&kv::together(reads))?;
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

    /// Starts or restarts the etcd lease that goes with `token`, and returns its ID.
    fn keep_alive(&self, token: Token, time: Duration) -> Result<String, Error> {
        // Any 60 bits of the token will do, but zero would ask etcd to choose.
        let id = u64::from_str_radix(&token.to_string()[..15], 16).unwrap_or(0).max(1).to_string();
        let lease = json!({ "ID": id, "TTL": time.as_millis().div_ceil(1000).to_string() });
        let kept = self.call(Resend::Freely, "lease/keepalive", &json!({ "ID": id }))?;
        if kv::number(&kept["TTL"]) == 0 {
            self.call(Resend::Freely, "lease/grant", &lease)?;
        }
        Ok(id)
    }

    /// If the token matches, lets `change` edit the entry and name a write to go with it. Returns
    /// whether it matched.
    fn update(
        &self,
        hold: &Hold,
        change: impl Fn(&mut Entry) -> Result<Value, Error>,
    ) -> Result<bool, Error> {
        for _ in 0..UPDATE_ATTEMPTS {
            let snapshot = self.snapshot(&hold.namespace, &(hold.node..=hold.node))?;
            let Some(pair) = snapshot.records.get(&hold.node) else { return Ok(false) };
            let mut entry = Entry::decode(pair)?;
            if !entry.is_held_by(hold.token) {
                return Ok(false);
            }
            let writes = vec![change(&mut entry)?, kv::put(&pair.key, &entry.encode())];
            let swap = kv::if_unchanged(&pair.key, pair.revision, writes, Vec::new());
            if kv::succeeded(&self.transact(&swap)?) {
                return Ok(true);
            }
        }
        Err(unavailable(format_args!("etcd: the record of node {} keeps changing", hold.node)))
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
        self.claim_lowest(claim)
    }

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        let live_key = NodeKeys::live(&hold.namespace).key(hold.node);
        self.update(hold, |entry| {
            entry.mark = entry.mark.max(mark);
            let lease_id = self.keep_alive(hold.token, hold.lease_time)?;
            // Each write adds to etcd's history, so the key is only put back if it has lapsed.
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
}
