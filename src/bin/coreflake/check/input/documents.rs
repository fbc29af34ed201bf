//! Splits JSON, or what mongosh prints, into documents and bare IDs. They may stand one on a line,
//! in an array of any length, or spread over several lines.

use coreflake::Format;

use super::Found;
use super::field::Field;
use super::id::Id;
use super::json::Json;
use super::mongosh::Mongosh;
use super::nesting::{MAX_DEPTH, Nesting, too_deep};
use crate::any_uuid::starts_with_braced_uuid;
use crate::lines::{BadLine, Line, MAX_LINE, Part};
use crate::wrapping::unwrap;

#[inline]
pub(super) fn starts_with_document(line: &str) -> bool {
    let line = line.trim_start();
    line.strip_prefix('[').map_or(line, str::trim_start).starts_with('{')
        && !starts_with_braced_uuid(line)
}

/// The array in a line such as `window.YTD.tweets.part0 = [`, which starts a Twitter archive.
pub(super) fn assigned_array(line: &str) -> Option<&str> {
    let (name, value) = line.split_once('=')?;
    let is_name = name.trim().chars().all(|it| it.is_ascii_alphanumeric() || "_.".contains(it));
    Some(value.trim_start()).filter(|it| is_name && name.contains('.') && it.starts_with('['))
}

/// A document, or a bare ID in an array, whose end has not been seen yet.
struct Item {
    first_line: u64,
    is_document: bool,
    nesting: Nesting,
}

/// Finds the end of each item by counting brackets. All other checks are left to the parsers.
pub(super) struct Documents<'a> {
    field: Field<'a>,
    format: Format,
    open: Option<Item>,
    /// The text of the open item, up to the current piece of input.
    text: String,
    /// The line on which each array began that is still open.
    arrays: Vec<u64>,
    has_bare_ids: bool,
    is_line_cut: bool,
}

impl<'a> Documents<'a> {
    pub(super) fn new(field: Field<'a>, format: Format) -> Self {
        let (text, arrays) = Default::default();
        Self { field, format, open: None, text, arrays, has_bare_ids: false, is_line_cut: false }
    }

    /// Whether the next piece of input continues the last one.
    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.open.is_some() || self.is_line_cut
    }

    /// Whether `line` starts an array of bare IDs, or goes on with an open one.
    pub(super) fn is_array_of_ids(&self, line: &str) -> bool {
        let items = line.trim_start_matches(|it: char| "[,".contains(it) || it.is_whitespace());
        let first = || items.split([',', ']']).next().unwrap_or_default();
        (!self.arrays.is_empty() || line.trim_start().starts_with('['))
            && (items.starts_with(|it: char| it == '{' || it.is_ascii_digit())
                || Id::parse(unwrap(first()), self.format).is_ok())
    }

    pub(super) fn read(
        &mut self,
        Part { line: Line { number, text }, is_cut }: Part<'_>,
        report: &mut impl FnMut(u64, Found<'_>),
    ) -> Result<(), BadLine> {
        let is_whole_line = !self.is_open() && !is_cut;
        self.is_line_cut = is_cut;
        // Fast path: most exports have one document on each line.
        if is_whole_line
            && self.field.is_mongodb_id()
            && text.starts_with('{')
            && self.field.read(Json(text), number, report).is_ok()
        {
            return Ok(());
        }

        let mut start = 0;
        for (at, found) in text.char_indices() {
            let ends_bare_id = |item: &Item| !item.is_document && item.nesting.is_closed();
            if matches!(found, ',' | ']') && self.open.as_ref().is_some_and(ends_bare_id) {
                self.end_item(&text[start..at], report)?;
            }
            if self.open.is_none() {
                start = at;
                self.open = self.start_item(found, number)?;
            }
            let Some(item) = &mut self.open else { continue };
            item.nesting.step(found);
            if item.is_document && item.nesting.is_closed() {
                self.end_item(&text[start..at + found.len_utf8()], report)?;
            }
        }

        match &self.open {
            None => Ok(()),
            Some(_) if is_cut => self.keep(&text[start..]),
            Some(item) if item.nesting.is_in_string() => {
                Err(BadLine::new(number, "the JSON is cut short, inside a string"))
            }
            Some(item) if item.is_document => {
                self.keep(&text[start..]).and_then(|()| self.keep("\n"))
            }
            Some(_) => self.end_item(&text[start..], report),
        }
    }

    /// Handles a character between items.
    fn start_item(&mut self, found: char, first_line: u64) -> Result<Option<Item>, BadLine> {
        match found {
            '[' if self.arrays.len() >= MAX_DEPTH => {
                return Err(BadLine::new(first_line, too_deep()));
            }
            '[' => self.arrays.push(first_line),
            ']' => _ = self.arrays.pop(),
            _ if found.is_whitespace() || ",;".contains(found) => {}
            _ if found == '{' || !self.arrays.is_empty() => {
                let (is_document, nesting) = (found == '{', Nesting::default());
                return Ok(Some(Item { first_line, is_document, nesting }));
            }
            _ => {
                let cause = format!("the JSON is not valid: {found:?} is in no document");
                return Err(BadLine::new(first_line, cause));
            }
        }
        Ok(None)
    }

    fn keep(&mut self, part: &str) -> Result<(), BadLine> {
        if let Some(item) = self.open.as_ref().filter(|_| self.text.len() + part.len() >= MAX_LINE)
        {
            let cause = format!("the document is still open after {} MiB", MAX_LINE >> 20);
            return Err(BadLine::new(item.first_line, cause));
        }
        self.text.push_str(part);
        Ok(())
    }

    fn end_item(
        &mut self,
        last_part: &str,
        report: &mut impl FnMut(u64, Found<'_>),
    ) -> Result<(), BadLine> {
        self.keep(last_part)?;
        let Some(Item { first_line, is_document, nesting }) = self.open.take() else {
            return Ok(());
        };
        let text = &self.text[..];
        self.has_bare_ids |= !is_document;
        let outcome = if !is_document {
            Id::parse_or_quote(text, self.format).map(|id| report(first_line, Found::Id(id)))
        } else if nesting.deepest > MAX_DEPTH + 1 && !self.field.is_mongodb_id() {
            // Each level that a path passes through is parsed once more.
            Err(too_deep())
        } else if nesting.has_javascript || !text[1..].trim_start().starts_with(['"', '}']) {
            self.field.read(Mongosh(text), first_line, report)
        } else {
            self.field.read(Json(text), first_line, report)
        };
        self.text.clear();
        outcome.map_err(|cause| BadLine::new(first_line, cause))
    }

    pub(super) fn finish(
        &mut self,
        report: &mut impl FnMut(u64, Found<'_>),
    ) -> Result<(), BadLine> {
        let never_ends = |line, what| {
            Err(BadLine::new(line, format!("the JSON is cut short: this {what} never ends")))
        };
        match (&self.open, self.arrays.first()) {
            (Some(item), _) => return never_ends(item.first_line, "document"),
            // The last ID may have lost digits.
            (None, Some(&line)) if self.has_bare_ids => return never_ends(line, "array"),
            (None, Some(&line)) => {
                report(line, Found::Warning("this array never ends, so the file may be cut short"));
            }
            (None, None) => {}
        }
        self.field.finish()
    }
}
