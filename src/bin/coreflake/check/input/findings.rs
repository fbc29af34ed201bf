//! What the readers find: rows, and the facts about a file that only its whole can show.

use std::fmt;

use super::content::Content;
use super::options::{Options, Risk};
use super::rounding::{ROUNDED, Rounding};
use super::value::Type;
use crate::any_id::{AnyId, Bits};
use crate::lines::BadLine;
use crate::notes::Notes;

#[derive(Clone, Copy)]
pub(crate) enum Id<'a> {
    Known(AnyId<'a>),
    /// A value that spells no ID, as a text that is equal where MongoDB's values are.
    Other(&'a str),
}

impl fmt::Display for Id<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(id) => id.fmt(f),
            Self::Other(text) => f.write_str(text),
        }
    }
}

/// One row's ID.
pub(crate) struct Found<'a> {
    pub(crate) line: u64,
    pub(crate) id: Id<'a>,
    pub(crate) stored: Type,
    /// This costs far more than finding the ID, so it is worked out only on demand.
    pub(crate) content: &'a dyn Fn() -> Content,
}

/// Where a reader puts what it finds.
pub(crate) struct Findings<'a> {
    keep: &'a mut dyn FnMut(Found<'_>),
    pub(crate) tally: Tally,
}

impl<'a> Findings<'a> {
    pub(crate) fn new(keep: &'a mut dyn FnMut(Found<'_>)) -> Self {
        Self { keep, tally: Tally::default() }
    }

    #[inline]
    pub(super) fn row(&mut self, found: Found<'_>) {
        self.tally.rows += 1;
        if let Id::Known(id) = found.id {
            self.tally.has_known_ids = true;
            if let Bits::Integer(value) = id.bits {
                self.tally.rounding.see(value.unsigned_abs() as u64);
            }
        }
        (self.keep)(found);
    }

    #[inline]
    pub(super) fn bare_id(&mut self, line: u64, id: AnyId<'_>) {
        let content = &|| Content::Unknown;
        self.row(Found { line, id: Id::Known(id), stored: Type::Unknown, content });
    }

    pub(super) fn skipped(&mut self, line: u64, text: &str) {
        self.tally.notes.skipped_line(text, || line);
    }

    /// As `skipped`, for a line that shows an export to have worked even if no row follows.
    pub(super) fn header(&mut self, line: u64, text: &str) {
        let start = text.trim_start().get(..6).unwrap_or_default();
        let is_message = text.contains(": ") || start.eq_ignore_ascii_case("error ");
        self.tally.has_header |= !is_message && !text.starts_with("# ");
        self.skipped(line, text);
    }
}

#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) rows: u64,
    pub(crate) has_known_ids: bool,
    pub(crate) has_header: bool,
    pub(crate) notes: Notes<u64>,
    /// The first value that spells no ID, in a field other than `_id`.
    pub(crate) other_in_field: Option<BadLine>,
    /// The first cell that spells no ID.
    pub(super) other_in_column: Option<BadLine>,
    /// Whether a document had the field that `--column` names, and the first one that did not.
    pub(super) has_named_field: bool,
    pub(super) read_by_id: Option<BadLine>,
    rounding: Rounding,
}

impl Tally {
    /// Adds the tally of the piece that follows the file's first `lines` lines.
    pub(crate) fn append(&mut self, next: Self, lines: u64) {
        let keep_first = |first: &mut Option<BadLine>, next: Option<BadLine>| {
            let moved = next.map(|bad| BadLine { number: lines + bad.number, ..bad });
            *first = first.take().or(moved);
        };
        self.rows += next.rows;
        self.has_known_ids |= next.has_known_ids;
        self.has_header |= next.has_header;
        self.notes.append(next.notes, |line| lines + line);
        keep_first(&mut self.other_in_field, next.other_in_field);
        keep_first(&mut self.other_in_column, next.other_in_column);
        self.has_named_field |= next.has_named_field;
        keep_first(&mut self.read_by_id, next.read_by_id);
        self.rounding.append(&next.rounding);
    }

    /// Why the file cannot be trusted, with the line if one shows it.
    pub(crate) fn fault(
        &self,
        options: &Options,
        file_count: usize,
    ) -> Option<(Option<u64>, &str)> {
        let damaged = self.other_in_column.as_ref().filter(|_| self.has_known_ids);
        let is_lacking = self.has_named_field && !options.allows(Risk::Missing);
        let lacking = self.read_by_id.as_ref().filter(|_| is_lacking);
        let is_rounded = self.rounding.is_likely(file_count) && !options.allows(Risk::Rounded);
        (damaged.or(lacking).map(|bad| (Some(bad.number), &*bad.cause)))
            .or(is_rounded.then_some((None, ROUNDED)))
    }
}
