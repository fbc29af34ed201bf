//! JSON, taken apart one level at a time. Values stay as text, so that no number is rounded.

use std::borrow::Cow;
use std::fmt;

use coreflake::ObjectId;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::value::{Shape, Value, Visit};

#[derive(Clone, Copy)]
pub(super) struct Json<'a>(pub(super) &'a str);

impl Value for Json<'_> {
    fn shape(self) -> Shape {
        shape_of(self.0)
    }

    fn each_child(self, visit: Visit<'_, Self>) -> Result<(), String> {
        let mut refusal = None;
        let visit = |name: Cow<'_, str>, text| {
            refusal = visit(&name, Self(text)).err();
            refusal.is_none()
        };
        each_child(self.0, visit).map_err(|error| {
            refusal.unwrap_or_else(|| format!("the JSON is not valid: {error} of this document"))
        })
    }

    #[inline]
    fn object_id(self) -> Option<ObjectId> {
        let hex = self.0.strip_prefix(r#"{"$oid":"#)?.trim_ascii_start().strip_prefix('"')?;
        ObjectId::from_hex(hex.strip_suffix(r#""}"#)?)
    }

    fn whole_json(&self) -> Result<Option<Cow<'_, str>>, String> {
        Ok(Some(self.0.into()))
    }
}

pub(super) fn shape_of(text: &str) -> Shape {
    match text.as_bytes().first() {
        Some(b'{') => Shape::Document,
        Some(b'[') => Shape::Array,
        _ => Shape::Scalar,
    }
}

/// Calls `visit` with the name and the text of each field or item. It fails if `visit` says `false`.
pub(super) fn each_child<'a>(
    json: &'a str,
    visit: impl FnMut(Cow<'a, str>, &'a str) -> bool,
) -> serde_json::Result<()> {
    let mut parser = serde_json::Deserializer::from_str(json);
    parser.deserialize_any(Children(visit))?;
    parser.end()
}

struct Children<F>(F);

impl<'a, F: FnMut(Cow<'a, str>, &'a str) -> bool> Children<F> {
    fn visit<E: de::Error>(&mut self, name: Cow<'a, str>, value: &'a RawValue) -> Result<(), E> {
        if self.0(name, value.get()) { Ok(()) } else { Err(E::custom("stopped")) }
    }
}

impl<'a, F: FnMut(Cow<'a, str>, &'a str) -> bool> Visitor<'a> for Children<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a document")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut fields: A) -> Result<(), A::Error> {
        while let Some(name) = fields.next_key_seed(Name)? {
            self.visit(name, fields.next_value()?)?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.visit("".into(), item)?;
        }
        Ok(())
    }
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
