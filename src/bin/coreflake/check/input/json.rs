//! JSON, taken apart one level at a time. Values stay as text, so that no number is rounded.

use std::borrow::Cow;

use coreflake::ObjectId;
use serde::de::IgnoredAny;

use super::value::{Shape, Value, Visit};

/// Deeper values are left to `serde_json`, which skips them without recursion.
const MAX_RECURSION: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Json<'a>(pub(super) &'a str);

impl Value for Json<'_> {
    fn shape(self) -> Shape {
        shape_of(self.0)
    }

    #[inline]
    fn each_child(self, visit: Visit<'_, Self>) -> Result<(), String> {
        let mut refusal = None;
        let visit = |name: Cow<'_, str>, text| {
            visit(&name, Self(text)).map_err(|cause| refusal = Some(cause)).ok()
        };
        each_child(self.0, visit).ok_or_else(|| {
            refusal.unwrap_or_else(|| match serde_json::from_str::<IgnoredAny>(self.0) {
                Err(error) => format!("the JSON is not valid: {error} of this document"),
                Ok(_) => "the JSON is not valid: a field's name has a wrong escape".into(),
            })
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

/// Calls `visit` with the name and the text of each field or item. Returns `None` if the JSON is
/// not valid, or `visit` does.
#[inline]
pub(super) fn each_child<'a>(
    json: &'a str,
    mut visit: impl FnMut(Cow<'a, str>, &'a str) -> Option<()>,
) -> Option<()> {
    let named = |name: &'a str, value| {
        visit(if name.is_empty() { "".into() } else { string(name)? }, value)
    };
    after_children(json, 0, named)?.trim_ascii_start().is_empty().then_some(())
}

/// The content of a JSON string. It is copied only if it has escapes.
#[inline]
pub(super) fn string(json: &str) -> Option<Cow<'_, str>> {
    if json.bytes().any(|byte| byte == b'\\') {
        return serde_json::from_str(json).ok().map(Cow::Owned);
    }
    json.strip_prefix('"')?.strip_suffix('"').map(Cow::Borrowed)
}

/// The text after the object or array that `json` starts with. Names are passed with their quotes.
///
/// Most of a check's time goes here. `serde_json` takes twice as long to find the same slices.
#[inline]
fn after_children<'a>(
    json: &'a str,
    depth: usize,
    mut visit: impl FnMut(&'a str, &'a str) -> Option<()>,
) -> Option<&'a str> {
    let before = |rest: &str, text: &'a str| &text[..text.len() - rest.len()];
    let is_object = json.starts_with('{');
    let close = if is_object { '}' } else { ']' };
    let mut rest = json.strip_prefix(if is_object { '{' } else { '[' })?.trim_ascii_start();
    if let Some(after) = rest.strip_prefix(close) {
        return Some(after);
    }
    loop {
        let mut name = "";
        if is_object {
            let after = after_string(rest)?;
            name = before(after, rest);
            rest = after.trim_ascii_start().strip_prefix(':')?.trim_ascii_start();
        }
        let after = after_value(rest, depth)?;
        visit(name, before(after, rest))?;
        rest = after.trim_ascii_start();
        match rest.strip_prefix(',') {
            Some(next) => rest = next.trim_ascii_start(),
            None => return rest.strip_prefix(close),
        }
    }
}

fn after_value(json: &str, depth: usize) -> Option<&str> {
    match json.as_bytes().first()? {
        b'"' => after_string(json),
        b'{' | b'[' if depth < MAX_RECURSION => after_children(json, depth + 1, |_, _| Some(())),
        _ => {
            let mut values = serde_json::Deserializer::from_str(json).into_iter::<IgnoredAny>();
            values.next()?.ok().map(|_| &json[values.byte_offset()..])
        }
    }
}

#[inline]
fn after_string(json: &str) -> Option<&str> {
    let (bytes, mut at) = (json.strip_prefix('"')?.as_bytes(), 0);
    loop {
        at += bytes.get(at..)?.iter().position(|byte| matches!(byte, b'"' | b'\\'))?;
        if bytes[at] == b'"' {
            return Some(&json[at + 2..]);
        }
        at += 2;
    }
}
