//! Hands each line of a text file to the reader that it belongs to.

use std::io::Read;

use super::documents::{Documents, assigned_array, starts_with_document};
use super::field::Field;
use super::record::{Record, Separator};
use super::table::Table;
use super::{Found, Id, Options, Source, Titles, hints, is_decoration};
use crate::echo::excerpt;
use crate::lines::{BadLine, Line, Lines, Part};
use crate::wrapping::{BOX_BORDERS, unwrap};

pub(super) struct TextFile<'a, R> {
    options: &'a Options,
    report: R,
    titles: Titles,
    documents: Documents<'a>,
    table: Option<Table<'a>>,
    has_documents: bool,
    /// What to say if reading fails, once a line has shown that the file is in another format.
    other_format: Option<BadLine>,
}

impl<'a, R: FnMut(u64, Found<'_>)> TextFile<'a, R> {
    pub(super) fn new(options: &'a Options, report: R) -> Self {
        Self {
            options,
            report,
            titles: Titles::new(options.format),
            documents: Documents::new(Field::new(options), options.format),
            table: options.column.as_ref().map(|column| Table::new(column, options)),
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
        let mut lines = Lines::new(input, Default::default());
        while let Some(line) = lines.next_line()? {
            let piece = Part { line, is_cut: false };
            if self.documents.is_open() {
                self.documents.read(piece, &mut self.report)?;
            } else if self.read_line(piece, record)?
                && let Some(table) = &mut self.table
            {
                record.finish(&mut lines)?;
                table.read_row(record, &mut self.titles, &mut self.report)?;
            }
        }
        Ok(())
    }

    /// Returns `true` if the line has begun a row of a table in `record`.
    #[inline]
    fn read_line(&mut self, piece: Part<'_>, record: &mut Record) -> Result<bool, BadLine> {
        let Line { number, text } = piece.line;
        let bare = unwrap(text);
        if bare.text.is_empty() && !bare.is_object_id && !text.contains('(') {
            return Ok(false);
        }
        let is_at_top = !self.titles.has_ended();
        if is_at_top && self.other_format.is_none() {
            self.other_format = hints::other_format(text).map(|it| BadLine::new(number, it));
        }
        let may_be_json = self.table.as_ref().is_none_or(Table::is_unknown);

        if number <= self.options.skip || is_decoration(text) {
            if matches!(bare.text, "[" | "]") && may_be_json {
                self.documents.read(piece, &mut self.report)?;
            }
            (self.report)(number, Found::Skipped(piece.line.text));
        } else if may_be_json && starts_with_document(text) {
            self.read_documents(piece)?;
        } else if let Some(text) =
            (may_be_json && is_at_top).then(|| assigned_array(text)).flatten()
        {
            self.read_documents(Part { line: Line { number, text }, ..piece })?;
        } else if let Some(table) = &mut self.table {
            return table.start_row(piece.line, record, &mut self.titles, &mut self.report);
        } else if piece.is_cut {
            // Of the lines that are left, only an array may be this long.
            if !self.documents.is_array_of_ids(text) {}
            self.read_documents(piece)?;
        } else {
            match Id::parse(bare, self.options.format) {
                Ok(id) => {
                    self.titles.end();
                    (self.report)(number, Found::Id(id));
                }
                Err(_) if self.documents.is_array_of_ids(text) => self.read_documents(piece)?,
                Err(cause) => self.skip_title(piece.line, bare.text, cause)?,
            }
        }
        Ok(false)
    }

    fn read_documents(&mut self, piece: Part<'_>) -> Result<(), BadLine> {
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
        let has_separator = Separator::is_any_in(line.text) || cell.contains(BOX_BORDERS);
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

    fn finish(&mut self) -> Result<Source, BadLine> {
        self.documents.finish(&mut self.report)?;
        self.titles.finish()?;
        let is_table = match &self.table {
            Some(table) => table.finish(&self.titles).map(|()| !table.is_unknown())?,
            // `mongoexport --type csv --fields _id` writes a table that needs no `--column`.
            None => self.titles.all().any(|title| unwrap(title).text == "_id"),
        };
        Ok(if is_table { Source::Table } else { Source::Other })
    }
}
