//! Digests of rows and documents, which tell a copy from a clash.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

use super::extended_json::{Typed, exact_number, is_wrapper, to_typed};
use super::json::Json;
use super::nesting::MAX_DEPTH;
use super::value::{Shape, Value, to_json};

/// What a row holds beside its ID.
#[derive(Clone, Copy, Default)]
pub(crate) struct Content {
    pub(crate) form: Form,
    /// It is compared only among the rows of one ID, so 64 bits are plenty.
    pub(crate) digest: u64,
    /// The file hides a part of the row. Other digests still show a clash, but equal ones no copy.
    pub(crate) is_partial: bool,
}

/// Only digests of the same form can be compared.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Form {
    /// There is nothing to compare.
    #[default]
    Unknown,
    Document,
    NamedCells,
    NumberedCells,
}

impl Form {
    pub(crate) const ALL: [Self; 4] =
        [Self::Unknown, Self::Document, Self::NamedCells, Self::NumberedCells];
}

/// A cell's value, for comparing.
#[derive(Hash)]
pub(super) struct Cell<'a> {
    pub(super) text: Cow<'a, str>,
    /// Its quotes make it another value, as `""` is an empty string where a bare cell is NULL.
    pub(super) is_set_apart: bool,
}

fn digest(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// The cell at `id_index` is left out, since its ID may be spelt in any way. With `names`, the
/// order of the columns does not count. `is_printed` is for what a shell prints, in which a NULL
/// looks like an empty string, and a long value may be cut off.
pub(super) fn of_cells<'a>(
    cells: impl Iterator<Item = Cell<'a>>,
    names: &[String],
    id_index: usize,
    is_printed: bool,
) -> Content {
    let mut content = Content::default();
    let others = cells.enumerate().filter(|&(index, _)| index != id_index);
    for (rank, (index, cell)) in others.enumerate() {
        let text = &cell.text;
        content.is_partial |=
            is_printed && (text.is_empty() || text.ends_with('…') || text.ends_with("..."));
        let (form, of_cell) = match names.get(index) {
            Some(name) if name.is_empty() => (Form::NamedCells, digest((rank, cell))),
            Some(name) => (Form::NamedCells, digest((name, cell))),
            None => (Form::NumberedCells, digest((rank, cell))),
        };
        content.form = form;
        content.digest = content.digest.wrapping_add(of_cell);
    }
    content
}

/// The order of fields does not count, at any depth, and neither does the syntax.
pub(super) fn of_document<'v, V: Value<'v>>(document: V, id: V) -> Content {
    let mut leaves = 0;
    let mut id_leaves = 0;
    match (walk(document, 0, &mut leaves), walk(id, 0, &mut id_leaves)) {
        (Some(digest), Some(_)) if leaves > id_leaves => {
            Content { form: Form::Document, digest, is_partial: false }
        }
        _ => Content::default(),
    }
}

/// Returns `None` for a value that cannot be read in full.
fn walk<'v, V: Value<'v>>(value: V, depth: usize, leaves: &mut u64) -> Option<u64> {
    if let Some(typed) = value.common() {
        *leaves += 1;
        return Some(digest(typed));
    }
    let shape = Some(value.shape()).filter(|_| depth <= MAX_DEPTH)?;
    if shape == Shape::Scalar || is_wrapper(value) {
        let json = match value.whole_json().ok()? {
            Some(json) => json,
            None => to_json(value).ok()?,
        };
        if json.starts_with('{') && !is_wrapper(Json(&json)) {
            return walk(Json(&json), depth + 1, leaves);
        } else if let Some(typed) = scalar(&json) {
            *leaves += 1;
            return Some(digest(typed));
        } else if shape == Shape::Scalar {
            return None;
        }
        // It only looked like a wrapper, and is a document with a field such as `$date`.
    }
    let mut sum = 0_u64;
    let mut count = 0_u64;
    let mut add = |name: &str, child| {
        let child = walk(child, depth + 1, leaves).ok_or_else(String::new)?;
        let position = if shape == Shape::Array { count } else { 0 };
        sum = sum.wrapping_add(digest((name, position, child)));
        count += 1;
        Ok(())
    };
    value.each_child(&mut add).ok()?;
    *leaves += u64::from(count == 0);
    Some(digest((shape == Shape::Array, sum)))
}

fn scalar(json: &str) -> Option<Typed<'_>> {
    // A number with more digits than a double keeps must not equal its neighbours.
    let number = json.trim_start_matches(['-', '0', '.']).bytes();
    let mantissa = number.take_while(|byte| matches!(byte, b'0'..=b'9' | b'.'));
    let is_long_number = mantissa.filter(u8::is_ascii_digit).count() > 17;
    if is_long_number { exact_number(json) } else { to_typed(json).ok()? }
}
