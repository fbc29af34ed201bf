//! What the readers find: rows, and the facts about a file that only its whole can show.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::content::Content;
use super::field_hint::Lack;
use super::options::{Options, Risk};
use super::others::Others;
use super::rounding::{ROUNDED, Rounding};
use super::spelling::Spelling;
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
    pub(crate) spelling: Spelling<'a>,
    /// This costs far more than finding the ID, so it is worked out only on demand.
    pub(crate) content: &'a dyn Fn() -> Content,
}

impl Found<'_> {
    /// Whether a document holds the ID as a string, or as a document with a string in it.
    pub(crate) fn holds_string(&self) -> bool {
        let has_string = |text: &str| text.contains(":\"") || text.contains("[\"");
        self.stored == Type::String || matches!(self.id, Id::Other(text) if has_string(text))
    }
}

/// Where a reader puts what it finds.
pub(crate) struct Findings<'a> {
    keep: &'a mut dyn FnMut(Found<'_>),
    pub(crate) tally: Tally,
    pub(super) is_only_file: bool,
    large_document: Option<MutexGuard<'static, ()>>,
}

impl<'a> Findings<'a> {
    pub(crate) fn new(keep: &'a mut dyn FnMut(Found<'_>), is_only_file: bool) -> Self {
        Self { keep, tally: Tally::default(), is_only_file, large_document: None }
    }

    /// Waits until no other thread may hold a large document, since the memory has room for one.
    pub(super) fn make_room_for_large_document(&mut self) {
        static ROOM: Mutex<()> = Mutex::new(());
        self.large_document
            .get_or_insert_with(|| ROOM.lock().unwrap_or_else(PoisonError::into_inner));
    }

    #[inline]
    pub(super) fn row(&mut self, found: Found<'_>) {
        self.tally.rows += 1;
        if let Id::Known(id) = found.id {
            self.tally.has_known_ids = true;
            self.tally.long_ids += u64::from(id.bits.has_full_length());
            if let Bits::Integer(value) = id.bits {
                self.tally.rounding.see(value.unsigned_abs() as u64);
            }
        }
        (self.keep)(found);
    }

    #[inline]
    pub(super) fn bare_id(&mut self, line: u64, id: AnyId<'_>, text: &str) {
        let content = &Content::default;
        let spelling = Spelling::Cell(text);
        self.row(Found { line, id: Id::Known(id), stored: Type::Unknown, spelling, content });
    }

    /// The result of reading a piece that ended in `outcome`. A fault that was waiting for the right
    /// advice lies before any other, and so is reported in its place.
    pub(crate) fn settle<T>(
        &self,
        outcome: Result<T, BadLine>,
        options: &Options,
    ) -> Result<T, BadLine> {
        match &self.tally.lack {
            Some(lack) => Err(lack.error(self.tally.rows, self.is_only_file)),
            None => outcome.map_err(|bad| self.tally.column_fault(options).unwrap_or(bad)),
        }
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
    /// How many IDs are too long to be anything else.
    pub(crate) long_ids: u64,
    pub(crate) has_header: bool,
    pub(crate) notes: Notes<u64>,
    pub(crate) others: Others,
    /// Whether a document had the field that `--column` names, and the first one that did not.
    pub(super) has_named_field: bool,
    pub(super) read_by_id: Option<BadLine>,
    pub(super) lack: Option<Lack>,
    /// The error if the first ID turns out to be the only one.
    pub(super) if_alone: Option<BadLine>,
    rounding: Rounding,
}

impl Tally {
    /// Adds the tally of the piece that follows the file's first `lines` lines.
    pub(crate) fn append(&mut self, next: Self, lines: u64) {
        self.rows += next.rows;
        self.has_known_ids |= next.has_known_ids;
        self.long_ids += next.long_ids;
        self.has_header |= next.has_header;
        self.notes.append(next.notes, |line| lines + line);
        self.others.append(next.others, lines);
        self.has_named_field |= next.has_named_field;
        let moved = next.read_by_id.map(|bad| BadLine { number: lines + bad.number, ..bad });
        self.read_by_id = self.read_by_id.take().or(moved);
        self.rounding.append(&next.rounding);
    }

    pub(super) fn column_fault(&self, options: &Options) -> Option<BadLine> {
        self.others.column_fault(self.long_ids, options)
    }

    /// Why the whole file cannot be trusted, with the line if one shows it.
    pub(crate) fn fault(
        &self,
        options: &Options,
        file_count: usize,
    ) -> Option<(Option<u64>, String)> {
        let is_lacking = self.has_named_field && !options.allows(Risk::Missing);
        let lacking = self.read_by_id.clone().filter(|_| is_lacking);
        let is_rounded = self.rounding.is_likely(file_count) && !options.allows(Risk::Rounded);
        let alone = self.if_alone.clone().filter(|_| self.rows == 1);
        (self.column_fault(options).or(lacking).or(alone).map(|bad| (Some(bad.number), bad.cause)))
            .or_else(|| is_rounded.then(|| (None, ROUNDED.into())))
    }
}
