//! Splits JSON, or what mongosh prints, into documents and bare IDs. They may stand one on a line,
//! in an array of any length, or spread over several lines.

use super::field::Field;
use super::findings::Findings;
use super::json::Json;
use super::mongosh::Mongosh;
use super::nesting::{MAX_DEPTH, Nesting, too_deep};
use super::options::Options;
use crate::any_id::{AnyId, is_like_uuid};
use crate::echo::{excerpt, safe_cause};
use crate::lines::{BadLine, Line, MAX_LINE, Part};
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
        let (field, (text, arrays)) = (Field::new(options), Default::default());
        Self { field, options, open: None, text, arrays, is_line_cut: false }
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
        let is_whole_line = !self.is_open() && !is_cut;
        self.is_line_cut = is_cut;
        // Fast path: most exports have one document on each line.
        if is_whole_line
            && text.starts_with('{')
            && let Ok(found) = self.field.find(Json(text.strip_suffix(',').unwrap_or(text)))
        {
            let outcome = self.field.report(found, number, findings);
            return outcome.map_err(|cause| BadLine::new(number, cause));
        }

        let mut start = 0;
        while let Some(found) = text[start..].chars().next() {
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
            Some(_) if is_cut => self.keep(&text[start..]),
            Some(item) if item.nesting.is_in_string() => {
                Err(BadLine::new(number, "the JSON is cut short, inside a string"))
            }
            Some(item) if item.is_document => {
                self.keep(&text[start..]).and_then(|()| self.keep("\n"))
            }
            Some(_) => self.end_item(&text[start..], findings),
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

    fn end_item(&mut self, last_part: &str, findings: &mut Findings<'_>) -> Result<(), BadLine> {
        self.keep(last_part)?;
        let Some(Item { first_line, is_document, nesting }) = self.open.take() else {
            return Ok(());
        };
        let text = &self.text[..];
        let (field, line) = (self.field, first_line);
        let outcome = if !is_document {
            AnyId::parse(unwrap(text), self.options.format)
                .map(|id| findings.bare_id(line, id))
                .map_err(|cause| {
                    format!("{} is not an ID: {}", excerpt(text.trim()), safe_cause(text, cause))
                })
        } else if nesting.has_javascript || !text[1..].trim_start().starts_with(['"', '}']) {
            field.find(Mongosh(text)).and_then(|found| field.report(found, line, findings))
        } else {
            field.find(Json(text)).and_then(|found| field.report(found, line, findings))
        };
        self.text.clear();
        outcome.map_err(|cause| BadLine::new(line, cause))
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
