//! Reads a value in MongoDB's Extended JSON: canonical, relaxed or version 1.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use coreflake::ObjectId;
use coreflake::uuid_v7::Uuid;
use serde_json::value::RawValue;

use super::id::Id;
use super::json::each_child;
use super::nesting::{MAX_DEPTH, Nesting, too_deep};
use super::number;
use crate::any_uuid::AnyUuid;

const UUID_SUBTYPE: u8 = 4;

/// Returns `None` if the JSON does not stand for a BSON value.
pub(super) fn to_id(json: &str) -> Result<Option<Id>, String> {
    // This also bounds the recursion below.
    match json.len() > MAX_DEPTH && Nesting::of(json).deepest > MAX_DEPTH {
        true => Err(too_deep()),
        false => Ok(value(json)),
    }
}

/// Whether `id` was written as a float, and is too large for a float to tell it from its neighbours.
pub(super) fn is_rounded(json: &str, id: &Id) -> bool {
    matches!(id, Id::Snowflake(id) if id.to_u64() > 1 << f64::MANTISSA_DIGITS)
        && if json.starts_with('{') {
            json.contains("$numberDouble")
        } else {
            json.contains(['.', 'e', 'E'])
        }
}

fn fields(object: &str) -> Option<Vec<(Cow<'_, str>, &str)>> {
    let mut fields = Vec::new();
    let keep = |name, value| {
        fields.push((name, value));
        true
    };
    each_child(object, keep).ok()?;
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

pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn value(json: &str) -> Option<Id> {
    // Fast path: an ObjectId is by far the most common `_id`.
    let hex = json.strip_prefix(r#"{"$oid":""#).and_then(|rest| rest.strip_suffix(r#""}"#));
    if let Some(id) = hex.and_then(ObjectId::from_hex) {
        return Some(Id::Object(id));
    }
    match json.as_bytes().first()? {
        b'{' => object(json),
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
            let items = items.iter().map(|item| nested_text(item.get()));
            Some(Id::Json(format!("[{}]", items.collect::<Option<Vec<_>>>()?.join(","))))
        }
        b'"' => Some(Id::Json(quoted(&string(json)?))),
        b't' | b'f' | b'n' => Some(Id::Json(json.into())),
        // MongoDB imports an integer that is too large for 64 bits as a double.
        _ => match json.parse() {
            Ok(integer) => Some(number::integer(integer)),
            Err(_) => number::double(json.parse().ok().filter(|value: &f64| value.is_finite())?),
        },
    }
}

/// The text of a value inside an array or a document, written so that equal values have equal text.
fn nested_text(json: &str) -> Option<String> {
    Some(match value(json)? {
        Id::Snowflake(id) | Id::Prefixed(_, id) => id.to_string(),
        Id::Object(id) => format!("ObjectId(\"{id}\")"),
        Id::Uuid(AnyUuid { bits: id, .. }) | Id::BinaryUuid(id) => binary_uuid_text(id),
        Id::Json(text) => text,
    })
}

/// Converts a JSON object: either a real document, or a wrapper such as `{"$oid": …}` for a BSON
/// type that JSON lacks.
fn object(json: &str) -> Option<Id> {
    let fields = fields(json)?;
    let sole = || (fields.len() == 1).then(|| fields[0].1);
    let text = || string(sole()?);
    let spelling = match fields.first().map_or("", |(name, _)| name) {
        "$oid" => return ObjectId::from_hex(&text()?).map(Id::Object),
        "$numberInt" => return Some(number::integer(text()?.parse::<i32>().ok()?.into())),
        "$numberLong" => return text()?.parse().ok().map(number::integer),
        "$numberDouble" => return number::double(text()?.parse().ok()?),
        "$numberDecimal" => return number::decimal(&text()?),
        "$symbol" => quoted(&text()?),
        "$date" => format!("Date({})", unix_ms(sole()?)?),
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
            let fields = fields
                .iter()
                .map(|(name, value)| Some(format!("{}:{}", quoted(name), nested_text(value)?)));
            format!("{{{}}}", fields.collect::<Option<Vec<_>>>()?.join(","))
        }
    };
    Some(Id::Json(spelling))
}

fn unix_ms(date: &str) -> Option<i64> {
    match string(date) {
        Some(text) => text.parse().ok().map(jiff::Timestamp::as_millisecond),
        None => nested_text(date)?.parse().ok(),
    }
}

/// How an `_id` of MongoDB's UUID type is printed.
pub(crate) fn binary_uuid_text(id: Uuid) -> String {
    binary(UUID_SUBTYPE, id.as_bytes())
}

fn binary(subtype: u8, bytes: &[u8]) -> String {
    format!("BinData({subtype},\"{}\")", BASE64_STANDARD.encode(bytes))
}
