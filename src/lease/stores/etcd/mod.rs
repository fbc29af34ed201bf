//! The etcd store.
//!
//! Each node has a record key, which holds its mark and token and changes only by compare-and-swap.
//! A held node also has a "live" key, attached to an etcd lease so that etcd deletes it when the
//! holder stops renewing. IDs are unique because of the record alone. The live key only shows
//! whether the holder is still running.

mod gateway;
mod kv;
mod records;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use serde_json::{Value, json};

use self::gateway::{Cluster, Gateway};
use self::kv::{Pair, Revision};
use self::records::{NodeKeys, fence_key, namespace_key};
use super::net::password::password_from;
use super::net::{Call, Resend};
use crate::error::Error;
use crate::lease::contract::backend::{
    Backend, Change, Found, Header, Liveness, NodeWrite, Nodes, Stored, Versioned,
};
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::requests::Hold;
use crate::lease::contract::rules::Rules;
use crate::lease::contract::store::{Store, pass_every_call_on};
use crate::timestamp::Timestamp;

/// A [`Store`] that keeps its records in an etcd cluster. Use it when IDs are generated on many
/// hosts and must stay unique when one of the store's servers fails.
///
/// If a generator stops renewing its lease, its node can be claimed again after the lease time, once
/// the clock has passed the node's mark.
///
/// The store talks to the v3 JSON gateway, which etcd serves on its client port, and keeps its keys
/// under `coreflake/`. Do not delete them, because they are what stops IDs from repeating. Calls
/// block, and work inside and outside an async runtime. The [stores
/// guide](crate::manual::stores#etcd) lists the URL's parameters, the permissions and the keys.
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
    cluster: Cluster,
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
        Ok(Self { cluster: Cluster::new(url)? })
    }

    password_from!(cluster.servers);
}

impl Store for EtcdStore {
    pass_every_call_on!(
        this => Rules(&this.cluster.gateway(Call::Other)?),
        claim => Rules(&this.cluster.gateway(Call::Claim)?)
    );
}

impl Backend for Gateway {
    type Version = Revision;

    fn read_header(&self, name: &Name) -> Result<Header<Revision>, Error> {
        let reads = vec![kv::get(&namespace_key(name)), kv::get(&fence_key(name))];
        let reply = self.call(Resend::Allowed, "kv/txn", &kv::read_transaction(reads))?;
        Ok(Header {
            namespace: versioned(kv::pairs(&reply.json, 0)?.first(), records::decode_namespace)?,
            fence: versioned(kv::pairs(&reply.json, 1)?.first(), records::decode_fence)?,
            now: reply.date,
        })
    }

    fn write_namespace(
        &self,
        name: &Name,
        new: &Namespace,
        old: Option<&Versioned<Namespace, Revision>>,
    ) -> Result<bool, Error> {
        let value = records::encode_namespace(new);
        let old = old.map(|old| old.version);
        swap(self, Resend::Allowed, &namespace_key(name), &value, old, None)
    }

    fn write_fence(
        &self,
        name: &Name,
        new: Timestamp,
        old: Option<&Versioned<Timestamp, Revision>>,
    ) -> Result<bool, Error> {
        let value = records::encode_fence(new);
        let old = old.map(|old| old.version);
        swap(self, Resend::Allowed, &fence_key(name), &value, old, None)
    }

    fn read_nodes(
        &self,
        name: &Name,
        nodes: &RangeInclusive<u32>,
    ) -> Result<Nodes<Revision>, Error> {
        let record_keys = NodeKeys::records(name);
        let live_keys = NodeKeys::live(name);
        let reads = [&record_keys, &live_keys].map(|keys| kv::get_all(&keys.range(nodes)));
        let reply = self.call(Resend::Allowed, "kv/txn", &kv::read_transaction(reads.into()))?;
        let live = kv::pairs(&reply.json, 1)?.into_iter().map(|pair| live_keys.node(&pair.key));
        let live: BTreeSet<u32> = live.collect::<Result<_, _>>()?;

        let only_holders = live.iter().map(|&node| (node, Found::OnlyHolder));
        let mut nodes = Nodes { found: only_holders.collect(), now: reply.date };
        for pair in kv::pairs(&reply.json, 0)? {
            let node = record_keys.node(&pair.key)?;
            let liveness = Liveness::known(live.contains(&node));
            let stored =
                records::decode_node(&pair).map(|it| Stored::new(it, liveness, pair.revision));
            nodes.found.insert(node, stored.into());
        }
        Ok(nodes)
    }

    fn write_node(&self, write: &NodeWrite<'_, Revision>) -> Result<bool, Error> {
        let hold = write.hold;
        let old = write.old.map(|old| old.version);
        let live_key = NodeKeys::live(&hold.namespace).key(hold.node);
        let liveness = match write.change {
            Change::Claim => Some(kv::put_leased(&live_key, "", &keep_alive(self, hold)?)),
            Change::Renewal => {
                // Each write adds to etcd's history, so write the live key only if it has expired.
                let revive = vec![kv::put_leased(&live_key, "", &keep_alive(self, hold)?)];
                Some(kv::nested(kv::if_unchanged(&live_key, None, revive)))
            }
            Change::Release => Some(kv::delete(&live_key)),
            Change::Report => None,
        };
        let key = NodeKeys::records(&hold.namespace).key(hold.node);
        swap(self, write.change.into(), &key, &records::encode_node(&write.new), old, liveness)
    }
}

fn versioned<T>(
    pair: Option<&Pair>,
    decode: fn(&Pair) -> Result<T, Error>,
) -> Result<Option<Versioned<T, Revision>>, Error> {
    pair.map(|pair| Ok(Versioned { value: decode(pair)?, version: pair.revision })).transpose()
}

/// Sets `key`, and runs the request `also`, if the key is still at the `old` revision.
fn swap(
    gateway: &Gateway,
    resend: Resend,
    key: &str,
    value: &str,
    old: Option<Revision>,
    also: Option<Value>,
) -> Result<bool, Error> {
    let writes = [kv::put(key, value)].into_iter().chain(also).collect();
    Ok(kv::succeeded(&gateway.call(resend, "kv/txn", &kv::if_unchanged(key, old, writes))?.json))
}

/// Renews the etcd lease that belongs to the hold, or creates it if there is none. Returns its ID.
fn keep_alive(gateway: &Gateway, hold: &Hold) -> Result<String, Error> {
    // The ID must be positive, and zero would ask etcd to pick one.
    let id = (hold.token.claim_id() >> 4).max(1).to_string();
    let kept = gateway.call(Resend::Allowed, "lease/keepalive", &json!({ "ID": id }))?;
    if kv::number(&kept.json["TTL"]) == 0 {
        let seconds = hold.lease_time.as_millis().div_ceil(1000).to_string();
        gateway.call(Resend::Allowed, "lease/grant", &json!({ "ID": id, "TTL": seconds }))?;
    }
    Ok(id)
}
