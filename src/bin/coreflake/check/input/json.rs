//! JSON, taken apart one level at a time. Values stay as text, so that no number is rounded.

use std::borrow::Cow;

use coreflake::ObjectId;
use serde::de::IgnoredAny;

use super::extended_json::Typed;
use super::scanner::Scanner;
use super::value::{Shape, Type, Value, Visit};
use crate::any_id::Bits;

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
        Scanner::new(self.0.strip_prefix('{')?).name()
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
    let mut scanner = Scanner::new(json);
    scanner.children(visit)?;
    scanner.peek().is_none().then_some(())
}

/// The content of a JSON string. It is copied only if it has escapes.
#[inline]
pub(super) fn string(json: &str) -> Option<Cow<'_, str>> {
    Scanner::new(json).string()
}
