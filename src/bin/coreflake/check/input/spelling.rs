//! How a file writes an ID. The remap repeats that, so that it can be joined to the file.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::findings::Id;
use crate::any_id::{AnyId, Bits};
use crate::wrapping::unwrap;

/// The part of the input that holds an ID.
#[derive(Clone, Copy)]
pub(crate) enum Spelling<'a> {
    /// A line of a list, or a cell, with whatever is around the ID.
    Cell(&'a str),
    /// A string's content.
    Exact(&'a str),
    /// Any other value of a document. It is empty for BSON, which has no text.
    Value(&'a str),
}

impl<'a> Spelling<'a> {
    /// The text without quotes and padding, which are no part of the value that was exported.
    pub(crate) fn text(self, id: Id<'_>) -> Cow<'a, str> {
        match (self, id) {
            (Self::Cell(call), _) if call.contains('(') => {
                let is_around = |found: char| found.is_whitespace() || "\",;|│║".contains(found);
                call.trim_matches(is_around).replace("\"\"", "\"").into()
            }
            (Self::Cell(cell), _) => unwrap(cell).text.into(),
            (Self::Exact(text), _) => text.into(),
            (Self::Value(""), _) | (_, Id::Known(AnyId { bits: Bits::Integer(_), .. })) => {
                id.to_string().into()
            }
            (Self::Value(json), Id::Other(_)) => json.into(),
            // In a wrapper such as `{"$uuid": "…"}`, the ID is the longest string.
            (Self::Value(json), Id::Known(_)) => {
                let strings = json.split(['"', '\'']).skip(1).step_by(2);
                strings.max_by_key(|it| it.len()).unwrap_or(json).into()
            }
        }
    }
}

/// `spelled`, which is a text of `old`, with the digits of `new` in their place and their case.
pub(crate) fn respell(spelled: &str, old: AnyId<'_>, new: Bits) -> String {
    let forms = |bits: Bits| {
        let usual = AnyId { prefix: None, bits, ..old }.to_string();
        let bytes = match bits {
            Bits::Integer(value) => (value as u64).to_be_bytes().to_vec(),
            Bits::ObjectId(id) => id.to_bytes().to_vec(),
            Bits::Uuid(id) => id.as_bytes().to_vec(),
        };
        let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        let upper_hex = hex.to_uppercase();
        let [lower, upper] = [usual.to_lowercase(), usual.to_uppercase()];
        [hex, upper_hex, usual, lower, upper, BASE64_STANDARD.encode(bytes)]
    };
    let usual = |bits| AnyId { bits, ..old }.to_string();
    if spelled == usual(old.bits) {
        return usual(new);
    }
    let swapped = forms(old.bits).into_iter().zip(forms(new)).find_map(|(old, new)| {
        let (before, after) = spelled.rsplit_once(&old)?;
        Some(format!("{before}{new}{after}"))
    });
    swapped.unwrap_or_else(|| usual(new))
}
