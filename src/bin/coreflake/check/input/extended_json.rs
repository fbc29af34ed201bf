//! Reads a value in MongoDB's Extended JSON: canonical, relaxed or version 1.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use coreflake::ObjectId;
use coreflake::uuid_v7::Uuid;

use super::json::{each_child, string};
use super::nesting::{MAX_DEPTH, Nesting, too_deep};
use super::number;
use super::value::{Type, quoted};
use crate::any_id::{AnyId, Bits};

const UUID_SUBTYPE: u8 = 4;
/// The keys with which Extended JSON writes a type that JSON lacks.
pub(super) const WRAPPERS: [&str; 11] = [
    "$oid",
    "$numberInt",
    "$numberLong",
    "$numberDouble",
    "$numberDecimal",
    "$symbol",
    "$date",
    "$timestamp",
    "$uuid",
    "$binary",
    "$type",
];

pub(super) enum Typed<'a> {
    Id(Bits, Type),
    String(Cow<'a, str>),
    Other(String),
}

impl Typed<'_> {
    /// One line of text. Two values are equal in MongoDB exactly when their texts are.
    pub(super) fn into_text(self) -> String {
        match self {
            Self::Id(bits, Type::Number) => AnyId::from(bits).to_string(),
            Self::Id(bits, Type::Binary(subtype)) => {
                format!("HexData({subtype},\"{}\")", AnyId::from(bits)).replace('-', "")
            }
            Self::Id(bits, _) => format!("ObjectId(\"{}\")", AnyId::from(bits)),
            Self::String(text) => quoted(&text),
            Self::Other(text) => text,
        }
    }
}

/// Returns `None` if the JSON does not stand for a BSON value.
pub(super) fn to_typed(json: &str) -> Result<Option<Typed<'_>>, String> {
    // This also bounds the recursion below.
    match json.len() > MAX_DEPTH && Nesting::of(json).deepest > MAX_DEPTH {
        true => Err(too_deep()),
        false => Ok(value(json)),
    }
}

/// Whether a number was written as a float.
pub(super) fn is_float(json: &str) -> bool {
    match json.starts_with('{') {
        true => json.contains("$numberDouble"),
        false => json.contains(['.', 'e', 'E']),
    }
}

/// The value of a number's normal text.
fn numeric(text: String) -> Typed<'static> {
    text.parse().ok().and_then(integer).unwrap_or(Typed::Other(text))
}

fn integer(value: i128) -> Option<Typed<'static>> {
    Bits::from_integer(value).map(|bits| Typed::Id(bits, Type::Number))
}

fn fields(object: &str) -> Option<Vec<(Cow<'_, str>, &str)>> {
    let mut fields = Vec::new();
    let keep = |name, value| {
        fields.push((name, value));
        Some(())
    };
    each_child(object, keep)?;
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

fn value(json: &str) -> Option<Typed<'_>> {
    match json.as_bytes().first()? {
        b'{' => object(json),
        b'[' => {
            let items =
                fields(json)?.into_iter().map(|(_, item)| value(item).map(Typed::into_text));
            Some(Typed::Other(format!("[{}]", items.collect::<Option<Vec<_>>>()?.join(","))))
        }
        b'"' => string(json).map(Typed::String),
        b't' | b'f' | b'n' => Some(Typed::Other(json.into())),
        // MongoDB imports an integer that is too large for 64 bits as a double.
        _ => json.parse().ok().and_then(integer).or_else(|| {
            number::double(json.parse().ok().filter(|value: &f64| value.is_finite())?).map(numeric)
        }),
    }
}

/// Converts a JSON object: either a real document, or a wrapper such as `{"$oid": …}` for a BSON
/// type that JSON lacks.
fn object(json: &str) -> Option<Typed<'_>> {
    let fields = fields(json)?;
    let sole = || (fields.len() == 1).then(|| fields[0].1);
    let text = || string(sole()?);
    Some(match fields.first().map_or("", |(name, _)| name) {
        "$oid" => Typed::Id(Bits::ObjectId(ObjectId::from_hex(&text()?)?), Type::ObjectId),
        "$numberInt" => integer(text()?.parse::<i32>().ok()?.into())?,
        "$numberLong" => integer(text()?.parse::<i64>().ok()?.into())?,
        "$numberDouble" => numeric(number::double(text()?.parse().ok()?)?),
        "$numberDecimal" => numeric(number::decimal(&text()?)?),
        "$symbol" => Typed::String(text()?),
        "$date" => Typed::Other(format!("Date({})", unix_ms(sole()?)?)),
        "$timestamp" => {
            let [seconds, count] = pair(sole()?, ["t", "i"])?.map(|part| part.parse::<u32>().ok());
            Typed::Other(format!("Timestamp({},{})", seconds?, count?))
        }
        "$uuid" => {
            let id = Uuid::try_parse(&text()?.replace('-', "")).ok()?;
            Typed::Id(Bits::Uuid(id), Type::Binary(UUID_SUBTYPE))
        }
        "$binary" | "$type" => {
            let [base64, subtype] = match sole() {
                Some(inner) => pair(inner, ["base64", "subType"])?,
                None => pair(json, ["$binary", "$type"])?,
            };
            let subtype = u8::from_str_radix(&string(subtype)?, 16).ok()?;
            let bytes = BASE64_STANDARD.decode(&*string(base64)?).ok()?;
            match Bits::from_bytes(&bytes) {
                Some(bits) => Typed::Id(bits, Type::Binary(subtype)),
                None => Typed::Other(format!(
                    "BinData({subtype},\"{}\")",
                    BASE64_STANDARD.encode(bytes)
                )),
            }
        }
        // Keep the fields in order, because MongoDB treats reordered documents as different.
        _ => {
            let fields = fields
                .iter()
                .map(|(name, json)| Some(format!("{}:{}", quoted(name), value(json)?.into_text())));
            Typed::Other(format!("{{{}}}", fields.collect::<Option<Vec<_>>>()?.join(",")))
        }
    })
}

fn unix_ms(date: &str) -> Option<i64> {
    match string(date) {
        Some(text) => text.parse().ok().map(jiff::Timestamp::as_millisecond),
        None => value(date)?.into_text().parse().ok(),
    }
}
