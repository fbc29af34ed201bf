//! Documents as mongosh and the older mongo shell print them: `{ _id: ObjectId('…'), name: 'Jo' }`.

use std::borrow::Cow;

use super::json::shape_of;
use super::nesting::Nesting;
use super::value::{Shape, Value, Visit, check_size};
use crate::echo::excerpt;

/// Each call that has one argument, and the key of Extended JSON that means the same.
const CALLS: [(&str, &str); 11] = [
    ("ObjectId", "$oid"),
    ("Long", "$numberLong"),
    ("NumberLong", "$numberLong"),
    ("Int32", "$numberInt"),
    ("NumberInt", "$numberInt"),
    ("Double", "$numberDouble"),
    ("Decimal128", "$numberDecimal"),
    ("NumberDecimal", "$numberDecimal"),
    ("ISODate", "$date"),
    ("Date", "$date"),
    ("UUID", "$uuid"),
];

#[derive(Clone, Copy)]
pub(super) struct Mongosh<'a>(pub(super) &'a str);

impl<'a> Value<'a> for Mongosh<'a> {
    fn shape(self) -> Shape {
        shape_of(self.0)
    }

    fn each_child(self, visit: Visit<'_, Self>) -> Result<(), String> {
        let is_document = self.shape() == Shape::Document;
        let inside = self.0[1..].strip_suffix(if is_document { '}' } else { ']' });
        for child in split(inside.ok_or_else(|| not_valid(self.0))?, b',') {
            if child.starts_with("...") || (!is_document && matches!(child, "Object" | "Array")) {
                return Err("mongosh left a part of this document out: use mongoexport".into());
            } else if !is_document {
                visit("", Self(child))?;
                continue;
            }
            let (name, value) = split_once(child, b':').ok_or_else(|| not_valid(child))?;
            visit(&string(name).map_or(Cow::Borrowed(name), Cow::Owned), Self(value))?;
        }
        Ok(())
    }

    fn source(self) -> &'a str {
        self.0
    }

    fn whole_json(self) -> Result<Option<Cow<'a, str>>, String> {
        check_size(self.0)?;
        match self.shape() {
            Shape::Scalar => {
                scalar_json(self.0).map(|json| Some(json.into())).ok_or_else(|| not_valid(self.0))
            }
            _ => Ok(None),
        }
    }
}

fn not_valid(text: &str) -> String {
    format!("the document is not valid as JSON, nor as mongosh prints it: see {}", excerpt(text))
}

/// Splits at the first `separator` that is outside all brackets and strings, and trims both parts.
fn split_once(text: &str, separator: u8) -> Option<(&str, &str)> {
    let mut nesting = Nesting::default();
    let at = text.bytes().position(|found| {
        nesting.step(found);
        found == separator && nesting.is_closed()
    })?;
    Some((text[..at].trim(), text[at + 1..].trim()))
}

fn split(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut rest = text.trim();
    std::iter::from_fn(move || {
        let part;
        (part, rest) = Some(rest)
            .filter(|rest| !rest.is_empty())
            .map(|rest| split_once(rest, separator).unwrap_or((rest, "")))?;
        Some(part)
    })
}

fn scalar_json(text: &str) -> Option<String> {
    if let Some(text) = string(text) {
        return serde_json::to_string(&text).ok();
    }
    match text.strip_suffix(')').and_then(|call| call.split_once('(')) {
        Some((name, arguments)) => call_json(name.strip_prefix("new ").unwrap_or(name), arguments),
        None if matches!(text, "NaN" | "Infinity" | "-Infinity") => call_json("Double", text),
        None => serde_json::from_str::<serde::de::IgnoredAny>(text).ok().map(|_| text.into()),
    }
}

fn call_json(name: &str, arguments: &str) -> Option<String> {
    // `Timestamp({ t: 1, i: 2 })` in mongosh is `Timestamp(1, 2)` in the older shell.
    let arguments = arguments.trim().trim_start_matches('{').trim_end_matches('}');
    let plain = |text| string(text).unwrap_or_else(|| text.into());
    let arguments: Vec<String> = split(arguments, b',').take(3).map(plain).collect();
    let json = match (name, &arguments[..]) {
        ("BinData", [subtype, base64]) | ("Binary.createFromBase64", [base64, subtype]) => {
            let subtype = format!("{:02x}", subtype.parse::<u8>().ok()?);
            serde_json::json!({ "$binary": { "base64": base64, "subType": subtype } })
        }
        ("Timestamp", [seconds, count]) => {
            let number = |text: &str, key| text.trim_start_matches(key).trim().parse::<u32>().ok();
            serde_json::json!({ "$timestamp": { "t": number(seconds, "t:")?, "i": number(count, "i:")? } })
        }
        (_, [argument]) => {
            let &(_, key) = CALLS.iter().find(|&&(known, _)| known == name)?;
            serde_json::json!({ key: argument })
        }
        _ => return None,
    };
    Some(json.to_string())
}

/// The content of a string in any quotes. Mongosh writes one with line breaks as a sum of strings.
fn string(text: &str) -> Option<String> {
    if !text.starts_with(['\'', '"', '`']) {
        return None;
    }
    let mut json = String::from('"');
    for part in split(text, b'+') {
        let quote = part.chars().next().filter(|first| "'\"`".contains(*first))?;
        let mut content = part[1..].strip_suffix(quote)?.chars();
        while let Some(found) = content.next() {
            match found {
                '\\' => match content.next()? {
                    plain @ ('\'' | '`') => json.push(plain),
                    'x' => json.push_str("\\u00"),
                    'v' => json.push_str("\\u000b"),
                    other => json.extend(['\\', other]),
                },
                _ if found == quote => return None,
                '"' => json.push_str("\\\""),
                _ => json.push(found),
            }
        }
    }
    serde_json::from_str(&(json + "\"")).ok()
}
