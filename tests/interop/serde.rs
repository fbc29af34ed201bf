//! Serde with JSON, and with postcard as an example of a binary format that is not self-describing.
//!
//! Users store these serialized forms, so they must never change.

use std::collections::BTreeMap;
use std::fmt::Debug;

use coreflake::{Layout, ObjectId, Snowflake};
use proptest::prelude::*;
use serde::de::value::{BytesDeserializer, Error as PlainError};
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Serialize};
use serde_json::{Value, from_str, json};

use crate::samples::*;

const ID_VARINT: [u8; 9] = [0x81, 0xe0, 0x81, 0xfe, 0xc0, 0xa7, 0xdc, 0x95, 0x18];
const OID_BYTES: [u8; 12] =
    [0x56, 0xe1, 0xfc, 0x72, 0xe0, 0xc9, 0x17, 0xe9, 0xc4, 0x71, 0x41, 0x61];

#[track_caller]
fn assert_json<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T, golden: Value) {
    let text = serde_json::to_string(&value).unwrap();
    assert_eq!(from_str::<Value>(&text).unwrap(), golden);
    assert_eq!(from_str::<T>(&text).unwrap(), value);
    assert_eq!(serde_json::from_value::<T>(golden).unwrap(), value);
}

#[track_caller]
fn assert_postcard<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T, golden: &[u8]) {
    assert_eq!(postcard::to_allocvec(&value).unwrap(), golden);
    assert_eq!(postcard::from_bytes::<T>(golden).unwrap(), value);
}

#[track_caller]
fn assert_refused<T: DeserializeOwned + Debug>(json: &str, cause: &str) {
    let error = from_str::<T>(json).unwrap_err().to_string();
    assert!(error.contains(cause), "{json}: {error}");
}

fn row() -> Value {
    json!({"id": "1741610183685074945", "user": "USER_1741610183685074945", "oid": HEX})
}

#[test]
fn json_has_strings_that_javascript_cannot_round() {
    assert_json(ROW, row());
    assert_json(Snowflake::MIN, json!("0"));
    assert_json([Some(ID), None], json!(["1741610183685074945", null]));
}

#[test]
fn a_typed_id_keeps_its_format() {
    coreflake::typed_id!(KeyId: KeyTag = "key", Base32);
    assert_json(KeyId::from(Snowflake::MAX), json!("key_7ZZZZZZZZZZZZ"));
}

#[test]
fn integers_that_javascript_keeps_are_read() {
    assert_eq!(from_str::<Snowflake>("9007199254740991").unwrap().to_u64(), (1 << 53) - 1);
    assert_eq!(from_str::<UserId>("9007199254740991").unwrap().to_u64(), (1 << 53) - 1);
}

#[test]
fn a_number_that_javascript_may_have_rounded_is_refused_on_every_path() {
    #[track_caller]
    fn check<T: DeserializeOwned + Debug>(template: &str) {
        let json = |number: &str| template.replace('@', number);
        from_str::<T>(&json("9007199254740991")).unwrap();
        // JavaScript makes the second of 652650180310526562.
        for number in ["9007199254740992", "652650180310526600"] {
            let value: Value = from_str(&json(number)).unwrap();
            for result in [from_str(&json(number)), T::deserialize(&value), T::deserialize(value)] {
                let error = result.unwrap_err().to_string();
                // An untagged enum drops the cause.
                assert!(error.contains("as a string") || error.contains("untagged"), "{error}");
            }
        }
    }
    check::<Snowflake>("@");
    check::<UserId>("@");
    check::<Vec<Option<UserId>>>("[null, @]");
    for fields in [r#""id": @, "user": 1"#, r#""id": 1, "user": @"#] {
        let row = format!(r#"{{"kind": "Row", {fields}, "oid": "{HEX}"}}"#);
        check::<Row>(&row);
        check::<Flattened<Row>>(&row);
        check::<Untagged>(&row);
        check::<Tagged>(&row);
        check::<Flattened<Event>>(&format!(r#"{{"Created": {{"row": {row}}}}}"#));
    }
}

#[test]
fn the_string_that_an_error_asks_for_is_read() {
    fn check<T: DeserializeOwned + Debug>() {
        for number in ["652650180310526600", "6.5e17"] {
            let error = from_str::<T>(number).unwrap_err().to_string();
            let (_, advice) = error.split_once("as a string, like ").unwrap();
            from_str::<T>(advice.split(' ').next().unwrap()).unwrap();
        }
    }
    coreflake::typed_id!(KeyId: KeyTag = "key", Base62);
    check::<Snowflake>();
    check::<UserId>();
    check::<KeyId>();
}

#[test]
fn a_field_can_read_any_number_and_still_write_a_string() {
    #[derive(Serialize, Deserialize)]
    struct Exact {
        #[serde(deserialize_with = "coreflake::serde::number::deserialize")]
        id: UserId,
    }
    let exact: Exact = from_str(&format!(r#"{{"id": {ID}}}"#)).unwrap();
    assert_eq!(serde_json::to_value(exact).unwrap(), json!({"id": USER.to_string()}));
}

#[test]
fn the_modules_that_write_a_number_read_it_out_of_a_buffer() {
    let json = serde_json::to_string(&numbers()).unwrap();
    assert_eq!(from_str::<Flattened<Numbers>>(&json).unwrap().inner, numbers());
    let json = serde_json::to_string(&NATIVES).unwrap();
    assert_eq!(from_str::<Flattened<Natives>>(&json).unwrap().inner, NATIVES);
}

#[test]
fn floats_are_refused() {
    for float in ["1.741610183685075e18", "1741610183685074945.0", "1.0", "99999999999999999999"] {
        assert_refused::<Snowflake>(float, "is a float, so digits may have been lost");
        assert_refused::<UserId>(float, "is a float, so digits may have been lost");
    }
    assert_refused::<Snowflake>(r#""1.74161E+18""#, "lost");
}

#[test]
fn the_range_is_that_of_a_positive_bigint() {
    assert_json(Snowflake::MAX, json!("9223372036854775807"));
    assert_postcard(Snowflake::MAX, &postcard::to_allocvec(&(u64::MAX >> 1)).unwrap());
    for outside in ["9223372036854775808", r#""9223372036854775808""#, "-1"] {
        assert_refused::<Snowflake>(outside, "out of range");
    }
    let too_large = postcard::to_allocvec(&(1_u64 << 63)).unwrap();
    assert!(postcard::from_bytes::<Snowflake>(&too_large).is_err());
}

#[test]
fn errors_name_their_cause() {
    assert_refused::<Snowflake>("true", "expected a Snowflake ID, as a string at");
    assert_refused::<UserId>(r#""ORDER_123""#, "ORDER");
    assert_refused::<UserId>(r#""ORDER_123""#, "USER");
    assert_refused::<UserId>(r#""123""#, "USER");
    assert_refused::<ObjectId>(r#""order-000001""#, "'o' at position 1 is not a hex digit");
    assert_refused::<ObjectId>("7", "expected an ObjectId");
    assert_refused::<ObjectId>("[1, 2, 3]", "invalid length 3");
    assert_refused::<ObjectId>(&format!("{:?}", [0; 13]), "12 bytes, but there are more");
}

#[test]
fn extended_json_is_read() {
    assert_eq!(from_str::<ObjectId>(r#"{"$oid": "56E1FC72E0C917E9C4714161"}"#).unwrap(), OID);
    for other in [json!({}), json!({"oid": HEX}), json!({"$oid": HEX, "more": 1})] {
        assert_refused::<ObjectId>(&other.to_string(), "with no other key");
    }
    assert_refused::<ObjectId>(r#"{"$oid": "56e1"}"#, "its length is 4");
    assert_refused::<ObjectId>(r#"{"$oid": 5}"#, "a string of 24 hex digits");
}

#[test]
fn binary_forms_are_compact() {
    assert_postcard(ID, &ID_VARINT);
    assert_postcard(USER, &ID_VARINT);
    assert_postcard(OID, &OID_BYTES);
    assert_postcard(ROW, &[&ID_VARINT[..], &ID_VARINT, &OID_BYTES].concat());
    assert!(postcard::from_bytes::<ObjectId>(&OID_BYTES[..11]).is_err());
}

/// Serde's internal buffer, as used for untagged enums, claims to be human-readable even when its
/// values came from a binary format.
#[test]
fn binary_forms_are_read_out_of_a_buffer() {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(untagged)]
    enum Either {
        Id(Snowflake),
        Oid(ObjectId),
    }
    let read = |result: Result<Either, PlainError>| result.unwrap();
    assert_eq!(read(Either::deserialize(ID.to_u64().into_deserializer())), Either::Id(ID));
    assert_eq!(read(Either::deserialize(OID_BYTES.to_vec().into_deserializer())), Either::Oid(OID));
    assert_eq!(read(Either::deserialize(BytesDeserializer::new(&OID_BYTES))), Either::Oid(OID));
}

#[test]
fn ids_pass_through_flatten_and_enums() {
    assert_json(Flattened { inner: ROW }, row());
    assert_json(Untagged::Row(ROW), row());
    let event = Flattened { inner: Event::Created { row: ROW } };
    assert_json(event, json!({"Created": {"row": row()}}));
    let mut tagged = row();
    tagged["kind"] = json!("Row");
    assert_json(Tagged::Row(ROW), tagged);
}

#[test]
fn ids_are_map_keys() {
    let golden = json!({
        "ids": {"1741610183685074945": true},
        "users": {"USER_1741610183685074945": true},
        "oids": {HEX: true},
    });
    assert_json(BTreeMap::from([(ID, true)]), golden["ids"].clone());
    assert_json(BTreeMap::from([(USER, true)]), golden["users"].clone());
    assert_json(BTreeMap::from([(OID, true)]), golden["oids"].clone());
    assert_json(keyed(), golden);

    let map = |key: &[u8]| [&[1], key, &[1]].concat();
    assert_postcard(BTreeMap::from([(OID, true)]), &map(&OID_BYTES));
    assert_postcard(keyed(), &[map(&ID_VARINT), map(&ID_VARINT), map(&OID_BYTES)].concat());
}

#[test]
fn with_number() {
    let (number, text) = (ID.to_u64(), ID.to_string());
    assert_json(numbers(), json!({"id": number, "users": [number], "some": number, "none": null}));
    let lenient = json!({"id": text, "users": [USER.to_string()], "some": text});
    assert_eq!(serde_json::from_value::<Numbers>(lenient).unwrap(), numbers());
    assert_refused::<Numbers>(r#"{"some": 1e18}"#, "is a float");
    let golden = [&ID_VARINT[..], &[1], &ID_VARINT, &[1], &ID_VARINT, &[0]].concat();
    assert_postcard(numbers(), &golden);
}

#[test]
fn with_string() {
    assert_json(STRINGS, row());
    assert_refused::<Strings>(r#"{"id": 1}"#, "expected a Snowflake ID, as a string");
    let golden = format!("\x13{ID}\x18{USER}\x01\x18{HEX}");
    assert_postcard(STRINGS, golden.as_bytes());
}

#[test]
fn with_bson_needs_no_recognition() {
    assert_json(NATIVES, json!({"id": ID.to_u64(), "user": ID.to_u64(), "oid": {"$oid": HEX}}));
    let golden = postcard::to_allocvec(&(ID.to_i64(), Some(ID.to_i64()), HEX)).unwrap();
    assert_postcard(NATIVES, &golden);
}

#[test]
fn a_layout_is_its_text() {
    let text = "time=41,datacenter=5,worker=5,seq=12,epoch=1288834974657,tick=1";
    assert_json(Layout::TWITTER, json!(text));
    assert_postcard(Layout::TWITTER, &postcard::to_allocvec(text).unwrap());
    assert_eq!(from_str::<Layout>(r#""discord""#).unwrap(), Layout::DISCORD);
    assert_refused::<Layout>(r#""twiter""#, "unknown layout");
    assert_refused::<Layout>("41", "expected a layout's name or fields");
}

proptest! {
    #[test]
    fn any_id_round_trips(number in 0..=i64::MAX, bytes: [u8; 12]) {
        let id = Snowflake::try_from(number).unwrap();
        let row = Row { id, user: id.into(), oid: bytes.into() };
        prop_assert_eq!(from_str::<Row>(&serde_json::to_string(&row).unwrap()).unwrap(), row);
        let binary = postcard::to_allocvec(&row).unwrap();
        prop_assert_eq!(postcard::from_bytes::<Row>(&binary).unwrap(), row);
    }
}
