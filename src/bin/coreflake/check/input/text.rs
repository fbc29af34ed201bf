//! Hands each line of a text file to the reader that it belongs to.

use std::io::Read;

use super::documents::{Documents, assigned_array, starts_with_document};
use super::field::Field;
use super::record::{Record, Separator};
use super::spaced::Spaced;
use super::table::Table;
use super::{Found, Id, Options, Source, Titles, hints, is_decoration};
use crate::echo::excerpt;
use crate::lines::{BadLine, Line, Lines, Piece};
use crate::wrapping::{BOX_BORDERS, unwrap};

pub(super) struct TextFile<'a, R> {
    options: &'a Options,
    report: R,
    titles: Titles,
    documents: Documents<'a>,
    table: Option<Table<'a>>,
    spaced: Option<Spaced>,
    /// The last title, with its indentation. It may be the header of a table set apart by spaces.
    last_title: Option<String>,
    is_boxed: bool,
    has_documents: bool,
    /// What to say if reading fails, once a line has shown that the file is in another format.
    other_format: Option<BadLine>,
}

impl<'a, R: FnMut(u32, Found<'_>)> TextFile<'a, R> {
    pub(super) fn new(options: &'a Options, report: R) -> Self {
        Self {
            options,
            report,
            titles: Titles::new(options.format),
            documents: Documents::new(Field::new(options), options.format),
            table: options.column.as_ref().map(|column| Table::new(column, options)),
            spaced: None,
            last_title: None,
            is_boxed: false,
            has_documents: false,
            other_format: None,
        }
    }

    pub(super) fn read(mut self, input: impl Read, record: &mut Record) -> Result<Source, BadLine> {
        let outcome = self.read_lines(input, record).and_then(|()| self.finish());
        match self.other_format {
            Some(advice) if outcome.is_err() || !self.titles.has_ended() => Err(advice),
            _ => outcome,
        }
    }

    fn read_lines(&mut self, input: impl Read, record: &mut Record) -> Result<(), BadLine> {
        let mut lines = Lines::new(input).map_err(|error| BadLine::new(1, error))?;
        while let Some(piece) = lines.next_piece()? {
            if self.documents.is_open() {
                self.documents.read(piece, &mut self.report)?;
            } else if self.read_line(piece, record)? {
                record.finish(&mut lines)?;
                self.read_row(record)?;
            }
        }
        Ok(())
    }

    /// Returns `true` if the line has begun a row of a table in `record`.
    #[inline]
    fn read_line(&mut self, piece: Piece<'_>, record: &mut Record) -> Result<bool, BadLine> {
        let Line { number, text } = piece.line;
        let bare = unwrap(text);
        if bare.text.is_empty() && !bare.is_object_id && !text.contains('(') {
            return piece.whole().map(|_| false);
        }
        let is_at_top = !self.titles.has_ended();
        if is_at_top && self.other_format.is_none() {
            self.other_format = hints::other_format(text).map(|it| BadLine::new(number, it));
        }
        let may_be_json =
            self.table.as_ref().is_none_or(Table::is_unknown) && self.spaced.is_none();

        if number <= self.options.skip || is_decoration(text) {
            if matches!(bare.text, "[" | "]") && may_be_json {
                self.documents.read(piece, &mut self.report)?;
            }
            (self.report)(number, Found::Skipped(piece.whole()?.text));
        } else if may_be_json && starts_with_document(text) {
            self.read_documents(piece)?;
        } else if let Some(text) =
            (may_be_json && is_at_top).then(|| assigned_array(text)).flatten()
        {
            self.read_documents(Piece { line: Line { number, text }, ..piece })?;
        } else if self.table.is_some() {
            return self.start_row(piece.whole()?, record);
        } else {
            match Id::parse(bare, self.options.format) {
                Ok(id) if !piece.is_cut => {
                    self.titles.end();
                    (self.report)(number, Found::Id(id));
                }
                _ if self.documents.is_array_of_ids(text) => self.read_documents(piece)?,
                outcome => {
                    self.skip_title(piece.whole()?, bare.text, outcome.err().unwrap_or_default())?
                }
            }
        }
        Ok(false)
    }

    fn read_documents(&mut self, piece: Piece<'_>) -> Result<(), BadLine> {
        self.titles.end();
        self.has_documents = true;
        self.documents.read(piece, &mut self.report)
    }

    /// Fails with `cause` if the line of a list is no title.
    fn skip_title(&mut self, line: Line<'_>, cell: &str, cause: String) -> Result<(), BadLine> {
        let is_prompt = self.has_documents
            && cell.starts_with(char::is_alphabetic)
            && cell.ends_with('>')
            && !cell.contains(['{', '<']);
        if is_prompt || self.titles.may_skip(line, cell) {
            (self.report)(line.number, Found::Skipped(line.text));
            return Ok(());
        }
        let has_separator =
            Separator::all_in(line.text).next().is_some() || cell.contains(BOX_BORDERS);
        let is_long_id =
            |word: &str| word.len() > 10 && Id::parse(unwrap(word), self.options.format).is_ok();
        let advice = if line.text.contains('\0') {
            " (is this a text file?)"
        } else if (has_separator && !hints::has_thousands_separators(cell))
            || cell.split(' ').any(is_long_id)
        {
            match !self.titles.has_ended() && cell.contains(' ') {
                true => " (for a table, give --column; for a title, --skip)",
                false => " (for a table, give --column)",
            }
        } else {
            self.titles.advice(cell)
        };
        let text = excerpt(line.text.trim());
        Err(BadLine::new(line.number, format!("{text} is not an ID: {cause}{advice}")))
    }

    fn start_row(&mut self, line: Line<'_>, record: &mut Record) -> Result<bool, BadLine> {
        let Some(table) = &mut self.table else { return Ok(false) };
        if table.is_unknown() && self.spaced.is_none() {
            self.is_boxed |= line.text.contains(BOX_BORDERS);
            if !self.is_boxed && self.last_title.as_deref().is_some_and(Spaced::is_aligned) {
                let has_separator = Separator::all_in(line.text).next().is_some();
                self.spaced = (self.detect_spaced(line.text))
                    .or_else(|| self.named_by_last_title().filter(|_| !has_separator));
            }
        }
        if self.spaced.is_some() {
            return self.read_spaced(line).map(|()| false);
        }
        // The CSV parser needs a separator of one byte.
        let unboxed =
            self.is_boxed.then(|| line.text.trim_matches(BOX_BORDERS).replace(BOX_BORDERS, "\t"));
        let text = unboxed.as_deref().unwrap_or(line.text);
        let Some(table) = &mut self.table else { return Ok(false) };
        let has_started = table.start(Line { text, ..line }, record)?;
        if !has_started {
            (self.report)(line.number, Found::Skipped(line.text));
        }
        Ok(has_started)
    }

    fn read_row(&mut self, record: &Record) -> Result<(), BadLine> {
        let Some(table) = &mut self.table else { return Ok(()) };
        let (line, is_unknown) = (record.line(), table.is_unknown());
        let outcome = table.read(record, &mut self.titles, |found| {
            if is_unknown && let Found::Skipped(text) = found {
                self.last_title = Some(text.into());
            }
            (self.report)(line.number, found);
        });
        // Single spaces are tried last, because any title has them too.
        if outcome.is_err() && is_unknown && !self.is_boxed {
            self.spaced = self.detect_spaced(line.text).or_else(|| self.named_by_last_title());
        }
        if self.spaced.is_some() { self.read_spaced(line) } else { outcome }
    }

    fn detect_spaced(&self, row: &str) -> Option<Spaced> {
        let column = self.options.column.as_ref().filter(|_| self.options.separator.is_none())?;
        let has_separator = Separator::all_in(row).next().is_some();
        let header = self.last_title.as_deref().or((!has_separator).then_some(row))?;
        let mut readings = Spaced::readings(header, column, self.options.format);
        // If a row was skipped as a title, its ID would be missed.
        readings.find(|it| {
            it.id_in(row).is_ok() && !self.titles.all().any(|title| it.id_in(title).is_ok())
        })
    }

    /// The table whose aligned header names the column, whether or not an ID follows.
    fn named_by_last_title(&self) -> Option<Spaced> {
        let column = self.options.column.as_ref().filter(|column| column.name().is_some())?;
        let header = self.last_title.as_deref().filter(|title| Spaced::is_aligned(title))?;
        Spaced::readings(header, column, self.options.format).next()
    }

    fn read_spaced(&mut self, line: Line<'_>) -> Result<(), BadLine> {
        let Some(spaced) = &self.spaced else { return Ok(()) };
        self.titles.end();
        match spaced.id_in(line.text) {
            Ok(id) => (self.report)(line.number, Found::Id(id)),
            Err(_) if self.titles.may_skip(line, line.text) => {
                (self.report)(line.number, Found::Skipped(line.text));
            }
            Err(cause) => return Err(BadLine::new(line.number, cause)),
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<Source, BadLine> {
        self.documents.finish(&mut self.report)?;
        self.titles.finish()?;
        if let Some(table) = self.table.as_ref().filter(|_| self.named_by_last_title().is_none()) {
            table.finish(&self.titles)?;
        }
        // `mongoexport --type csv --fields _id` writes a table that needs no `--column`.
        let is_table = self.spaced.is_some()
            || self.table.as_ref().is_some_and(|table| !table.is_unknown())
            || (self.table.is_none() && self.titles.all().any(|title| unwrap(title).text == "_id"));
        Ok(if is_table { Source::Table } else { Source::Other })
    }
}
