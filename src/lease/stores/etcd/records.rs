//! The keys of a namespace, and their values.
//!
//! Fields are written in alphabetical order, so that a record has the same bytes whether or not
//! `serde_json`'s `preserve_order` feature is on.

use std::ops::{Range, RangeInclusive};

use serde_json::{Value, json};

use super::kv::Pair;
use crate::error::Error;
use crate::lease::contract::backend::NodeRecord;
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::stores::net::{FORMAT, decode, refused};
use crate::timestamp::Timestamp;

/// A key prefix under which each node has one key. Node numbers are padded with zeroes, so that the
/// keys sort by node.
pub(super) struct NodeKeys(String);

impl NodeKeys {
    /// The keys of the nodes' records, which are never deleted.
    pub(super) fn records(name: &Name) -> Self {
        Self(format!("coreflake/{name}/nodes/"))
    }

    /// The keys that show a holder to be live. etcd deletes one when its holder stops renewing.
    pub(super) fn live(name: &Name) -> Self {
        Self(format!("coreflake/{name}/live/"))
    }

    pub(super) fn key(&self, node: impl Into<u64>) -> String {
        format!("{}{:010}", self.0, node.into())
    }

    pub(super) fn range(&self, nodes: &RangeInclusive<u32>) -> Range<String> {
        self.key(*nodes.start())..self.key(u64::from(*nodes.end()) + 1)
    }

    pub(super) fn node(&self, key: &str) -> Result<u32, Error> {
        let node = key.strip_prefix(&self.0).and_then(|digits| digits.parse::<u32>().ok());
        node.filter(|node| self.key(*node) == key).ok_or_else(|| {
            refused(format_args!("etcd key {key:?} is not a node's, and was left as it is"))
        })
    }
}

pub(super) fn namespace_key(name: &Name) -> String {
    format!("coreflake/{name}/namespace")
}

pub(super) fn encode_namespace(namespace: &Namespace) -> String {
    let layout = namespace.layout.to_string();
    let nodes = &namespace.nodes;
    json!({ "first_node": nodes.start(), "format": FORMAT, "last_node": nodes.end(), "layout": layout })
        .to_string()
}

pub(super) fn decode_namespace(pair: &Pair) -> Result<Namespace, Error> {
    decode_json(pair, |fields| {
        let node = |name: &str| u32::try_from(fields[name].as_u64()?).ok();
        let layout = fields["layout"].as_str()?.parse().ok()?;
        let nodes = node("first_node")?..=node("last_node")?;
        (!nodes.is_empty()).then(|| Namespace::new(layout, nodes))
    })
}

pub(super) fn fence_key(name: &Name) -> String {
    format!("coreflake/{name}/fence")
}

pub(super) fn encode_fence(until: Timestamp) -> String {
    json!({ "format": FORMAT, "until_ms": until.unix_ms() }).to_string()
}

pub(super) fn decode_fence(pair: &Pair) -> Result<Timestamp, Error> {
    decode_json(pair, |fields| fields["until_ms"].as_u64().map(Timestamp::from_unix_ms))
}

pub(super) fn encode_node(NodeRecord { mark, token, holder }: &NodeRecord) -> String {
    json!({ "format": FORMAT, "holder": holder, "mark_ms": mark.unix_ms(), "token": token })
        .to_string()
}

pub(super) fn decode_node(pair: &Pair) -> Result<NodeRecord, Error> {
    decode_json(pair, |fields| {
        let token = fields.get("token")?;
        Some(NodeRecord {
            mark: Timestamp::from_unix_ms(fields["mark_ms"].as_u64()?),
            token: if token.is_null() { None } else { Some(token.as_str()?.into()) },
            holder: fields["holder"].as_str()?.into(),
        })
    })
}

fn decode_json<T>(pair: &Pair, read: impl FnOnce(&Value) -> Option<T>) -> Result<T, Error> {
    let fields: Value = serde_json::from_slice(&pair.value).unwrap_or_default();
    decode(format_args!("etcd key {}", pair.key), fields["format"].as_u64(), || read(&fields))
}
