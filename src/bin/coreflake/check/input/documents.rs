//! Splits JSON, or what mongosh prints, into documents and bare IDs. They may stand one on a line,
//! in an array of any length, or spread over several lines.

use bytesize::ByteSize;

use super::field::Field;
use super::findings::Findings;
use super::json::Json;
use super::mongosh::Mongosh;
use super::nesting::{MAX_DEPTH, Nesting, too_deep};
use super::options::Options;
use super::scanner::Scanner;
use crate::any_id::{AnyId, is_like_uuid};
use crate::echo::{excerpt, safe_cause};
use crate::lines::{BadLine, Line, Lines, MAX_LINE, Part};
use crate::wrapping::unwrap;

#[inline]
pub(super) fn starts_with_document(line: &str) -> bool {
    let line = line.trim_start();
    line.strip_prefix('[').map_or(line, str::trim_start).starts_with('{')
        && !starts_with_braced_uuid(line)
}

/// Whether a line that starts with `{` starts with a UUID, whole or damaged, and so is not JSON.
#[inline]
fn starts_with_braced_uuid(line: &str) -> bool {
    line.strip_prefix('{').filter(|rest| !rest.starts_with('"')).is_some_and(|rest| {
        let (inside, after) = rest.split_at(rest.find(['}', '"', ':']).unwrap_or(rest.len()));
        !after.starts_with(['"', ':']) && is_like_uuid(inside)
    })
}

/// The array in a line such as `window.YTD.tweets.part0 = [`, which starts a Twitter archive.
pub(super) fn assigned_array(line: &str) -> Option<&str> {
    let (name, value) = line.split_once('=')?;
    let is_name = name.trim().chars().all(|it| it.is_ascii_alphanumeric() || "_.".contains(it));
    Some(value.trim_start()).filter(|it| is_name && name.contains('.') && it.starts_with('['))
}

/// A document, or a bare ID in an array, whose end has not been seen yet.
#[derive(Clone)]
struct Item {
    first_line: u64,
    is_document: bool,
    nesting: Nesting,
}

impl Item {
    /// Takes `text` in, and returns how much of it belongs to the item if the item ends there.
    fn end_in(&mut self, text: &str) -> Option<usize> {
        let Self { is_document, nesting, .. } = self;
        let last = text.bytes().position(|found| {
            let ends_bare_id = matches!(found, b',' | b']') && nesting.is_closed();
            nesting.step(found);
            if *is_document { nesting.is_closed() } else { ends_bare_id }
        })?;
        Some(last + usize::from(*is_document))
    }
}

/// Finds the end of each item by counting brackets. All other checks are left to the parsers.
#[derive(Clone)]
pub(super) struct Documents<'a> {
    field: Field<'a>,
    options: &'a Options,
    open: Option<Item>,
    /// The text of the open item, up to the current part of input.
    text: String,
    /// The line on which each array began that is still open.
    arrays: Vec<u64>,
    is_line_cut: bool,
}

impl<'a> Documents<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        let field = Field::new(options);
        Self {
            field,
            options,
            open: None,
            text: String::new(),
            arrays: Vec::new(),
            is_line_cut: false,
        }
    }

    /// Whether the next part of input continues the last one.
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
                || self.options.id_in(first()).is_some())
    }

    pub(super) fn read(
        &mut self,
        Part { line: Line { number, text }, is_cut }: Part<'_>,
        findings: &mut Findings<'_>,
    ) -> Result<(), BadLine> {
        self.is_line_cut = is_cut;
        let mut start = 0;
        loop {
            if self.open.is_none() && text[start..].starts_with('{') {
                start += self.read_whole(&text[start..], number, findings)?.0;
            }
            let Some(found) = text[start..].chars().next() else { break };
            if self.open.is_none() {
                self.open = self.start_item(found, number)?;
            }
            let Some(item) = &mut self.open else {
                start += found.len_utf8();
                continue;
            };
            let Some(len) = item.end_in(&text[start..]) else { break };
            self.end_item(&text[start..start + len], findings)?;
            start += len;
        }

        match &self.open {
            None => Ok(()),
            Some(_) if is_cut => self.keep(&text[start..], findings),
            Some(item) if item.nesting.is_in_string() => {
                Err(BadLine::new(number, "the JSON is cut short, inside a string"))
            }
            Some(item) if item.is_document => {
                self.keep(&text[start..], findings)?;
                self.keep("\n", findings)
            }
            Some(_) => self.end_item(&text[start..], findings),
        }
    }

    /// Reads the documents that `lines` already holds in full. Nearly all are read here, with no
    /// search for their lines or their ends.
    pub(super) fn read_ahead(
        &mut self,
        lines: &mut Lines<'_>,
        findings: &mut Findings<'_>,
    ) -> Result<(), BadLine> {
        if self.open.is_some() {
            return Ok(());
        }
        let ahead = lines.ahead();
        let (len, last_line) = self.read_whole(ahead.text, ahead.number, findings)?;
        if len > 0 {
            lines.pass(len, last_line);
            self.is_line_cut = true;
        }
        Ok(())
    }

    /// Reads the valid JSON documents that `text` starts with. Returns the offset and the line at
    /// which the last one ends.
    fn read_whole(
        &self,
        text: &str,
        first_line: u64,
        findings: &mut Findings<'_>,
    ) -> Result<(usize, u64), BadLine> {
        let mut scanner = Scanner::new(text);
        loop {
            let end = (scanner.at, first_line + scanner.line_ends);
            scanner.take(b',');
            scanner.peek();
            let line = first_line + scanner.line_ends;
            let Some(parsed) = self.field.parse_next(&mut scanner) else { return Ok(end) };
            self.field.report(parsed, line, findings)?;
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
                let is_document = found == '{';
                let nesting = Nesting::default();
                return Ok(Some(Item { first_line, is_document, nesting }));
            }
            _ => {
                let cause = format!("the JSON is not valid: {found:?} is in no document");
                return Err(BadLine::new(first_line, cause));
            }
        }
        Ok(None)
    }

    fn keep(&mut self, part: &str, findings: &mut Findings<'_>) -> Result<(), BadLine> {
        let len = self.text.len() + part.len();
        let limit = self.options.largest_document();
        if let Some(item) = self.open.as_ref().filter(|_| len >= limit) {
            let cause = format!(
                "the document is still open after {:.0}: if it is that large, raise --memory to four times its size",
                ByteSize(limit as u64)
            );
            return Err(BadLine::new(item.first_line, cause));
        } else if len >= MAX_LINE {
            findings.make_room_for_large_document();
        }
        self.text.push_str(part);
        Ok(())
    }

    fn end_item(&mut self, last_part: &str, findings: &mut Findings<'_>) -> Result<(), BadLine> {
        self.keep(last_part, findings)?;
        let Some(Item { first_line, is_document, nesting }) = self.open.take() else {
            return Ok(());
        };
        // Taking the text gives a large document's memory back.
        let text = &*std::mem::take(&mut self.text);
        if !is_document {
            let id = AnyId::parse(unwrap(text), self.options.format).map_err(|cause| {
                let cause = safe_cause(text, cause);
                BadLine::new(first_line, format!("{} is not an ID: {cause}", excerpt(text.trim())))
            })?;
            findings.bare_id(first_line, id, text);
            Ok(())
        } else if nesting.has_javascript || !text[1..].trim_start().starts_with(['"', '}']) {
            self.field.read(Mongosh(text), first_line, findings)
        } else {
            self.field.read(Json(text), first_line, findings)
        }
    }

    pub(super) fn open_arrays(&self) -> usize {
        self.arrays.len()
    }

    pub(super) fn finish(&self) -> Result<(), BadLine> {
        let (line, what) = match (&self.open, self.arrays.first()) {
            (Some(item), _) if item.is_document => (item.first_line, "document"),
            (_, Some(&line)) => (line, "array"),
            _ => return Ok(()),
        };
        let cause = format!("the JSON is cut short: this {what} never ends, so export it again");
        Err(BadLine::new(line, cause))
    }
}
