//! Reads a value in MongoDB's Extended JSON: canonical, relaxed or version 1.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use coreflake::ObjectId;
use coreflake::uuid_v7::Uuid;

use super::json::{Json, each_child, string};
use super::nesting::{MAX_DEPTH, Nesting, too_deep};
use super::number;
use super::value::{Shape, Type, Value, push_quoted};
use crate::any_id::{AnyId, Bits};

const UUID_SUBTYPE: u8 = 4;
/// The keys with which Extended JSON writes a type that JSON lacks.
const WRAPPERS: [&str; 10] = [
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
];

/// A value in a normal form: two are equal in MongoDB exactly when these are.
#[derive(Hash)]
pub(super) enum Typed<'a> {
    Id(Bits, Type),
    String(Cow<'a, str>),
    /// The bits of a number that a double holds exactly, and that is no integer of 64 bits.
    Double(u64),
    /// In Unix milliseconds.
    Date(i64),
    Other(Cow<'a, str>),
}

impl Typed<'_> {
    #[inline]
    pub(super) fn integer(value: i64) -> Self {
        Self::Id(Bits::Integer(value.into()), Type::Number)
    }

    /// One line of text, which is equal only for equal values.
    pub(super) fn to_text(&self) -> Cow<'_, str> {
        if let Self::Other(text) = self {
            return Cow::Borrowed(text);
        }
        let mut text = String::new();
        self.push_to(&mut text);
        text.into()
    }

    fn push_to(&self, out: &mut String) {
        match self {
            Self::Id(Bits::Integer(value), _) => {
                out.push_str(if *value < 0 { "-" } else { "" });
                out.push_str(itoa::Buffer::new().format(value.unsigned_abs() as u64));
            }
            Self::Id(Bits::ObjectId(id), Type::ObjectId) => {
                out.extend(["ObjectId(\"", &id.to_hex(), "\")"]);
            }
            Self::Id(bits, stored) => {
                let subtype = if let Type::Binary(subtype) = stored { *subtype } else { 0 };
                let hex = AnyId::from(*bits).to_string().replace('-', "");
                out.extend(["HexData(", itoa::Buffer::new().format(subtype), ",\"", &hex, "\")"]);
            }
            Self::String(text) => push_quoted(text, out),
            Self::Double(bits) => out.extend(number::double(f64::from_bits(*bits))),
            Self::Date(unix_ms) => out.extend(["Date(", itoa::Buffer::new().format(*unix_ms), ")"]),
            Self::Other(text) => out.push_str(text),
        }
    }
}

/// Whether `value` is written as a document, but stands for a type that JSON lacks.
pub(super) fn is_wrapper<'v, V: Value<'v>>(value: V) -> bool {
    match value.first_name().as_deref() {
        // In version 1, this may stand before `$binary`. Alone, it is an ordinary field.
        Some("$type") => {
            let mut is_binary = false;
            let _ = value.each_child(&mut |name, _| {
                is_binary |= name == "$binary";
                Ok(())
            });
            is_binary
        }
        Some(name) => name.starts_with('$') && WRAPPERS.contains(&name),
        None => false,
    }
}

/// Returns `None` if the JSON does not stand for a BSON value.
pub(super) fn to_typed(json: &str) -> Result<Option<Typed<'_>>, String> {
    match value(json, 0) {
        None if Nesting::of(json).deepest > MAX_DEPTH => Err(too_deep()),
        typed => Ok(typed),
    }
}

/// Whether a number was written as a float.
pub(super) fn is_float(json: &str) -> bool {
    match json.starts_with('{') {
        true => json.contains("$numberDouble"),
        false => json.contains(['.', 'e', 'E']),
    }
}

/// The number that a decimal text stands for, with none of its digits lost.
pub(super) fn exact_number(text: &str) -> Option<Typed<'static>> {
    let normal = number::decimal(text)?;
    let as_double = || number::exact_double(&normal).map(double);
    let known = normal.parse().ok().and_then(integer).or_else(as_double);
    Some(known.unwrap_or(Typed::Other(normal.into())))
}

pub(super) fn double(value: f64) -> Typed<'static> {
    // There are many NaNs, and MongoDB takes them all for equal.
    let bits = if value.is_nan() { f64::NAN } else { value }.to_bits();
    (value.fract() == 0.0).then(|| integer(value as i128)).flatten().unwrap_or(Typed::Double(bits))
}

fn integer(value: i128) -> Option<Typed<'static>> {
    Bits::from_integer(value).map(|bits| Typed::Id(bits, Type::Number))
}

/// The name and the value of an object's field, if it has only one.
fn sole(object: &str) -> Option<(Cow<'_, str>, &str)> {
    let mut field = None;
    each_child(object, |name, value| field.replace((name, value)).is_none().then_some(()))?;
    field
}

/// The values of the two fields in `names`. The object must have exactly these, in either order.
fn pair<'a>(object: &'a str, names: [&str; 2]) -> Option<[&'a str; 2]> {
    let mut values = [None; 2];
    each_child(object, |name, value| {
        let index = names.iter().position(|known| *known == name)?;
        values[index].replace(value).is_none().then_some(())
    })?;
    Some([values[0]?, values[1]?])
}

fn value(json: &str, depth: usize) -> Option<Typed<'_>> {
    if let Some(typed) = Json(json).common() {
        return Some(typed);
    }
    match json.as_bytes().first()? {
        b'{' | b'[' if depth >= MAX_DEPTH => None,
        b'{' if is_wrapper(Json(json)) => wrapped(json, depth),
        b'{' | b'[' => compound(json, depth).map(|text| Typed::Other(text.into())),
        b'"' => None,
        b't' | b'f' | b'n' => Some(Typed::Other(json.into())),
        // MongoDB imports an integer that is too large for 64 bits as a double.
        _ => (json.parse().ok().and_then(integer))
            .or_else(|| json.parse().ok().filter(|value: &f64| value.is_finite()).map(double)),
    }
}

/// The text of a document or an array. The fields stay in order, because MongoDB takes an `_id`
/// with its fields in another order for a different one.
fn compound(json: &str, depth: usize) -> Option<String> {
    let is_document = Json(json).shape() == Shape::Document;
    let mut text = String::with_capacity(json.len());
    text.push(if is_document { '{' } else { '[' });
    each_child(json, |name, child| {
        if text.len() > 1 {
            text.push(',');
        }
        if is_document {
            push_quoted(&name, &mut text);
            text.push(':');
        }
        value(child, depth + 1).map(|typed| typed.push_to(&mut text))
    })?;
    text.push(if is_document { '}' } else { ']' });
    Some(text)
}

/// The value of an object such as `{"$oid": …}`.
fn wrapped(json: &str, depth: usize) -> Option<Typed<'_>> {
    let Some((name, inner)) = sole(json) else {
        return binary(pair(json, ["$binary", "$type"])?);
    };
    let text = || string(inner);
    Some(match &*name {
        "$oid" => Typed::Id(Bits::ObjectId(ObjectId::from_hex(&text()?)?), Type::ObjectId),
        "$numberInt" => Typed::integer(text()?.parse::<i32>().ok()?.into()),
        "$numberLong" => Typed::integer(text()?.parse().ok()?),
        "$numberDouble" => double(text()?.parse().ok()?),
        "$numberDecimal" => exact_number(&text()?)?,
        "$symbol" => Typed::String(text()?),
        "$date" => Typed::Date(match value(inner, depth + 1)? {
            Typed::String(text) => text.parse::<jiff::Timestamp>().ok()?.as_millisecond(),
            Typed::Id(Bits::Integer(unix_ms), _) => unix_ms.try_into().ok()?,
            _ => return None,
        }),
        "$timestamp" => {
            let [seconds, count] = pair(inner, ["t", "i"])?.map(|part| part.parse::<u32>().ok());
            Typed::Other(format!("Timestamp({},{})", seconds?, count?).into())
        }
        "$uuid" => {
            let id = Uuid::try_parse(&text()?.replace('-', "")).ok()?;
            Typed::Id(Bits::Uuid(id), Type::Binary(UUID_SUBTYPE))
        }
        _ => binary(pair(inner, ["base64", "subType"])?)?,
    })
}

fn binary([base64, subtype]: [&str; 2]) -> Option<Typed<'static>> {
    let subtype = u8::from_str_radix(&string(subtype)?, 16).ok()?;
    let bytes = BASE64_STANDARD.decode(&*string(base64)?).ok()?;
    Some(match Bits::from_bytes(&bytes) {
        Some(bits) => Typed::Id(bits, Type::Binary(subtype)),
        None => {
            Typed::Other(format!("BinData({subtype},\"{}\")", BASE64_STANDARD.encode(bytes)).into())
        }
    })
}
