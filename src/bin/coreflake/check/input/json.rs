//! JSON, taken apart one level at a time. Values stay as text, so that no number is rounded.

use std::borrow::Cow;

use coreflake::ObjectId;
use serde::de::IgnoredAny;

use super::extended_json::Typed;
use super::value::{Shape, Type, Value, Visit};
use crate::any_id::Bits;

/// Deeper values are left to `serde_json`, which skips them without recursion.
const MAX_RECURSION: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Json<'a>(pub(super) &'a str);

impl<'a> Value<'a> for Json<'a> {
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

    fn source(self) -> &'a str {
        self.0
    }

    #[inline]
    fn common(self) -> Option<Typed<'a>> {
        match self.0.as_bytes().first()? {
            b'"' => string(self.0).map(Typed::String),
            b'{' => {
                let field = self.0[1..].strip_suffix('}')?.trim_ascii();
                let quoted = field.strip_prefix(r#""$oid":"#)?.trim_ascii_start();
                let id = ObjectId::from_hex(quoted.strip_prefix('"')?.strip_suffix('"')?)?;
                Some(Typed::Id(Bits::ObjectId(id), Type::ObjectId))
            }
            _ => self.0.parse().ok().map(Typed::integer),
        }
    }

    #[inline]
    fn first_name(self) -> Option<Cow<'a, str>> {
        let fields = self.0.strip_prefix('{')?.trim_ascii_start();
        string(before(after_string(fields)?, fields))
    }

    fn whole_json(self) -> Result<Option<Cow<'a, str>>, String> {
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
    visit: impl FnMut(Cow<'a, str>, &'a str) -> Option<()>,
) -> Option<()> {
    json[children_of_first(json, visit)?..].trim_ascii_start().is_empty().then_some(())
}

/// As `each_child`, for the object or array that `text` starts with. Returns its length.
#[inline]
pub(super) fn children_of_first<'a>(
    text: &'a str,
    mut visit: impl FnMut(Cow<'a, str>, &'a str) -> Option<()>,
) -> Option<usize> {
    let named = |name: &'a str, value| {
        visit(if name.is_empty() { "".into() } else { string(name)? }, value)
    };
    Some(text.len() - after_children(text, 0, named)?.len())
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

/// The start of `text`, up to `rest`.
#[inline]
fn before<'a>(rest: &str, text: &'a str) -> &'a str {
    &text[..text.len() - rest.len()]
}

fn after_value(json: &str, depth: usize) -> Option<&str> {
    match json.as_bytes().first()? {
        b'"' => after_string(json),
        b'{' | b'[' if depth < MAX_RECURSION => after_children(json, depth + 1, |_, _| Some(())),
        _ => after_plain_number(json).or_else(|| {
            let mut values = serde_json::Deserializer::from_str(json).into_iter::<IgnoredAny>();
            values.next()?.ok().map(|_| &json[values.byte_offset()..])
        }),
    }
}

/// A short cut for the usual number, which is only digits.
#[inline]
fn after_plain_number(json: &str) -> Option<&str> {
    let len = json.bytes().position(|byte| !byte.is_ascii_digit())?;
    let is_whole =
        matches!(json.as_bytes()[0], b'1'..=b'9') && !json[len..].starts_with(['.', 'e', 'E']);
    is_whole.then(|| &json[len..])
}

/// A string must end on its line.
#[inline]
fn after_string(json: &str) -> Option<&str> {
    let bytes = json.strip_prefix('"')?.as_bytes();
    let mut at = 0;
    loop {
        at += memchr::memchr3(b'"', b'\\', b'\n', bytes.get(at..)?)?;
        match bytes[at] {
            b'"' => return Some(&json[at + 2..]),
            b'\\' => at += 2,
            _ => return None,
        }
    }
}
