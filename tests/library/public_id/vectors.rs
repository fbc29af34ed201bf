//! The library against the vectors that the other languages are tested with. They are a stored
//! format, so a change must not edit them.

use coreflake::public_id::AnyId;
use coreflake::{Prefix, Snowflake};
use serde_json::Value;

use super::keys;

coreflake::typed_object_id!(PostId: PostTag = "post");

fn cases(kind: &str) -> Vec<Value> {
    let file: Value = serde_json::from_str(include_str!("../../vectors/ids.json")).unwrap();
    file[kind].as_array().unwrap().clone()
}

fn expected(case: &Value) -> Option<(String, u128)> {
    Some((case["prefix"].as_str()?.into(), case["id"].as_str()?.parse().unwrap()))
}

fn number(id: AnyId) -> u128 {
    match id {
        AnyId::Snowflake(id) => id.to_u64().into(),
        AnyId::ObjectId(id) => u128::from_str_radix(&id.to_hex(), 16).unwrap(),
    }
}

#[cfg(feature = "uuid")]
#[test]
fn each_text_form_is_read_as_the_vectors_say() {
    use coreflake::uuid_v7::{self, Ulid};

    let read = |form: &str, text: &str| -> Option<(String, u128)> {
        let oid = |prefix: &str, id| (prefix.into(), number(AnyId::ObjectId(id)));
        Some(match (form, text.contains('_')) {
            ("objectid", false) => oid("", text.parse().ok()?),
            ("objectid", true) => oid("post", text.parse::<PostId>().ok()?.into()),
            ("ulid", _) => ("".into(), text.parse::<Ulid>().ok()?.to_uuid().as_u128()),
            ("typeid", _) => {
                uuid_v7::Prefix::split(text).map(|(p, id)| (p.to_string(), id.as_u128())).ok()?
            }
            (_, false) => {
                ("".into(), Snowflake::parse(text, form.parse().unwrap()).ok()?.to_u64().into())
            }
            (_, true) => {
                let (prefix, id) = Prefix::split(text, form.parse().unwrap()).ok()?;
                (prefix.to_string(), id.to_u64().into())
            }
        })
    };
    for case in cases("text") {
        let found = read(case["form"].as_str().unwrap(), case["text"].as_str().unwrap());
        assert_eq!(found, expected(&case), "{case}");
    }
}

#[test]
fn public_ids_are_made_and_read_as_the_vectors_say() {
    for case in cases("public") {
        let [key_text, kind, text] = ["keys", "kind", "text"].map(|it| case[it].as_str().unwrap());
        let is_of_kind = |id: &AnyId| matches!(id, AnyId::ObjectId(_)) == (kind == "objectid");
        let revealed = keys(key_text).reveal_any(text).ok().filter(|(_, id)| is_of_kind(id));
        let name = |prefix: Option<Prefix>| prefix.map(|it| it.to_string()).unwrap_or_default();
        assert_eq!(
            revealed.map(|(prefix, id)| (name(prefix), number(id))),
            expected(&case),
            "{case}"
        );
        if let Some((prefix, id)) = revealed {
            assert_eq!(
                keys(key_text).hide_any(prefix, id) == text,
                case["is_old"] != true,
                "{case}"
            );
        }
    }
}
