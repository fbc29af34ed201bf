//! Digests of rows and documents, which tell a copy from a clash.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::extended_json::{WRAPPERS, to_typed};
use super::json::Json;
use super::nesting::MAX_DEPTH;
use super::number;
use super::value::{Shape, Value};

/// What a row holds beside its ID. Only digests of the same variant can be compared.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Content {
    /// There is nothing to compare.
    Unknown,
    Document(u128),
    NamedCells(u128),
    NumberedCells(u128),
}

/// A hash of 128 bits that is the same in every run.
pub(crate) fn digest(value: impl Hash) -> u128 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    let high = hasher.finish();
    hasher.write_u8(0);
    u128::from(high) << 64 | u128::from(hasher.finish())
}

/// The cell at `id_index` is left out, since its ID may be spelt in any way. With `names`, the
/// order of the columns does not count.
pub(super) fn of_cells(
    cells: impl Iterator<Item = impl Hash>,
    names: &[String],
    id_index: usize,
) -> Content {
    let others = cells.enumerate().filter(|&(index, _)| index != id_index);
    let digests = others.enumerate().map(|(rank, (index, cell))| match names.get(index) {
        Some(name) => digest((name, cell)),
        None => digest((rank, cell)),
    });
    match digests.reduce(u128::wrapping_add) {
        None => Content::Unknown,
        Some(sum) if names.is_empty() => Content::NumberedCells(sum),
        Some(sum) => Content::NamedCells(sum),
    }
}

/// The order of fields does not count, at any depth, and neither does the syntax.
pub(super) fn of_document<V: Value>(document: V, id: V) -> Content {
    let (mut leaves, mut id_leaves) = (0, 0);
    match (walk(document, 0, &mut leaves), walk(id, 0, &mut id_leaves)) {
        (Some(digest), Some(_)) if leaves > id_leaves => Content::Document(digest),
        _ => Content::Unknown,
    }
}

/// Returns `None` for a value that cannot be read in full.
fn walk<V: Value>(value: V, depth: usize, leaves: &mut u64) -> Option<u128> {
    if let Some(id) = value.object_id() {
        *leaves += 1;
        return Some(digest(format!("ObjectId(\"{id}\")")));
    }
    let shape = Some(value.shape()).filter(|_| depth <= MAX_DEPTH)?;
    if shape == Shape::Scalar || is_wrapper(value) {
        let json = match value.whole_json().ok()? {
            Some(json) => json,
            None => super::value::to_json(&value).ok()?,
        };
        if json.starts_with('{') && !is_wrapper(Json(&json)) {
            return walk(Json(&json), depth + 1, leaves);
        }
        *leaves += 1;
        return scalar_text(&json).map(digest);
    }
    let (mut sum, mut count) = (0_u128, 0_u64);
    let mut add = |name: &str, child| {
        let child = walk(child, depth + 1, leaves).ok_or_else(String::new)?;
        let position = (shape == Shape::Array).then_some(count);
        sum = sum.wrapping_add(digest((name, position, child)));
        count += 1;
        Ok(())
    };
    value.each_child(&mut add).ok()?;
    *leaves += u64::from(count == 0);
    Some(digest((shape == Shape::Array, sum)))
}

/// Whether `value` is written as a document, but stands for a type that JSON lacks.
pub(super) fn is_wrapper<V: Value>(value: V) -> bool {
    value.shape() == Shape::Document
        && value.first_child().is_some_and(|(name, _)| WRAPPERS.contains(&&*name))
}

fn scalar_text(json: &str) -> Option<String> {
    let mantissa = json.trim_start_matches(['-', '0', '.']).split(['e', 'E']).next()?;
    // A number with more digits than a double keeps must not equal its neighbours.
    let is_long_number = mantissa.starts_with(|first: char| first.is_ascii_digit())
        && mantissa.bytes().filter(u8::is_ascii_digit).count() > 17;
    if is_long_number { number::decimal(json) } else { Some(to_typed(json).ok()??.into_text()) }
}
