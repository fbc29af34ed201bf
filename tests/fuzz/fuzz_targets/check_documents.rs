//! Writes the same values as JSON, as BSON and as mongosh prints them. `coreflake check` must find
//! the same IDs in each, and must not panic when the BSON is damaged. A table set apart by spaces
//! must give the column that was asked for.

#![no_main]
#![allow(dead_code, unused_imports)]

include!("../src/check_modules.rs");

use bson3::{Bson, doc};
use coreflake::{Format, ObjectId, Snowflake};
use libfuzzer_sys::arbitrary::{self, Arbitrary};

use self::input::{Found, Id};

#[derive(Arbitrary, Debug)]
struct Input {
    id: Value,
    other: Value,
    /// Where to put `byte` in the BSON.
    damaged: usize,
    byte: u8,
    rows: Vec<(u64, String)>,
}

#[derive(Arbitrary, Debug)]
enum Value {
    Integer(i64),
    Text(String),
    Object([u8; 12]),
    Array(Vec<Value>),
    Document(Box<Value>, Box<Value>),
}

impl Value {
    /// As JSON, as mongosh prints it, and as BSON. Anything below `depth` becomes null.
    fn forms(&self, depth: u8) -> (String, String, Bson) {
        match self {
            _ if depth == 0 => ("null".into(), "null".into(), Bson::Null),
            Self::Integer(it) => (it.to_string(), format!("Long('{it}')"), (*it).into()),
            Self::Text(text) => {
                let json = serde_json::to_string(text).unwrap();
                let printed = format!("'{}'", json[1..json.len() - 1].replace('\'', "\\'"));
                (json, printed, text.into())
            }
            Self::Object(bytes) => {
                let (id, bson) = (ObjectId::from(*bytes), bson3::oid::ObjectId::from(*bytes));
                (format!("{{\"$oid\":\"{id}\"}}"), format!("ObjectId('{id}')"), bson.into())
            }
            Self::Array(items) => {
                let (json, printed, bson): (Vec<_>, Vec<_>, Vec<_>) =
                    items.iter().map(|item| item.forms(depth - 1)).collect();
                (
                    format!("[{}]", json.join(",")),
                    format!("[ {} ]", printed.join(",\n")),
                    bson.into(),
                )
            }
            Self::Document(b, a) => {
                let (b, a) = (b.forms(depth - 1), a.forms(depth - 1));
                let json = format!("{{\"b\":{},\"a\":{}}}", b.0, a.0);
                (json, format!("{{ b: {}, a: {} }}", b.1, a.1), doc! { "b": b.2, "a": a.2 }.into())
            }
        }
    }
}

fn ids(column: Option<&'static str>, bytes: &[u8]) -> Option<Vec<Id>> {
    let mut ids = Vec::new();
    let keep =
        |_, found: Found<'_>| ids.extend(if let Found::Id(id) = found { Some(id) } else { None });
    reader::read(Format::Decimal, column, bytes, keep).ok().map(|()| ids)
}

libfuzzer_sys::fuzz_target!(|input: Input| {
    let Input { id, other, damaged, byte, rows } = input;
    let (id, other) = (id.forms(8), other.forms(8));
    let json = format!("[{{\"n\":{},\"_id\":{}}}]", other.0, id.0);
    let printed = format!("[\n{{ n: {},\n _id: {} }}\n]", other.1, id.1);
    let mut bson = doc! { "_id": id.2, "n": other.2 }.to_vec().unwrap();

    let expected = ids(None, json.as_bytes());
    assert_eq!(expected.as_ref().map(Vec::len), Some(1));
    assert_eq!(ids(None, printed.as_bytes()), expected);
    assert_eq!(ids(None, &bson), expected);
    let damaged = damaged % bson.len();
    bson[damaged] = byte;
    ids(None, &bson);

    let mut table = format!("{:10}  {:19}  note\n", "name", "id");
    for (id, name) in &rows {
        let name: String =
            name.chars().filter(|it| it.is_alphanumeric() || *it == ' ').take(10).collect();
        table += &format!("{name:10}  {:<19}  x\n", id >> 1);
    }
    // A row may be refused, but it must never give another cell as its ID.
    if let Some(found) = ids(Some("id"), table.as_bytes()) {
        let written = rows.iter().filter_map(|(id, _)| Snowflake::from_u64(id >> 1));
        assert_eq!(found, Vec::from_iter(written.map(Id::Snowflake)));
    }
});
