//! What JSON, BSON and mongosh's syntax have in common, so that one reader serves all three.

use std::borrow::Cow;
use std::fmt;

use coreflake::ObjectId;

use super::nesting::{MAX_DEPTH, too_deep};

/// The longest value that is taken as an ID, in bytes of JSON.
const MAX_VALUE: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Document,
    Array,
    Scalar,
}

pub(super) type Visit<'a, V> = &'a mut dyn FnMut(&str, V) -> Result<(), String>;

/// A value in one of the syntaxes, which has not been parsed further than was needed.
pub(super) trait Value: Copy {
    fn shape(self) -> Shape;

    /// Visits each field of a document, or each item of an array under an empty name.
    fn each_child(self, visit: Visit<'_, Self>) -> Result<(), String>;

    /// A short cut for the most common `_id`. It need not find every ObjectId.
    fn object_id(self) -> Option<ObjectId> {
        None
    }

    /// The first field's name and value, or the first item.
    fn first_child(self) -> Option<(String, Self)> {
        let mut first = None;
        let _ = self.each_child(&mut |name, child| {
            first = Some((name.into(), child));
            Err(String::new())
        });
        first
    }

    /// The value as Extended JSON, or `None` if it has to be put together from its children.
    fn whole_json(&self) -> Result<Option<Cow<'_, str>>, String>;
}

/// The value as Extended JSON. This fails if it is too long to be an ID.
pub(super) fn to_json<V: Value>(value: &V) -> Result<Cow<'_, str>, String> {
    let mut assembled = String::new();
    let json = match value.whole_json()? {
        Some(json) => json,
        None => write_json(*value, 0, &mut assembled).map(|()| assembled.into())?,
    };
    check_size(&json)?;
    Ok(json)
}

fn write_json<V: Value>(value: V, depth: usize, out: &mut String) -> Result<(), String> {
    check_size(out)?;
    if let Some(json) = value.whole_json()? {
        out.push_str(&json);
        return Ok(());
    } else if depth >= MAX_DEPTH {
        return Err(too_deep());
    }
    let is_document = value.shape() == Shape::Document;
    out.push(if is_document { '{' } else { '[' });
    let mut comma = None;
    value.each_child(&mut |name, child| {
        out.extend(comma.replace(','));
        if is_document {
            out.extend([&quoted(name), ":"]);
        }
        write_json(child, depth + 1, out)
    })?;
    out.push(if is_document { '}' } else { ']' });
    Ok(())
}

pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub(super) fn check_size(value: &str) -> Result<(), String> {
    match value.len() > MAX_VALUE {
        true => Err(format!("the ID is longer than {} MiB, which is the limit", MAX_VALUE >> 20)),
        false => Ok(()),
    }
}

/// The type in which a document holds an ID.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    /// A list or a table does not say.
    Unknown,
    Number,
    String,
    ObjectId,
    Binary(u8),
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => f.write_str("unknown"),
            Self::Number => f.write_str("number"),
            Self::String => f.write_str("string"),
            Self::ObjectId => f.write_str("ObjectId"),
            Self::Binary(subtype) => write!(f, "binary of subtype {subtype}"),
        }
    }
}
