//! What JSON, BSON and mongosh's syntax have in common, so that one reader serves all three.

use std::borrow::Cow;
use std::fmt;

use super::extended_json::Typed;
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
pub(super) trait Value<'a>: Copy {
    fn shape(self) -> Shape;

    /// Visits each field of a document, or each item of an array under an empty name.
    fn each_child(self, visit: Visit<'_, Self>) -> Result<(), String>;

    /// The part of the input that it was read from, or nothing if the input is not text.
    fn source(self) -> &'a str;

    /// A short cut for the most common scalars. It leaves out any float that may have been rounded.
    fn common(self) -> Option<Typed<'a>> {
        None
    }

    /// The name of the first field, if this is a document.
    fn first_name(self) -> Option<Cow<'a, str>> {
        let mut first = None;
        let document = Some(self).filter(|it| it.shape() == Shape::Document)?;
        let _ = document.each_child(&mut |name, _| {
            first = Some(name.to_owned().into());
            Err(String::new())
        });
        first
    }

    /// The value as Extended JSON, or `None` if it has to be put together from its children.
    fn whole_json(self) -> Result<Option<Cow<'a, str>>, String>;
}

/// The value as Extended JSON. This fails if it is too long to be an ID.
pub(super) fn to_json<'a>(value: impl Value<'a>) -> Result<Cow<'a, str>, String> {
    let mut assembled = String::new();
    let json = match value.whole_json()? {
        Some(json) => json,
        None => write_json(value, 0, &mut assembled).map(|()| assembled.into())?,
    };
    check_size(&json)?;
    Ok(json)
}

fn write_json<'a>(value: impl Value<'a>, depth: usize, out: &mut String) -> Result<(), String> {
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
            push_quoted(name, out);
            out.push(':');
        }
        write_json(child, depth + 1, out)
    })?;
    out.push(if is_document { '}' } else { ']' });
    Ok(())
}

/// Adds `text` as a JSON string.
#[inline]
pub(super) fn push_quoted(text: &str, out: &mut String) {
    match text.bytes().any(|byte| matches!(byte, b'"' | b'\\' | ..b' ')) {
        true => out.push_str(&serde_json::Value::from(text).to_string()),
        false => out.extend(["\"", text, "\""]),
    }
}

pub(super) fn check_size(value: &str) -> Result<(), String> {
    match value.len() > MAX_VALUE {
        true => Err(format!("the ID is longer than {} MiB, which is the limit", MAX_VALUE >> 20)),
        false => Ok(()),
    }
}

/// The type in which a document holds an ID.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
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
