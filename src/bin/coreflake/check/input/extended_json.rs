//! Reads the `_id` of a document in MongoDB's Extended JSON: canonical, relaxed or version 1.

use std::borrow::Cow;
use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use coreflake::ObjectId;
use coreflake::uuid_v7::Uuid;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::id::Id;
use super::number;
use crate::any_uuid::AnyUuid;
use crate::lines::excerpt;

/// The deepest nesting that MongoDB allows in a document.
const MAX_DEPTH: usize = 100;
const UUID_SUBTYPE: u8 = 4;

pub(super) fn id_of(document: &str) -> Result<Id, String> {
    let (mut id, mut count) = ("", 0);
    let keep_id = |name: Cow<'_, str>, value| {
        if name == "_id" {
            (id, count) = (value, count + 1);
        }
    };
    each_field(document, keep_id)
        .map_err(|error| format!("the JSON is not valid: {error} of this document"))?;
    match count {
        0 => Err("the document has no _id at its top level".into()),
        1 => value(id, MAX_DEPTH).ok_or_else(|| format!("the _id {} is damaged", excerpt(id))),
        _ => Err("the document has more than one _id".into()),
    }
}

/// Calls `visit` with each field's name and raw JSON text, in order. The values are left unparsed
/// so that no number is rounded.
fn each_field<'a>(
    object: &'a str,
    visit: impl FnMut(Cow<'a, str>, &'a str),
) -> serde_json::Result<()> {
    struct Fields<F>(F);

    impl<'a, F: FnMut(Cow<'a, str>, &'a str)> Visitor<'a> for Fields<F> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a document")
        }

        fn visit_map<A: MapAccess<'a>>(mut self, mut fields: A) -> Result<(), A::Error> {
            while let Some(name) = fields.next_key_seed(Name)? {
                self.0(name, fields.next_value::<&RawValue>()?.get());
            }
            Ok(())
        }
    }

    let mut parser = serde_json::Deserializer::from_str(object);
    parser.deserialize_map(Fields(visit))?;
    parser.end()
}

/// Reads a field's name, and copies it only if it has escapes.
struct Name;

impl<'a> DeserializeSeed<'a> for Name {
    type Value = Cow<'a, str>;

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<Self::Value, D::Error> {
        parser.deserialize_str(self)
    }
}

impl<'a> Visitor<'a> for Name {
    type Value = Cow<'a, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_borrowed_str<E>(self, name: &'a str) -> Result<Self::Value, E> {
        Ok(name.into())
    }

    fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
        Ok(name.to_owned().into())
    }
}

fn fields(object: &str) -> Option<Vec<(Cow<'_, str>, &str)>> {
    let mut fields = Vec::new();
    each_field(object, |name, value| fields.push((name, value))).ok()?;
    Some(fields)
}

/// The values of the two fields in `names`. The object must have exactly these, in either order.
fn pair<'a>(object: &'a str, names: [&str; 2]) -> Option<[&'a str; 2]> {
    match &fields(object)?[..] {
        [(a, first), (b, second)] if [a, b] == names => Some([first, second]),
        [(b, second), (a, first)] if [a, b] == names => Some([first, second]),
        _ => None,
    }
}

fn string(json: &str) -> Option<Cow<'_, str>> {
    if json.contains('\\') {
        return serde_json::from_str(json).ok().map(Cow::Owned);
    }
    json.strip_prefix('"')?.strip_suffix('"').map(Cow::Borrowed)
}

fn quoted(text: &str) -> Option<String> {
    serde_json::to_string(text).ok()
}

/// Converts valid JSON to an ID. Returns `None` if it does not represent a BSON value, or is nested
/// more than `depth` levels deep.
fn value(json: &str, depth: usize) -> Option<Id> {
    // Fast path: an ObjectId is by far the most common `_id`.
    let hex = json.strip_prefix(r#"{"$oid":""#).and_then(|rest| rest.strip_suffix(r#""}"#));
    if let Some(id) = hex.and_then(ObjectId::from_hex) {
        return Some(Id::Object(id));
    }
    match json.as_bytes().first()? {
        b'{' => object(json, depth.checked_sub(1)?),
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
            let items = items.iter().map(|item| nested_text(item.get(), depth.checked_sub(1)?));
            Some(Id::Json(format!("[{}]", items.collect::<Option<Vec<_>>>()?.join(","))))
        }
        b'"' => quoted(&string(json)?).map(Id::Json),
        b't' | b'f' | b'n' => Some(Id::Json(json.into())),
        // MongoDB imports an integer that is too large for 64 bits as a double.
        _ => match json.parse() {
            Ok(integer) => Some(number::integer(integer)),
            Err(_) => number::double(json.parse().ok().filter(|value: &f64| value.is_finite())?),
        },
    }
}

/// The text of a value inside an array or a document, written so that equal values have equal text.
fn nested_text(json: &str, depth: usize) -> Option<String> {
    Some(match value(json, depth)? {
        Id::Snowflake(id) | Id::Prefixed(_, id) => id.to_string(),
        Id::Object(id) => format!("ObjectId(\"{id}\")"),
        Id::Uuid(AnyUuid { bits: id, .. }) | Id::BinaryUuid(id) => binary_uuid_text(id),
        Id::Json(text) => text,
    })
}

/// Converts a JSON object: either a real document, or a wrapper such as `{"$oid": …}` for a BSON
/// type that JSON lacks.
fn object(json: &str, depth: usize) -> Option<Id> {
    let fields = fields(json)?;
    let sole = || (fields.len() == 1).then(|| fields[0].1);
    let text = || string(sole()?);
    let spelling = match fields.first().map_or("", |(name, _)| name) {
        "$oid" => return ObjectId::from_hex(&text()?).map(Id::Object),
        "$numberInt" => return Some(number::integer(text()?.parse::<i32>().ok()?.into())),
        "$numberLong" => return text()?.parse().ok().map(number::integer),
        "$numberDouble" => return number::double(text()?.parse().ok()?),
        "$numberDecimal" => return number::decimal(&text()?),
        "$symbol" => quoted(&text()?)?,
        "$date" => format!("Date({})", unix_ms(sole()?, depth)?),
        "$timestamp" => {
            let [seconds, count] = pair(sole()?, ["t", "i"])?.map(|part| part.parse::<u32>().ok());
            format!("Timestamp({},{})", seconds?, count?)
        }
        "$uuid" => {
            let hex = text()?.replace('-', "");
            let is_uuid = hex.len() == 32 && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
            return Uuid::try_parse(&hex).ok().filter(|_| is_uuid).map(Id::BinaryUuid);
        }
        "$binary" | "$type" => {
            let [base64, subtype] = match sole() {
                Some(inner) => pair(inner, ["base64", "subType"])?,
                None => pair(json, ["$binary", "$type"])?,
            };
            let subtype = u8::from_str_radix(&string(subtype)?, 16).ok()?;
            let bytes = BASE64_STANDARD.decode(&*string(base64)?).ok()?;
            match Uuid::from_slice(&bytes) {
                Ok(id) if subtype == UUID_SUBTYPE => return Some(Id::BinaryUuid(id)),
                _ => binary(subtype, &bytes),
            }
        }
        // Keep the fields in order, because MongoDB treats reordered documents as different.
        _ => {
            let fields = fields.iter().map(|(name, value)| {
                Some(format!("{}:{}", quoted(name)?, nested_text(value, depth)?))
            });
            format!("{{{}}}", fields.collect::<Option<Vec<_>>>()?.join(","))
        }
    };
    Some(Id::Json(spelling))
}

fn unix_ms(date: &str, depth: usize) -> Option<i64> {
    match string(date) {
        Some(text) => text.parse().ok().map(jiff::Timestamp::as_millisecond),
        None => nested_text(date, depth)?.parse().ok(),
    }
}

/// How an `_id` of MongoDB's UUID type is printed.
pub(crate) fn binary_uuid_text(id: Uuid) -> String {
    binary(UUID_SUBTYPE, id.as_bytes())
}

fn binary(subtype: u8, bytes: &[u8]) -> String {
    format!("BinData({subtype},\"{}\")", BASE64_STANDARD.encode(bytes))
}
