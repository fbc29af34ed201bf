//! Says which `--field` to give when documents lack the one that was asked for.
//!
//! A wrong hint would lead to a check that passes. So each is tried on the document first, and where
//! two are equally likely there is none.

use std::cmp::Reverse;

use itertools::Itertools;

use super::extended_json::is_wrapper;
use super::field::Field;
use super::findings::{Findings, Found};
use super::options::Options;
use super::value::{Shape, Value};
use crate::lines::BadLine;

/// A string is never rounded, so `id_str` comes first.
const LIKELY_NAMES: [&str; 3] = ["id_str", "id", "_id"];
/// The most names in a path that is suggested.
const MAX_NAMES: usize = 6;
/// How many more documents are read to see whether any has the field.
const PATIENCE: u32 = 100;

/// A file's first document lacks the field. The right advice depends on what follows: a document
/// among many is a row, but a lone one is probably a wrapper around the rows.
pub(super) struct Lack {
    fault: BadLine,
    later_documents: u32,
    /// The options that read the document's own ID, and those that read the items of an array.
    as_row: Option<String>,
    as_wrapper: Option<String>,
}

impl Lack {
    pub(super) fn new(line: u64, field_name: &str) -> Self {
        let fault = BadLine::new(line, format!("the document has no {field_name}"));
        Self { fault, later_documents: 0, as_row: None, as_wrapper: None }
    }

    pub(super) fn look_for_ids<'v, V: Value<'v>>(&mut self, document: V, options: &Options) {
        let mut all = Vec::new();
        collect(document, &Candidate::default(), &mut all);
        let best_row = best(all.iter(), |it| (it.names, it.arrays == 0, it.name_rank));
        self.as_row = best_row.and_then(|it| try_out(&it.path, document, options));
        self.as_wrapper = match best_items(&all) {
            None if all.iter().all(|it| it.arrays == 0) => self.as_row.clone(),
            items => items.and_then(|it| try_out(&it.path, document, options)),
        };
    }

    /// Fails once the advice is known. `rows` counts the IDs that the file has given so far.
    pub(super) fn see_next_document(&mut self, rows: u64) -> Result<(), BadLine> {
        self.later_documents += 1;
        match rows > 0 || self.later_documents > PATIENCE {
            true => Err(self.error(rows, false)),
            false => Ok(()),
        }
    }

    /// The error where other rows have the field.
    pub(super) fn among_rows(&self) -> BadLine {
        self.advise("give --allow missing to skip it")
    }

    pub(super) fn error(&self, rows: u64, is_only_file: bool) -> BadLine {
        let hint = if self.later_documents == 0 { &self.as_wrapper } else { &self.as_row };
        match (hint, &self.as_row) {
            _ if rows > 0 => self.among_rows(),
            // There may be a file for each row.
            (Some(items), Some(own)) if items != own && !is_only_file => {
                self.advise(&format!("give {items}, or, if each file is one row, {own}"))
            }
            (Some(options), _) => self.advise(&format!("give {options}")),
            (None, _) => self.advise(
                "name the field that holds the ID with --field, or, if only some documents lack it, give --allow missing",
            ),
        }
    }

    fn advise(&self, advice: &str) -> BadLine {
        BadLine::new(self.fault.number, format!("{}: {advice}", self.fault))
    }
}

/// The error for a lone document whose own ID was read at `path`, if it wraps items with IDs.
pub(super) fn for_wrapper<'v, V: Value<'v>>(
    document: V,
    line: u64,
    path: &str,
    options: &Options,
) -> Option<BadLine> {
    let mut all = Vec::new();
    collect(document, &Candidate::default(), &mut all);
    let items = best_items(&all).filter(|it| it.items > 1 && it.path != path)?;
    let cure = try_out(&items.path, document, options)?;
    let fault = "the input is one document, so its own ID would be compared with no other";
    Some(BadLine::new(line, format!("{fault}: give {cure}")))
}

/// A path that may lead to IDs.
#[derive(Clone, Default)]
struct Candidate {
    path: String,
    /// How many names and arrays it passes through, and the length of the first of those arrays.
    names: usize,
    arrays: usize,
    items: usize,
    /// The position of its last name among the likely ones.
    name_rank: usize,
}

impl Candidate {
    fn below(&self, name: &str) -> Self {
        let path = if self.names == 0 { name.into() } else { format!("{}.{name}", self.path) };
        Self { path, names: self.names + 1, ..*self }
    }
}

/// Adds each likely path below `value`, to which `at` leads. An array's first item stands for all.
fn collect<'v, V: Value<'v>>(value: V, at: &Candidate, all: &mut Vec<Candidate>) {
    if value.shape() == Shape::Scalar || at.names.max(at.arrays) >= MAX_NAMES {
        return;
    }
    let mut first_item = None;
    let mut items = 0;
    let _ = value.each_child(&mut |name, child| {
        let name_rank = LIKELY_NAMES.iter().position(|likely| likely.eq_ignore_ascii_case(name));
        if value.shape() == Shape::Array {
            first_item.get_or_insert(child);
            items += 1;
        } else if let Some(name_rank) = name_rank {
            let mut found = Candidate { name_rank, ..at.below(name) };
            found.path.extend(sole_scalar(child).map(|part| format!(".{part}")));
            all.push(found);
        } else if is_plain(name) {
            collect(child, &at.below(name), all);
        }
        Ok(())
    });
    if let Some(item) = first_item {
        let items = if at.arrays == 0 { items } else { at.items };
        collect(item, &Candidate { arrays: at.arrays + 1, items, ..at.clone() }, all);
    }
}

/// The candidate that most likely leads to the rows inside a wrapper.
fn best_items(all: &[Candidate]) -> Option<&Candidate> {
    let in_arrays = all.iter().filter(|it| it.arrays > 0);
    best(in_arrays, |it| (it.arrays, it.names, Reverse(it.items), it.name_rank))
}

/// The candidate with the least rank, unless another has the same.
fn best<'a, Rank: Ord>(
    candidates: impl Iterator<Item = &'a Candidate>,
    rank: impl Fn(&Candidate) -> Rank,
) -> Option<&'a Candidate> {
    match candidates.min_set_by_key(|it| rank(it))[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// The options that read `path`, if they find an ID in `document`.
fn try_out<'v, V: Value<'v>>(path: &str, document: V, options: &Options) -> Option<String> {
    let mut ignore = |_: Found<'_>| {};
    let mut findings = Findings::new(&mut ignore, false);
    Field::on_trial(options, path).read(document, 1, &mut findings).ok()?;
    let allowance = if findings.tally.notes.is_empty() { "" } else { " --allow missing" };
    (findings.tally.rows > 0).then(|| format!("--field {path}{allowance}"))
}

/// The name of a document's only field, if that holds a scalar, as in DynamoDB's `{"N": "7"}`.
pub(super) fn sole_scalar<'v, V: Value<'v>>(document: V) -> Option<String> {
    let name = document.first_name().filter(|name| is_plain(name) && !is_wrapper(document))?;
    let mut shapes = Vec::new();
    let mut keep = |_: &str, child: V| {
        shapes.push(child.shape());
        Ok(())
    };
    document.each_child(&mut keep).ok()?;
    (shapes == [Shape::Scalar]).then(|| name.into())
}

/// Whether `name` is that of a field, and not a row's key, and needs no quotes in a shell.
fn is_plain(name: &str) -> bool {
    name.len() < 30
        && name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|it| it.is_alphanumeric() || "_-".contains(it))
}
