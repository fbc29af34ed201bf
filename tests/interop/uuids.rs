//! TypeIDs and ULIDs in serde. These forms are stored, so the expected values never change.

use coreflake::uuid_v7::{Ulid, Uuid};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::samples::Flattened;

coreflake::typed_uuid!(pub(crate) AccountId: AccountTag = "account");

pub(crate) const UUID: Uuid = uuid::uuid!("01890a5d-ac96-774b-bcce-b302099a8057");
pub(crate) const TYPE_ID: &str = "account_01h455vb4pex5vsknk084sn02q";
pub(crate) const ULID: &str = "01H455VB4PEX5VSKNK084SN02Q";
pub(crate) const ACCOUNT: Account =
    Account { id: AccountId::from_uuid(UUID), ulid: Ulid::from_uuid(UUID) };

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Account {
    pub(crate) id: AccountId,
    pub(crate) ulid: Ulid,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Binaries {
    #[serde(with = "coreflake::serde::bson_uuid")]
    uuid: Uuid,
    #[serde(with = "coreflake::serde::bson_uuid")]
    id: Option<AccountId>,
    #[serde(with = "coreflake::serde::bson_uuid")]
    ulids: Vec<Ulid>,
}

pub(crate) fn binaries() -> Binaries {
    Binaries { uuid: UUID, id: Some(ACCOUNT.id), ulids: vec![ACCOUNT.ulid] }
}

#[test]
fn the_module_for_bson_changes_no_other_format() {
    let golden = json!({ "uuid": UUID.to_string(), "id": TYPE_ID, "ulids": [ULID] });
    assert_eq!(serde_json::to_value(binaries()).unwrap(), golden);
    assert_eq!(serde_json::from_value::<Binaries>(golden).unwrap(), binaries());
    let bytes = postcard::to_allocvec(&(UUID, Some(UUID), vec![UUID])).unwrap();
    assert_eq!(postcard::to_allocvec(&binaries()).unwrap(), bytes);
    assert_eq!(postcard::from_bytes(&bytes), Ok(binaries()));
}

#[test]
fn json_has_the_text() {
    let golden = json!({ "id": TYPE_ID, "ulid": ULID });
    assert_eq!(serde_json::to_value(ACCOUNT).unwrap(), golden);
    assert_eq!(
        serde_json::from_str::<Flattened<Account>>(&golden.to_string()).unwrap().inner,
        ACCOUNT
    );
    assert_eq!(serde_json::to_value(UUID).unwrap(), UUID.to_string(), "the uuid crate's own form");
}

#[test]
fn a_binary_format_has_the_same_bytes_as_for_a_plain_uuid() {
    let bytes = postcard::to_allocvec(&ACCOUNT).unwrap();
    assert_eq!(bytes, postcard::to_allocvec(&(UUID, UUID)).unwrap());
    assert_eq!(bytes[..17], [&[16], &UUID.as_bytes()[..]].concat());
    assert_eq!(postcard::from_bytes(&bytes), Ok(ACCOUNT));
    assert!(postcard::from_bytes::<AccountId>(&[2, 0, 0]).is_err());
}

#[test]
fn another_value_is_refused_with_its_cause() {
    for (value, cause) in [
        (
            json!(TYPE_ID.replace("account", "user")),
            "expected the prefix account_, but found user_",
        ),
        (json!(UUID.to_string()), "but the ID has none"),
        (json!(7), "expected a TypeID, as a string"),
    ] {
        let error = serde_json::from_value::<AccountId>(value).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
