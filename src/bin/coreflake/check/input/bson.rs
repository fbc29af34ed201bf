//! The `.bson` files of mongodump: documents, one after another. The `bson` crate takes each apart.

use std::borrow::Cow;
use std::io::{self, BufReader, Read};

use base64::prelude::{BASE64_STANDARD, Engine};
use bson3::spec::ElementType;
use bson3::{RawBsonRef, RawDocument};
use coreflake::ObjectId;
use serde_json::json;

use super::extended_json::{Typed, double};
use super::field::Field;
use super::findings::Findings;
use super::rounding::LEAST_ROUNDED;
use super::value::{Shape, Type, Value, Visit};
use crate::any_id::Bits;
use crate::lines::BadLine;

/// MongoDB's limit of 16 MiB, and the 16 KiB more that it allows its own documents.
const MAX_DOCUMENT: usize = (16 << 20) + (16 << 10);
const EMPTY_DOCUMENT: usize = 5;

/// Whether a file starts with a document's length, a field's type, and a name.
pub(super) fn is_bson(start: &[u8]) -> bool {
    let &[a, b, c, d, kind, name, ..] = start else { return false };
    let could_be_utf16 = [a, b] == [0xff, 0xfe] || (b == 0 && c != 0);
    (EMPTY_DOCUMENT..=MAX_DOCUMENT).contains(&(u32::from_le_bytes([a, b, c, d]) as usize))
        && ElementType::from(kind).is_some()
        && (has_id_first(start) || (name.is_ascii_graphic() && !could_be_utf16))
}

/// Whether the first field would be `_id`, if the file were BSON.
pub(super) fn has_id_first(start: &[u8]) -> bool {
    start.get(5..9) == Some(b"_id\0")
}

/// Reports each ID with the number of its document, in place of a line. Returns the count of
/// documents.
pub(super) fn read(
    input: impl Read,
    field: Field<'_>,
    findings: &mut Findings<'_>,
) -> Result<u64, BadLine> {
    let mut input = BufReader::new(input);
    let mut bytes = Vec::new();
    let mut count = 0;
    while next_document(&mut input, &mut bytes).map_err(|cause| BadLine::new(count + 1, cause))? {
        count += 1;
        let raw =
            RawDocument::from_bytes(&bytes).map_err(|cause| BadLine::new(count, damaged(cause)))?;
        field.read(RawBsonRef::Document(raw), count, findings)?;
    }
    Ok(count)
}

/// Puts the next document in `bytes`, and says whether there was one.
fn next_document(input: &mut impl Read, bytes: &mut Vec<u8>) -> io::Result<bool> {
    let cut_short = || io::Error::other("the BSON is cut short, inside this document");
    bytes.clear();
    if input.take(4).read_to_end(bytes)? == 0 {
        return Ok(false);
    }
    let len = u32::from_le_bytes(bytes[..].try_into().map_err(|_| cut_short())?) as usize;
    if !(EMPTY_DOCUMENT..=MAX_DOCUMENT).contains(&len) {
        let cause = format!("this document claims {len} bytes, and the limit is 16 MiB");
        return Err(io::Error::other(damaged(cause)));
    }
    input.take(len as u64 - 4).read_to_end(bytes)?;
    if bytes.len() < len { Err(cut_short()) } else { Ok(true) }
}

fn damaged(cause: impl ToString) -> String {
    format!("the BSON is damaged: {}", crate::echo::excerpt(&cause.to_string()))
}

impl<'a> Value<'a> for RawBsonRef<'a> {
    fn shape(self) -> Shape {
        match self {
            Self::Document(_) => Shape::Document,
            Self::Array(_) => Shape::Array,
            _ => Shape::Scalar,
        }
    }

    fn each_child(self, visit: Visit<'_, Self>) -> Result<(), String> {
        match self {
            Self::Document(fields) => fields.iter().try_for_each(|field| {
                let (name, value) = field.map_err(damaged)?;
                visit(name.as_str(), value)
            }),
            Self::Array(items) => {
                items.into_iter().try_for_each(|item| visit("", item.map_err(damaged)?))
            }
            _ => Ok(()),
        }
    }

    fn source(self) -> &'a str {
        ""
    }

    #[inline]
    fn common(self) -> Option<Typed<'a>> {
        Some(match self {
            Self::ObjectId(id) => {
                Typed::Id(Bits::ObjectId(ObjectId::from_bytes(id.bytes())), Type::ObjectId)
            }
            Self::String(text) => Typed::String(text.into()),
            Self::Int32(integer) => Typed::integer(integer.into()),
            Self::Int64(integer) => Typed::integer(integer),
            Self::Double(value) if value.abs() < LEAST_ROUNDED as f64 => double(value),
            Self::DateTime(time) => Typed::Date(time.timestamp_millis()),
            _ => return None,
        })
    }

    fn first_name(self) -> Option<Cow<'a, str>> {
        let (name, _) = self.as_document()?.iter().next()?.ok()?;
        Some(name.as_str().into())
    }

    fn whole_json(self) -> Result<Option<Cow<'a, str>>, String> {
        let json = match self {
            Self::Document(_) | Self::Array(_) => return Ok(None),
            Self::ObjectId(id) => json!({ "$oid": id.to_hex() }),
            Self::String(text) | Self::Symbol(text) => json!(text),
            Self::Int32(integer) => json!(integer),
            Self::Int64(integer) => json!(integer),
            Self::Boolean(value) => json!(value),
            Self::Null => json!(null),
            Self::Double(value) => json!({ "$numberDouble": format!("{value:e}") }),
            Self::Decimal128(value) => json!({ "$numberDecimal": value.to_string() }),
            Self::DateTime(time) => json!({ "$date": time.timestamp_millis() }),
            Self::Timestamp(at) => json!({ "$timestamp": { "t": at.time, "i": at.increment } }),
            Self::Binary(data) => json!({ "$binary": {
                "base64": BASE64_STANDARD.encode(data.bytes),
                "subType": format!("{:02x}", u8::from(data.subtype)),
            } }),
            Self::MinKey => json!({ "$minKey": 1 }),
            Self::MaxKey => json!({ "$maxKey": 1 }),
            Self::JavaScriptCode(code) => json!({ "$code": code }),
            Self::RegularExpression(it) => json!({ "$regularExpression": {
                "pattern": it.pattern.as_str(),
                "options": it.options.as_str(),
            } }),
            Self::Undefined => json!({ "$undefined": true }),
            other => return Err(format!("a BSON {:?} cannot be an ID", other.element_type())),
        };
        Ok(Some(json.to_string().into()))
    }
}
