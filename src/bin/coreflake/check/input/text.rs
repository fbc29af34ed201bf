//! Hands each line of a text file to the reader that it belongs to, and reads lists itself.

use std::io::Read;

use super::cells::{Cells, Separator};
use super::container::other_text_format;
use super::decoration::{END_OF_COPY, is_decoration, is_row_of_types, left_out};
use super::documents::{Documents, assigned_array, starts_with_document};
use super::findings::Findings;
use super::options::Options;
use super::others::{LIST_AS_TEXT, Others, may_be_key};
use super::table::Table;
use super::titles::Titles;
use crate::any_id::{AnyId, has_thousands_separators};
use crate::echo::{excerpt, safe_cause};
use crate::lines::{BadLine, Line, Lines, Part};
use crate::wrapping::{unwrap, without_guard};

#[derive(Clone)]
pub(crate) struct TextFile<'a> {
    options: &'a Options,
    /// The lines to skip at the top of this piece.
    skip: u64,
    titles: Titles,
    documents: Documents<'a>,
    has_documents: bool,
    table: Option<Table<'a>>,
    /// A first line such as `0,1`. The next line shows whether it is a row or pandas' header.
    held: Option<(u64, String)>,
    numbered_header: Option<String>,
    /// What to say if reading fails, once a line has shown that the file is in another format.
    other_format: Option<BadLine>,
}

impl<'a> TextFile<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        Self {
            options,
            skip: options.skip,
            titles: Titles::new(options.format),
            documents: Documents::new(options),
            has_documents: false,
            table: options.column.as_ref().map(|column| Table::new(column, options)),
            held: None,
            numbered_header: None,
            other_format: None,
        }
    }

    pub(super) fn read(
        &mut self,
        piece: impl Read,
        is_last: bool,
        findings: &mut Findings<'_>,
    ) -> Result<u64, BadLine> {
        let mut lines = Lines::new(piece, self.options.encoding);
        let outcome = (self.read_lines(&mut lines, findings))
            .and_then(|()| if is_last { self.finish(findings) } else { Ok(()) });
        self.skip = 0;
        let has_only_ids = self.titles.has_ended() && findings.tally.others.first.is_none();
        match (outcome, &self.other_format) {
            (Ok(()), None) => Ok(lines.count()),
            (Ok(()), Some(_)) if has_only_ids => Ok(lines.count()),
            (_, Some(advice)) => {
                // What looked like a column's values was the other format's syntax.
                findings.tally.others = Others::default();
                Err(advice.clone())
            }
            (Err(bad), None) => Err(BadLine { cause: bad.cause + lines.encoding_advice(), ..bad }),
        }
    }

    pub(super) fn depth_between_rows(&self) -> Option<usize> {
        let is_open = self.documents.is_open() || self.table.as_ref().is_some_and(Table::is_open);
        (self.titles.has_ended() && !is_open).then(|| self.documents.open_arrays())
    }

    fn read_lines(
        &mut self,
        lines: &mut Lines<'_>,
        findings: &mut Findings<'_>,
    ) -> Result<(), BadLine> {
        while let Some(part @ Part { line, is_cut }) = lines.next_part()? {
            if self.documents.is_open() {
                self.documents.read(part, findings)?;
                self.documents.read_ahead(lines, findings)?;
            } else if line.number > self.skip
                && let Some(text) = self.json_in(line.text, is_cut)
            {
                self.release_held(None, findings)?;
                self.read_documents(Part { line: Line { text, ..line }, is_cut }, findings)?;
                self.documents.read_ahead(lines, findings)?;
            } else if is_cut {
                lines.put_back();
                lines.next_line()?.map_or(Ok(()), |line| self.read_line(line, findings))?;
            } else {
                self.read_line(line, findings)?;
            }
        }
        Ok(())
    }

    /// The part of a line that holds documents, or an array that is too long to take whole.
    #[inline]
    fn json_in<'b>(&self, text: &'b str, is_cut: bool) -> Option<&'b str> {
        if self.table.as_ref().is_some_and(|table| table.has_begun() || table.is_open()) {
            None
        } else if starts_with_document(text) || (is_cut && self.documents.is_array_of_ids(text)) {
            Some(text)
        } else {
            (!self.titles.has_ended()).then(|| assigned_array(text))?
        }
    }

    #[inline]
    fn read_line(&mut self, line: Line<'_>, findings: &mut Findings<'_>) -> Result<(), BadLine> {
        let Line { number, text } = line;
        if let Some(table) = self.table.as_mut().filter(|table| table.is_open())
            && table.go_on(line, &mut self.titles, findings)?
        {
            return Ok(());
        }
        // Fast path: nearly every line below the top is a row with an ID.
        if self.titles.has_ended() && self.numbered_header.as_deref() != Some(text) {
            let is_row = match &mut self.table {
                Some(table) => table.read_plain_row(line, &self.titles, findings)?,
                None => {
                    self.options.id_in(text).map(|id| findings.bare_id(number, id, text)).is_some()
                }
            };
            if is_row {
                return Ok(());
            }
        }
        let bare = unwrap(text);
        if bare.text.is_empty() && !bare.is_object_id && !text.contains('(') {
            return Ok(());
        }
        let is_at_top = !self.titles.has_ended();
        if is_at_top && self.other_format.is_none() {
            self.other_format = other_text_format(text).map(|it| BadLine::new(number, it));
        }
        self.release_held(Some(text), findings)?;

        if number <= self.skip && self.holds_long_id(text) {
            let cause = format!(
                "--skip would drop the ID in {}: skip fewer lines, or check this file without --skip",
                excerpt(text)
            );
            return Err(BadLine::new(number, cause));
        } else if is_decoration(text) {
            if matches!(bare.text, "[" | "]") && !self.table.as_ref().is_some_and(Table::has_begun)
            {
                self.documents.read(Part { line, is_cut: false }, findings)?;
            }
            findings.skipped(number, text);
        } else if text == END_OF_COPY && self.other_format.is_none() {
            // It shows that the export ran to its end, even if the table has no rows.
            findings.header(number, text);
        } else if number <= self.skip || self.numbered_header.as_deref() == Some(text) {
            findings.header(number, text);
        } else if is_at_top && self.may_be_numbered_header(text) {
            self.held = Some((number, text.into()));
        } else {
            self.read_row(line, findings)?;
        }
        Ok(())
    }

    fn read_row(&mut self, line: Line<'_>, findings: &mut Findings<'_>) -> Result<(), BadLine> {
        if let Some(table) = self.table.as_mut().filter(|_| !self.has_documents) {
            return table.read(line, &mut self.titles, findings);
        }
        let bare = unwrap(line.text);
        match AnyId::parse(bare, self.options.format) {
            Ok(id) => {
                self.titles.end();
                findings.bare_id(line.number, id, line.text);
                Ok(())
            }
            Err(_) if self.documents.is_array_of_ids(line.text) => {
                self.read_documents(Part { line, is_cut: false }, findings)
            }
            Err(cause) => self.skip_title(line, bare.text, &cause, findings),
        }
    }

    #[inline]
    fn read_documents(
        &mut self,
        part: Part<'_>,
        findings: &mut Findings<'_>,
    ) -> Result<(), BadLine> {
        self.titles.end();
        self.has_documents = true;
        self.documents.read(part, findings)
    }

    /// Fails with `cause` if the line of a list is no title.
    fn skip_title(
        &mut self,
        line @ Line { number, text }: Line<'_>,
        cell: &str,
        cause: &str,
        findings: &mut Findings<'_>,
    ) -> Result<(), BadLine> {
        let is_prompt = self.has_documents
            && cell.starts_with(char::is_alphabetic)
            && cell.ends_with('>')
            && !cell.contains(['{', '<']);
        if let Some(cause) = left_out(cell) {
            return Err(BadLine::new(number, cause));
        } else if is_prompt || is_row_of_types(text, cell) || self.titles.may_skip(line, cell) {
            findings.header(number, text);
            return Ok(());
        }
        let is_row = (Separator::is_any_in(text.trim().trim_matches(['|', '│']))
            && !has_thousands_separators(cell))
            || text
                .split(' ')
                .any(|word| unwrap(word).text != cell && self.options.is_long_id(word));
        let may_be_text = findings.tally.long_ids == 0
            && !self.has_documents
            && !cell.contains(' ')
            && may_be_key(cell)
            && !cause.contains("give --format");
        let advice = match is_row {
            _ if text.contains('\0') => String::new(),
            _ if without_guard(cell).is_some_and(|id| self.options.is_long_id(id)) => {
                " (if R or a spreadsheet wrote this table, give --column 1)".into()
            }
            true if self.titles.has_ended() || !cell.contains(' ') => {
                " (for a table, give --column)".into()
            }
            true => format!(" (for a table, give --column; for a title, --skip {number})"),
            false if may_be_text => self.titles.advice(number, cell) + LIST_AS_TEXT,
            false => self.titles.advice(number, cell),
        };
        let cause = safe_cause(text, cause);
        Err(BadLine::new(number, format!("{} is not an ID: {cause}{advice}", excerpt(text.trim()))))
    }

    /// Whether `text`, read as a row, would give an ID of full length.
    fn holds_long_id(&self, text: &str) -> bool {
        let is_long = |cell: &str| self.options.is_long_id(cell);
        if starts_with_document(text) || text.starts_with('[') {
            return text.split(['"', '\'', ':', ',', '[', ']', '}']).any(is_long);
        }
        let Some(index) = self.options.column.as_ref().and_then(|column| column.index()) else {
            return is_long(text);
        };
        let in_cells = |it| Cells::of(text, it).get(text, index).is_some_and(is_long);
        Separator::MARKS.into_iter().any(in_cells)
            || text.split_whitespace().nth(index).is_some_and(is_long)
    }

    /// Whether `text` is what pandas writes above columns that have no names: `0,1`, or `,0,1` if
    /// the rows have an index.
    fn may_be_numbered_header(&self, text: &str) -> bool {
        let is_one_cell = self.table.is_none();
        let mut numbers = cells_of(text).filter(|cell| !cell.is_empty()).zip(0_u32..).peekable();
        numbers.peek().is_some()
            && numbers
                .all(|(cell, number)| cell == number.to_string() && !(is_one_cell && number > 0))
            && self.options.column.as_ref().is_none_or(|column| column.index().is_some())
    }

    /// Reads the held line as a row if it is like the `next` one, and otherwise as a header.
    fn release_held(
        &mut self,
        next: Option<&str>,
        findings: &mut Findings<'_>,
    ) -> Result<(), BadLine> {
        let Some((number, text)) = self.held.take() else { return Ok(()) };
        let is_one_cell = cells_of(&text).count() == 1;
        let is_like = |next| {
            !self.holds_long_id(next)
                && (is_one_cell || cells_of(next).all(|it| it.parse::<i64>().is_ok()))
        };
        if text.starts_with(['0', '"']) && next.map_or(is_one_cell, is_like) {
            return self.read_row(Line { number, text: &text }, findings);
        }
        findings.header(number, &text);
        self.numbered_header = Some(text);
        Ok(())
    }

    fn finish(&mut self, findings: &mut Findings<'_>) -> Result<(), BadLine> {
        self.release_held(None, findings)?;
        self.documents.finish()?;
        if let Some(table) = &mut self.table {
            table.finish(&mut self.titles, findings)?;
        }
        self.titles.finish()
    }
}

fn cells_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(Separator::MARKS.map(Separator::char)).map(|cell| unwrap(cell).text)
}
