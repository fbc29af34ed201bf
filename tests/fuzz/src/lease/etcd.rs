//! Fuzzes the etcd store's keys and values. What is written must read back unchanged, and a damaged
//! value must either be refused or be read exactly as it is stored.

#[path = "../../../../src/lease/stores/etcd/kv.rs"]
mod kv;
#[path = "../../../../src/lease/stores/etcd/records.rs"]
mod records;

use base64::prelude::{BASE64_STANDARD, Engine};
use coreflake::Layout;
use libfuzzer_sys::arbitrary::{self, Arbitrary};
use serde_json::{Value, json};

use self::kv::Pair;
use self::records::{Entry, NodeKeys, decode_namespace, encode_namespace};
use super::contract::namespace::Namespace;
use crate::error::ErrorKind;
use crate::timestamp::Timestamp;

#[derive(Arbitrary, Debug)]
pub struct Input {
    node: u32,
    mark: u64,
    holder: String,
    token: Option<String>,
    /// The start and length of the bytes to replace, and their replacement.
    damage: (u8, u8, Vec<u8>),
}

pub fn check(Input { node, mark, holder, token, damage }: Input) {
    let damaged = |text: &str| {
        let (mut bytes, (start, len, patch)) = (text.as_bytes().to_vec(), &damage);
        let start = bytes.len().min((*start).into());
        bytes.splice(start..bytes.len().min(start + usize::from(*len)), patch.iter().copied());
        bytes
    };

    let keys = NodeKeys::records(&"orders".parse().unwrap());
    assert_eq!(keys.node(&keys.key(node)).unwrap(), node);
    let key = String::from_utf8_lossy(&damaged(&keys.key(node))).into_owned();
    if let Ok(other) = keys.node(&key) {
        assert_eq!(key, format!("coreflake/orders/nodes/{other:010}"));
    }

    let entry = Entry { holder, mark: Timestamp::from_unix_ms(mark), token };
    let read = Entry::decode(&through_gateway(entry.encode().as_bytes())).unwrap();
    assert_eq!((&read.holder, read.mark, &read.token), (&entry.holder, entry.mark, &entry.token));
    let bytes = damaged(&entry.encode());
    match Entry::decode(&through_gateway(&bytes)) {
        Ok(read) => assert_holds(&bytes, &read.encode()),
        Err(error) => assert_eq!(error.kind(), ErrorKind::StoreRefused),
    }

    let layout = Layout::PRESETS[mark as usize % Layout::PRESETS.len()].1;
    let namespace = Namespace::new(layout, 0..=node & layout.max_node());
    let text = encode_namespace(&namespace);
    assert_eq!(decode_namespace(&through_gateway(text.as_bytes())).unwrap(), namespace);
    match decode_namespace(&through_gateway(&damaged(&text))) {
        Ok(read) => {
            let stored: Value = serde_json::from_slice(&damaged(&text)).unwrap();
            assert_eq!(stored["format"], 1);
            assert_eq!(stored["layout"].as_str().unwrap().parse(), Ok(read.layout));
            assert_eq!(stored["first_node"], *read.nodes.start());
            assert_eq!(stored["last_node"], *read.nodes.end());
            assert!(!read.nodes.is_empty());
        }
        Err(error) => assert_eq!(error.kind(), ErrorKind::StoreRefused),
    }
}

fn through_gateway(value: &[u8]) -> Pair {
    let pair =
        json!({ "key": "aw==", "value": BASE64_STANDARD.encode(value), "mod_revision": "3" });
    let reply = json!({ "responses": [{ "response_range": { "kvs": [pair] } }] });
    let pair = kv::pairs(&reply, 0).unwrap().pop().unwrap();
    assert_eq!((&*pair.key, &*pair.value, pair.revision), ("k", value, 3));
    pair
}

/// Asserts that every field of `read` has the same value in `stored`, so none was made up.
fn assert_holds(stored: &[u8], read: &str) {
    let [stored, read]: [Value; 2] =
        [stored, read.as_bytes()].map(|json| serde_json::from_slice(json).unwrap());
    for (name, value) in read.as_object().unwrap() {
        assert_eq!(stored.get(name), Some(value));
    }
}
