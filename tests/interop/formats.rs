//! XML, CSV, MessagePack and CBOR, and the forms that other systems send.

use std::fmt::{self, Debug, Display};
use std::time::Duration;

use coreflake::lease::{Fault, Lease, MemoryStore};
use coreflake::public_id::{Keys, Public};
use coreflake::uuid_v7::Ulid;
use coreflake::{Generator, ManualClock, ObjectId, Snowflake, Timestamp};
use serde::de::DeserializeOwned;
use serde::de::value::U64Deserializer;
use serde::{Deserialize, Serialize};
use serde_json::{from_value, json, to_value};

use crate::samples::*;

coreflake::typed_id!(StrictId: StrictTag = "strict"; text_only);
coreflake::typed_object_id!(PostId: PostTag = "post");
coreflake::typed_uuid!(AccountId: AccountTag = "account");

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct One<T> {
    id: T,
}

fn from_csv<T: DeserializeOwned>(text: &str) -> csv::Result<T> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().next().unwrap()
}

fn cbor(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).unwrap();
    bytes
}

/// Each format reads back what it wrote, and also the ID's text from another sender.
fn check<T: Debug + PartialEq + Serialize + DeserializeOwned + ToString>(id: T) {
    let (text, row) = (One { id: id.to_string() }, One { id });
    let xml = quick_xml::se::to_string(&row).unwrap();
    assert_eq!(quick_xml::de::from_str::<One<T>>(&xml).unwrap(), row);
    assert_eq!(from_csv::<One<T>>(&format!("id\n{}\n", text.id)).unwrap(), row);
    assert_eq!(from_value::<One<T>>(to_value(&row).unwrap()).unwrap(), row);
    assert_eq!(postcard::from_bytes::<One<T>>(&postcard::to_allocvec(&row).unwrap()).unwrap(), row);
    for packed in [rmp_serde::to_vec_named(&row), rmp_serde::to_vec_named(&text)] {
        assert_eq!(rmp_serde::from_slice::<One<T>>(&packed.unwrap()).unwrap(), row);
    }
    for bytes in [cbor(&row), cbor(&text)] {
        assert_eq!(ciborium::from_reader::<One<T>, _>(&bytes[..]).unwrap(), row);
    }
}

fn public() -> Public<UserId> {
    "1:000102030405060708090a0b0c0d0e0f".parse::<Keys>().unwrap().hide(USER)
}

#[test]
fn every_id_comes_back_from_every_format() {
    check(ID);
    check(USER);
    check(StrictId::from(ID));
    check(PostId::from(OID));
    check(AccountId::now());
    check(Ulid::from(coreflake::uuid_v7::now()));
    check(public());
    for hex in [HEX, "659200801234567890123456", "65920080123456789e123456", &"0".repeat(24)] {
        check(hex.parse::<ObjectId>().unwrap());
    }
}

#[test]
fn a_flattened_csv_row_keeps_its_snowflake() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Text {
        #[serde(with = "coreflake::serde::string")]
        id: Snowflake,
    }
    let read = |cell: &str| from_csv::<Flattened<Text>>(&format!("id\n{cell}\n"));
    assert_eq!(read(&ID.to_string()).unwrap().inner.id, ID);
    assert!(read("1.74161E+18").unwrap_err().to_string().contains("digits were lost"));
    let error = from_csv::<Flattened<One<ObjectId>>>("id\n65920080123456789e123456\n").unwrap_err();
    assert!(error.to_string().contains("keep an ObjectId out of `flatten`"), "{error}");
}

#[test]
fn a_large_integer_is_read_from_formats_that_keep_it() {
    let flat = Flattened { inner: ROW };
    let packed = rmp_serde::to_vec_named(&flat).unwrap();
    assert_eq!(rmp_serde::from_slice::<Flattened<Row>>(&packed).unwrap(), flat);
    assert_eq!(ciborium::from_reader::<Flattened<Row>, _>(&cbor(&flat)[..]).unwrap(), flat);
    assert_eq!(from_csv::<Flattened<One<Snowflake>>>(&format!("id\n{ID}\n")).unwrap().inner.id, ID);
    assert_eq!(from_csv::<One<UserId>>(&format!("id\n{ID}\n")).unwrap().id, USER);
    assert_eq!(toml::from_str::<One<Snowflake>>(&format!("id = {ID}")).unwrap().id, ID);
}

#[test]
fn an_unknown_format_may_round_unless_a_buffer_hides_that_it_is_binary() {
    #[derive(Debug)]
    struct Unknown(String);

    impl Display for Unknown {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(&self.0)
        }
    }

    impl std::error::Error for Unknown {}

    impl serde::de::Error for Unknown {
        fn custom<T: Display>(cause: T) -> Self {
            Self(cause.to_string())
        }
    }

    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(untagged)]
    enum Buffered {
        Id(Snowflake),
    }

    let number = U64Deserializer::<Unknown>::new(ID.to_u64());
    assert!(Snowflake::deserialize(number).unwrap_err().0.contains("may have rounded it"));
    assert_eq!(Buffered::deserialize(number).unwrap(), Buffered::Id(ID));
}

#[test]
fn extended_json_integers_are_read() {
    assert_eq!(from_value::<Snowflake>(json!({"$numberLong": ID.to_string()})).unwrap(), ID);
    assert_eq!(from_value::<UserId>(json!({"$numberInt": "7"})).unwrap().to_i64(), 7);
    for wrong in [
        json!({"$numberLong": "-1"}),
        json!({"$numberLong": "1", "x": 1}),
        json!({"$numberDouble": "1"}),
    ] {
        assert!(from_value::<Snowflake>(wrong).is_err());
    }
}

#[test]
fn a_text_only_type_refuses_what_its_schema_does() {
    for wrong in [json!(7), json!("7"), json!({"$numberLong": "7"})] {
        assert!(from_value::<StrictId>(wrong.clone()).is_err());
        assert!(from_value::<Flattened<One<Option<StrictId>>>>(json!({"id": wrong})).is_err());
    }
    assert_eq!(from_value::<StrictId>(json!("strict_7")).unwrap().to_u64(), 7);
}

#[test]
fn typed_object_ids_and_public_ids_keep_their_forms() {
    assert_eq!(to_value(PostId::from(OID)).unwrap(), format!("post_{HEX}"));
    assert_eq!(postcard::to_allocvec(&PostId::from(OID)).unwrap(), OID.to_bytes());
    assert_eq!(PostId::from(OID).time(), OID.time());
    assert!(from_value::<PostId>(json!(HEX)).unwrap_err().to_string().contains("post_"));
    assert_eq!(to_value(public()).unwrap(), public().to_string());
    assert!(from_value::<Public<UserId>>(to_value(USER).unwrap()).is_err());
}

#[test]
fn bare_base32_and_an_empty_string_have_forms() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Forms {
        #[serde(with = "coreflake::serde::base32")]
        tsids: Vec<UserId>,
        #[serde(default, with = "coreflake::serde::empty_as_none")]
        after: Option<UserId>,
    }
    for (after, text) in [(None, "".into()), (Some(USER), USER.to_string())] {
        let (forms, json) = (
            Forms { tsids: vec![USER], after },
            json!({"tsids": ["1GAVH7G7W0W01"], "after": text}),
        );
        assert_eq!(to_value(&forms).unwrap(), json);
        assert_eq!(from_value::<Forms>(json).unwrap(), forms);
        assert_eq!(
            postcard::from_bytes::<Forms>(&postcard::to_allocvec(&forms).unwrap()).unwrap(),
            forms
        );
    }
    assert_eq!(from_value::<Forms>(json!({"tsids": [], "after": null})).unwrap().after, None);
    assert!(from_value::<Forms>(json!({"tsids": [], "after": " "})).is_err());
}

#[test]
fn times_statistics_and_the_status_are_written() {
    let time = Timestamp::from_unix_ms(1_704_067_200_000);
    assert_eq!(to_value(time).unwrap(), "2024-01-01T00:00:00.000Z");
    for form in [to_value(time).unwrap(), json!(time.unix_ms()), json!("1704067200000")] {
        assert_eq!(from_value::<Timestamp>(form).unwrap(), time);
    }
    assert_eq!(postcard::from_bytes(&postcard::to_allocvec(&time).unwrap()), Ok(time));

    let (store, clock) = (MemoryStore::new(), ManualClock::new(time));
    let lease = Lease::new(store.clone()).renew_manually();
    let ids = Generator::builder().clock(clock.clone()).lease(lease).build().unwrap();
    store.set_fault(Some(Fault::Unreachable));
    clock.advance(Duration::from_secs(15));
    let error = ids.renew().unwrap_err().to_string();
    assert_eq!(
        to_value(ids.lease_status()).unwrap(),
        json!({"node": ids.node(), "time_left_ms": 45_000, "last_error": error, "renewals": 0, "failures": 1, "node_changes": 0, "clashes": 0, "lead_ms": 0})
    );
    assert_eq!(
        to_value(ids.stats()).unwrap(),
        json!({"exhaustions": 0, "waits": 0, "steps_back": 0, "largest_lead_ms": 0})
    );
}
