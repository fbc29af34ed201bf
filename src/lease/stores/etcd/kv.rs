//! Requests and replies of etcd's key-value API, in the gateway's JSON.
//!
//! The gateway encodes bytes as base64 and 64-bit numbers as strings. Its replies leave out fields
//! that are zero, `false` or empty.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::error::Error;
use crate::lease::stores::net::refused;

/// The etcd revision at which a key last changed.
#[derive(Clone, Copy)]
pub(crate) struct Revision(u64);

pub(super) struct Pair {
    pub(super) key: String,
    pub(super) value: Vec<u8>,
    pub(super) revision: Revision,
}

pub(super) fn get(key: &str) -> Value {
    json!({ "request_range": { "key": STANDARD.encode(key) } })
}

pub(super) fn get_all(keys: &Range<String>) -> Value {
    let mut request = get(&keys.start);
    request["request_range"]["range_end"] = STANDARD.encode(&keys.end).into();
    request
}

pub(super) fn put(key: &str, value: &str) -> Value {
    json!({ "request_put": { "key": STANDARD.encode(key), "value": STANDARD.encode(value) } })
}

/// Writes a key that etcd deletes when the etcd lease `lease_id` expires.
pub(super) fn put_leased(key: &str, value: &str, lease_id: &str) -> Value {
    let mut request = put(key, value);
    request["request_put"]["lease"] = lease_id.into();
    request
}

pub(super) fn delete(key: &str) -> Value {
    json!({ "request_delete_range": { "key": STANDARD.encode(key) } })
}

/// A transaction of reads, which all see one revision.
pub(super) fn read_transaction(requests: Vec<Value>) -> Value {
    json!({ "success": requests })
}

/// A transaction that runs `then` if `key` is still at `revision`, or still absent for `None`.
pub(super) fn if_unchanged(key: &str, revision: Option<Revision>, then: Vec<Value>) -> Value {
    let is_unchanged = json!({
        "key": STANDARD.encode(key),
        "target": "MOD",
        "result": "EQUAL",
        "mod_revision": revision.map_or(0, |revision| revision.0).to_string(),
    });
    json!({ "compare": [is_unchanged], "success": then })
}

/// Wraps a transaction so that it can be one of the requests in another transaction.
pub(super) fn nested(transaction: Value) -> Value {
    Value::from_iter([("request_txn", transaction)])
}

pub(super) fn succeeded(reply: &Value) -> bool {
    reply["succeeded"] == true
}

pub(super) fn number(field: &Value) -> u64 {
    field.as_str().and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

/// The keys and values that the request at `index` in a transaction read.
pub(super) fn pairs(reply: &Value, index: usize) -> Result<Vec<Pair>, Error> {
    let bytes = |field: &Value| STANDARD.decode(field.as_str().unwrap_or_default()).ok();
    let pair = |pair: &Value| {
        let key = String::from_utf8_lossy(&bytes(&pair["key"])?).into_owned();
        Some(Pair {
            key,
            value: bytes(&pair["value"])?,
            revision: Revision(number(&pair["mod_revision"])),
        })
    };
    (reply["responses"][index].get("response_range"))
        .and_then(|range| range["kvs"].as_array().into_iter().flatten().map(pair).collect())
        .ok_or_else(|| refused("etcd's answer does not fit the request"))
}
