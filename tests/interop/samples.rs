//! Sample IDs, and the kinds of structs and enums that users put them in.

use std::collections::BTreeMap;

use coreflake::{ObjectId, Snowflake};
use serde::{Deserialize, Serialize};

coreflake::typed_id!(pub(crate) UserId: UserTag = "USER");

pub(crate) const ID: Snowflake = Snowflake::from_u64(1741610183685074945).unwrap();
pub(crate) const USER: UserId = UserId::from_snowflake(ID);
pub(crate) const HEX: &str = "56e1fc72e0c917e9c4714161";
pub(crate) const OID: ObjectId = ObjectId::from_hex(HEX).unwrap();
pub(crate) const ROW: Row = Row { id: ID, user: USER, oid: OID };

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) id: Snowflake,
    pub(crate) user: UserId,
    pub(crate) oid: ObjectId,
}

// Serde deserializes the next three types through an internal buffer, which hides the real format.

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Flattened<T> {
    #[serde(flatten)]
    pub(crate) inner: T,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Untagged {
    Other { other: bool },
    Row(Row),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
pub(crate) enum Tagged {
    Row(Row),
}

/// When this enum is flattened, serde also serializes it through an internal buffer.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Event {
    Created { row: Row },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Keyed {
    #[serde(with = "coreflake::serde::bson_keys")]
    ids: BTreeMap<Snowflake, bool>,
    #[serde(with = "coreflake::serde::bson_keys")]
    users: BTreeMap<UserId, bool>,
    #[serde(with = "coreflake::serde::bson_keys")]
    oids: BTreeMap<ObjectId, bool>,
}

pub(crate) fn keyed() -> Keyed {
    Keyed { ids: [(ID, true)].into(), users: [(USER, true)].into(), oids: [(OID, true)].into() }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Numbers {
    #[serde(with = "coreflake::serde::number")]
    id: Snowflake,
    #[serde(with = "coreflake::serde::number")]
    users: Vec<UserId>,
    #[serde(with = "coreflake::serde::number")]
    some: Option<Snowflake>,
    #[serde(default, with = "coreflake::serde::number")]
    none: Option<Snowflake>,
}

pub(crate) fn numbers() -> Numbers {
    Numbers { id: ID, users: vec![USER], some: Some(ID), none: None }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Strings {
    #[serde(with = "coreflake::serde::string")]
    id: Snowflake,
    #[serde(with = "coreflake::serde::string")]
    user: UserId,
    #[serde(with = "coreflake::serde::string")]
    oid: Option<ObjectId>,
}

pub(crate) const STRINGS: Strings = Strings { id: ID, user: USER, oid: Some(OID) };

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Natives {
    #[serde(with = "coreflake::serde::bson")]
    id: Snowflake,
    #[serde(with = "coreflake::serde::bson")]
    user: Option<UserId>,
    #[serde(with = "coreflake::serde::bson")]
    oid: ObjectId,
}

pub(crate) const NATIVES: Natives = Natives { id: ID, user: Some(USER), oid: OID };
