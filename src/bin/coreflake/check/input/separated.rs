//! One column of a table whose cells have a separator between them, as in CSV.

use coreflake::Format;

use super::record::{Record, Separator};
use super::{Column, Found, Id, Options, Titles};
use crate::echo::excerpt;
use crate::lines::{BadLine, Line};
use crate::wrapping::unwrap;

/// The table's structure, taken from its header, or from its first data row if the column was
/// chosen by number.
struct Shape {
    separator: Separator,
    index: usize,
    width: usize,
    line: u64,
    header: Option<String>,
}

pub(super) struct Separated<'a> {
    column: &'a Column,
    format: Format,
    /// The separator that `--separator` or a `sep=` line has set.
    stated: Option<Separator>,
    /// The separator and width of the last skipped line that may be the header.
    possible_header: Option<(Separator, usize)>,
    /// The header, if it only numbers the columns. Its cells would pass for IDs.
    numbered_header: Option<String>,
    shape: Option<Shape>,
}

impl<'a> Separated<'a> {
    pub(super) fn new(column: &'a Column, options: &Options) -> Self {
        Self {
            column,
            format: options.format,
            stated: options.separator,
            possible_header: None,
            numbered_header: None,
            shape: None,
        }
    }

    /// Whether neither a header nor a data row has been seen yet.
    pub(super) fn is_unknown(&self) -> bool {
        self.shape.is_none() && self.possible_header.is_none()
    }

    /// Starts `record` with `line` and returns `true`. Returns `false` instead for a line such as
    /// `sep=;`, which is how Excel declares the separator.
    pub(super) fn start(&mut self, line: Line<'_>, record: &mut Record) -> Result<bool, BadLine> {
        if let Some(shape) = &self.shape {
            return record.start(line, shape.separator).map(|()| true);
        }
        let named = line.text.trim_matches(['"', ' ']).strip_prefix("sep=").map(str::as_bytes);
        if let Some(named) = Separator::ALL.into_iter().find(|it| named == Some(&[it.byte()])) {
            self.stated.get_or_insert(named);
            return Ok(false);
        }
        let separator = match self.stated {
            Some(stated) => stated,
            None => self.guess_separator(line, record),
        };
        record.start(line, separator).map(|()| true)
    }

    fn guess_separator(&self, line: Line<'_>, scratch: &mut Record) -> Separator {
        let present = || Separator::all_in(line.text);
        let possible_header = self.possible_header.map(|(separator, _)| separator);
        let shows_name = |&separator: &Separator| {
            scratch.start(line, separator).is_ok()
                && !self.column.matches(|| scratch.cells()).is_empty()
        };
        (present().find(shows_name))
            .or_else(|| present().find(|&separator| Some(separator) == possible_header))
            .or_else(|| present().next())
            .or(possible_header)
            .unwrap_or(Separator::Comma)
    }

    pub(super) fn read(
        &mut self,
        record: &Record,
        titles: &mut Titles,
        report: impl FnOnce(Found<'_>),
    ) -> Result<(), BadLine> {
        let id = match (&self.shape, self.column) {
            _ if record.is_blank() => return Ok(()),
            _ if self.numbered_header.as_deref() == Some(record.line().text) => None,
            (Some(shape), _) => self.read_row(shape, record, titles)?,
            (None, Column::Name(_)) => self.seek_header(record, titles).map(|()| None)?,
            (None, Column::Number(number)) => self.seek_row(number.get() - 1, record, titles)?,
        };
        report(id.map_or_else(|| Found::Skipped(record.line().text), Found::Id));
        Ok(())
    }

    fn seek_header(&mut self, record: &Record, titles: &mut Titles) -> Result<(), BadLine> {
        match self.column.matches(|| record.cells())[..] {
            [index] => self.set_shape(index, record, titles),
            [] if is_title(record, None, titles) => {}
            [] => return Err(self.missing(titles.lone_title().unwrap_or(record.line()))),
            _ => {
                let column = self.column;
                return Err(
                    record.error(format!("several columns are named {column}: give a number"))
                );
            }
        }
        Ok(())
    }

    fn seek_row(
        &mut self,
        index: usize,
        record: &Record,
        titles: &mut Titles,
    ) -> Result<Option<Id>, BadLine> {
        let form = (record.separator(), record.width());
        if self.possible_header.is_none() && is_numbered_header(record) {
            (self.possible_header, self.numbered_header) =
                (Some(form), Some(record.line().text.into()));
            return Ok(None);
        }
        match self.id_in(record, index) {
            Ok(id) => {
                self.set_shape(index, record, titles);
                Ok(Some(id))
            }
            // A line with the same separator and width as the header above it is a data row, so it
            // must not be skipped as a title.
            Err(_)
                if self.possible_header != Some(form) && is_title(record, Some(index), titles) =>
            {
                if record.cells().filter(|cell| !cell.trim().is_empty()).count() > 1 {
                    self.possible_header = Some(form);
                }
                Ok(None)
            }
            Err(cause) => {
                Err(record
                    .error(cause + titles.advice(record.cell(index).unwrap_or_default().trim())))
            }
        }
    }

    fn set_shape(&mut self, index: usize, record: &Record, titles: &mut Titles) {
        let Line { number, text } = record.line();
        let header = matches!(self.column, Column::Name(_)).then(|| text.into());
        let (separator, width) = (record.separator(), record.width());
        self.shape = Some(Shape { separator, index, width, line: number, header });
        titles.end();
    }

    fn read_row(
        &self,
        shape: &Shape,
        record: &Record,
        titles: &mut Titles,
    ) -> Result<Option<Id>, BadLine> {
        // If the row has a different number of cells, the ID may be in another one or be cut short.
        let id = if record.width() == shape.width {
            self.id_in(record, shape.index)
        } else {
            let (found, Shape { width, line, .. }) = (record.width(), shape);
            let text = excerpt(record.line().text);
            Err(format!("line {line} has {width} columns, but {text} has {found}"))
        };
        match id {
            Ok(id) => Ok(Some(id)),
            Err(_) if shape.header.as_deref() == Some(record.line().text) => Ok(None),
            Err(_) if is_title(record, Some(shape.index), titles) => Ok(None),
            Err(cause) => Err(record.error(cause)),
        }
    }

    fn id_in(&self, record: &Record, index: usize) -> Result<Id, String> {
        let column = self.column;
        let Some(cell) = record.cell(index) else {
            return Err(format!("{} has no column {column}", excerpt(record.line().text)));
        };
        Id::parse(unwrap(cell), self.format)
            .map_err(|cause| format!("{} in column {column} is not an ID: {cause}", excerpt(cell)))
    }

    /// Fails if the file had only titles and none of them names the column.
    pub(super) fn finish(&self, titles: &Titles) -> Result<(), BadLine> {
        match (titles.lone_title(), self.column) {
            (Some(title), Column::Name(_)) => Err(self.missing(title)),
            _ => Ok(()),
        }
    }

    fn missing(&self, first: Line<'_>) -> BadLine {
        let (column, text) = (self.column, excerpt(first.text));
        BadLine::new(first.number, format!("no column is named {column}: the file starts {text}"))
    }
}

/// Whether the row is `,0,1,2`, which pandas writes above an index and columns that have no names.
fn is_numbered_header(record: &Record) -> bool {
    let mut numbers =
        record.cells().map(str::trim).filter(|cell| !cell.is_empty()).zip(0u32..).peekable();
    record.cell(0).is_some_and(|cell| cell.trim().is_empty())
        && numbers.peek().is_some()
        && numbers.all(|(cell, number)| cell == number.to_string())
}

/// Whether the row can be skipped as a title. The decision is based on the cell in the ID column,
/// or on the first cell if that one is empty or unknown.
fn is_title(record: &Record, index: Option<usize>, titles: &mut Titles) -> bool {
    let cell = index.and_then(|index| record.cell(index)).filter(|cell| !cell.trim().is_empty());
    titles.may_skip(record.line(), unwrap(cell.or(record.cell(0)).unwrap_or_default()).text)
}
