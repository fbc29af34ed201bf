//! The tests for one version of `bson`.

use std::collections::BTreeMap;
use std::fmt::Debug;

use coreflake::Snowflake;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bson::spec::BinarySubtype;
use super::bson::{self, Binary, Bson, Document, doc, rawdoc};
use super::{from_document, from_slice, to_bson, to_document, to_vec};
use crate::samples::*;
use crate::uuids::{ACCOUNT, Account, TYPE_ID, ULID, UUID, binaries};

const NUMBER: i64 = 1741610183685074945;

fn native_oid() -> bson::oid::ObjectId {
    HEX.parse().unwrap()
}

fn row() -> Document {
    doc! { "id": NUMBER, "user": NUMBER, "oid": native_oid() }
}

/// Reads through the document deserializer and the raw one.
fn read<T: DeserializeOwned>(document: &Document) -> [Result<T, String>; 2] {
    [from_document(document.clone()), from_slice(&to_vec(document).unwrap())]
        .map(|result| result.map_err(|error| error.to_string()))
}

#[track_caller]
fn assert_read<T: DeserializeOwned + PartialEq + Debug>(document: Document, value: T) {
    for result in read::<T>(&document) {
        assert_eq!(result.as_ref(), Ok(&value));
    }
}

#[track_caller]
fn assert_bson<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T, golden: Document) {
    assert_eq!(to_document(&value).unwrap(), golden);
    assert_eq!(Document::from_reader(&to_vec(&value).unwrap()[..]).unwrap(), golden);
    assert_read(golden, value);
}

#[test]
fn ids_are_native_on_every_path() {
    assert_bson(ROW, row());
    let lists = BTreeMap::from([("list".to_owned(), vec![Some(OID), None])]);
    assert_bson(lists, doc! { "list": [native_oid(), null] });
}

#[test]
fn the_bytes_never_change() {
    let number = NUMBER.to_le_bytes();
    let fields: [&[u8]; 6] =
        [b"\x12id\0", &number, b"\x12user\0", &number, b"\x07oid\0", OID.as_ref()];
    assert_eq!(to_vec(&ROW).unwrap(), [&[48, 0, 0, 0], &fields.concat()[..], &[0]].concat());
}

#[test]
fn filters_hold_what_was_inserted() {
    assert_eq!(doc! { "id": ID, "user": USER, "oid": OID }, row());
    assert_eq!(rawdoc! { "id": ID, "user": USER, "oid": OID }.as_bytes(), to_vec(&ROW).unwrap());
    assert_eq!(doc! { "$in": vec![USER] }, doc! { "$in": [NUMBER] });

    assert_eq!(to_bson(&ID).unwrap(), Bson::Int64(NUMBER));
    assert_eq!(to_bson(&USER).unwrap(), Bson::Int64(NUMBER));
    assert_eq!(to_bson(&OID).unwrap(), Bson::ObjectId(native_oid()));
    assert_eq!(to_bson(&Snowflake::MIN).unwrap(), Bson::Int64(0));
}

#[test]
fn type_ids_and_ulids_are_strings_on_every_path_and_in_filters() {
    let golden = doc! { "id": TYPE_ID, "ulid": ULID };
    assert_bson(ACCOUNT, golden.clone());
    assert_bson(Flattened { inner: ACCOUNT }, golden.clone());
    assert_eq!(doc! { "id": ACCOUNT.id, "ulid": ACCOUNT.ulid }, golden);
}

fn binary(subtype: BinarySubtype) -> Bson {
    Binary { subtype, bytes: UUID.as_bytes().into() }.into()
}

#[test]
fn type_ids_and_ulids_are_read_from_a_binary_uuid() {
    let account = |subtype| doc! { "id": binary(subtype), "ulid": binary(subtype) };
    for subtype in [BinarySubtype::Uuid, BinarySubtype::Generic] {
        assert_read(account(subtype), ACCOUNT);
        assert_read(account(subtype), Flattened { inner: ACCOUNT });
    }
    for (document, cause) in [
        (account(BinarySubtype::UuidOld), "subtype 3"),
        (account(BinarySubtype::Md5), "expected a TypeID"),
        (doc! { "id": OID }, "expected a TypeID"),
    ] {
        for error in read::<Account>(&document).map(Result::unwrap_err) {
            assert!(error.contains(cause), "{document}: {error}");
        }
    }
}

#[test]
fn the_uuid_module_writes_subtype_4_and_reads_what_was_stored_without_it() {
    let uuid = binary(BinarySubtype::Uuid);
    let golden = doc! { "uuid": &uuid, "id": &uuid, "ulids": [&uuid] };
    assert_bson(binaries(), golden.clone());
    assert_bson(Flattened { inner: binaries() }, golden);
    for uuid in [binary(BinarySubtype::Generic), UUID.to_string().into()] {
        assert_read(doc! { "uuid": uuid, "id": TYPE_ID, "ulids": [ULID] }, binaries());
    }
}

#[test]
fn ids_stay_native_through_flatten_and_enums() {
    assert_bson(Flattened { inner: ROW }, row());
    assert_bson(Untagged::Row(ROW), row());
    let event = Flattened { inner: Event::Created { row: ROW } };
    assert_bson(event, doc! { "Created": { "row": row() } });
    let tagged = doc! { "kind": "Row", "id": NUMBER, "user": NUMBER, "oid": native_oid() };
    assert_bson(Tagged::Row(ROW), tagged);
}

#[test]
fn strings_and_small_integers_are_read() {
    assert_read(doc! { "id": ID.to_string(), "user": USER.to_string(), "oid": HEX }, ROW);
    let seven = Snowflake::from_u64(7).unwrap();
    assert_read(doc! { "id": 7_i32, "user": USER, "oid": OID }, Row { id: seven, ..ROW });
}

#[test]
fn other_values_are_refused() {
    for (field, value, cause) in [
        ("id", Bson::Double(1e18), "is a float"),
        ("id", Bson::Int64(-1), "ID -1 is out of range"),
        ("user", OID.into(), "expected a Snowflake"),
        ("oid", "order-000001".into(), "not a hex digit"),
        ("oid", ID.into(), "expected an ObjectId"),
        ("oid", bson::DateTime::from_millis(0).into(), "expected an ObjectId"),
    ] {
        let mut document = row();
        document.insert(field, value);
        for error in read::<Row>(&document).map(Result::unwrap_err) {
            assert!(error.contains(cause), "{document}: {error}");
        }
    }
}

#[test]
fn map_keys_need_their_module() {
    let golden = doc! {
        "ids": { "1741610183685074945": true },
        "users": { "USER_1741610183685074945": true },
        "oids": { HEX: true },
    };
    assert_bson(keyed(), golden);

    let bare = BTreeMap::from([(ID, true)]);
    assert!(to_document(&bare).is_err() && to_vec(&bare).is_err());
}

#[test]
fn with_modules_pick_the_form() {
    assert_bson(NATIVES, row());
    assert_bson(STRINGS, doc! { "id": ID.to_string(), "user": USER.to_string(), "oid": HEX });
    assert_bson(numbers(), doc! { "id": NUMBER, "users": [NUMBER], "some": NUMBER, "none": null });
}

#[test]
fn one_struct_serves_an_api_and_a_database() {
    assert_eq!(serde_json::to_value(ROW).unwrap()["oid"], HEX);
    assert_eq!(to_document(&ROW).unwrap().get_object_id("oid").unwrap(), native_oid());
    assert!(postcard::to_allocvec(&ROW).unwrap().ends_with(OID.as_ref()));
}
