//! Reads one column of a table: it joins lines into rows, finds the header, and reports each row.

use super::cells::{Cells, Ending, MAX_COLUMNS, Separator};
use super::decoration::{is_decoration, is_row_of_types, left_out};
use super::findings::{Findings, Found, Id};
use super::options::{Column, Options, Quotes, Risk};
use super::shape::{Gap, Shape};
use super::spaced::Spaced;
use super::titles::Titles;
use super::value::{Type, quoted};
use crate::any_id::AnyId;
use crate::echo::{excerpt, without_secrets};
use crate::lines::{BadLine, Line, MAX_LINE};
use crate::wrapping::unwrap;

const IF_UNQUOTED: &str = "if the file's quotes are only text, give --quotes none";

#[derive(Clone)]
pub(super) struct Table<'a> {
    column: &'a Column,
    options: &'a Options,
    /// The separator that `--separator` or a `sep=` line has set.
    stated: Option<Separator>,
    /// The last line above the rows.
    title: Option<Title>,
    /// Known from the first row on.
    shape: Option<Shape>,
    cells: Cells,
    open: Option<OpenRow>,
}

#[derive(Clone)]
struct Title {
    number: u64,
    text: String,
    /// `None` if it is one cell.
    separator: Option<Separator>,
    names_column: bool,
}

/// A row whose last quote has not been closed yet.
#[derive(Clone)]
struct OpenRow {
    number: u64,
    text: String,
    /// The table's shape, if its quotes may be only text.
    unquoted: Option<Shape>,
    /// Its first line is a whole row in that shape.
    began_as_row: bool,
    is_one_line: bool,
}

impl<'a> Table<'a> {
    pub(super) fn new(column: &'a Column, options: &'a Options) -> Self {
        let (stated, cells) = (options.separator, Cells::of("", Separator::Comma));
        Self { column, options, stated, title: None, shape: None, cells, open: None }
    }

    /// Whether a header or a row has been seen.
    pub(super) fn has_begun(&self) -> bool {
        let is_header = |title: &Title| {
            title.names_column || (title.separator.is_some() && self.column.index().is_some())
        };
        self.shape.is_some() || self.title.as_ref().is_some_and(is_header)
    }

    pub(super) fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Reads `line` if it is a whole row with an ID and no doubtful quote, and says whether it was.
    #[inline]
    pub(super) fn read_plain_row(&mut self, line: Line<'_>, findings: &mut Findings<'_>) -> bool {
        let Some(shape @ Shape { gap: Gap::Separator { separator, .. }, .. }) = &self.shape else {
            return false;
        };
        let has_quotes = self.options.quotes != Some(Quotes::None);
        let is_whole = self.cells.split(line.text, *separator, has_quotes) == Ending::Whole;
        let id = self.id_in(shape, line.text, &self.cells).filter(|_| is_whole);
        id.map(|id| self.report(shape, line, Id::Known(id), findings)).is_some()
    }

    /// Reads a line that is not blank, and does not belong to an open row.
    pub(super) fn read(
        &mut self,
        line @ Line { number, text }: Line<'_>,
        titles: &mut Titles,
        findings: &mut Findings<'_>,
    ) -> Result<(), BadLine> {
        let separator = match self.shape.as_ref().map(|shape| &shape.gap) {
            Some(Gap::Spaces(_)) => return self.read_row(line, titles, findings),
            Some(Gap::Separator { separator, .. }) => *separator,
            None => match declared_separator(text) {
                Some(declared) => {
                    self.stated.get_or_insert(declared);
                    findings.skipped(number, text);
                    return Ok(());
                }
                None => self.stated.unwrap_or_else(|| self.guess_separator(text)),
            },
        };
        let quotes = self.options.quotes;
        let ending = self.cells.split(text, separator, quotes != Some(Quotes::None));
        let is_sure = ending == Ending::Whole && self.shape.is_none();
        let unquoted = (quotes.is_none() && !is_sure).then(|| self.unquoted_shape(line)).flatten();
        let is_row = (unquoted.as_ref())
            .is_some_and(|shape| self.id_in(shape, text, &self.unquoted_cells(text)).is_some());
        match ending {
            Ending::Open => {
                // Where nothing is quoted, a separator inside a cell makes a row too wide.
                let has_long_id = |shape: &Shape| self.has_long_id(shape, text);
                let unquoted = unquoted
                    .filter(|it| is_row || (separator.is_often_unquoted() && has_long_id(it)));
                self.open = Some(OpenRow {
                    number,
                    text: text.into(),
                    unquoted,
                    began_as_row: is_row,
                    is_one_line: true,
                });
                return Ok(());
            }
            // A title may hold a stray quote too. No row is lost, since this line is read alone.
            _ if is_row || (ending == Ending::StrayQuote && !self.has_begun()) => {
                self.cells.split(text, separator, false);
            }
            Ending::StrayQuote => return Err(stray_quote(number)),
            Ending::Whole => {}
        }
        self.read_row(line, titles, findings)
    }

    /// Offers `line` to the open row. Returns `false` if that row has turned out to end before it.
    pub(super) fn go_on(
        &mut self,
        line: Line<'_>,
        titles: &mut Titles,
        findings: &mut Findings<'_>,
    ) -> Result<bool, BadLine> {
        let Some(mut open) = self.open.take() else { return Ok(false) };
        let is_often_unquoted = self.cells.separator.is_often_unquoted();
        if let Some(shape) = &open.unquoted {
            let is_row = self.id_in(shape, line.text, &self.unquoted_cells(line.text)).is_some();
            let is_footer = is_decoration(line.text) && line.text.starts_with('(');
            if is_often_unquoted && open.is_one_line && open.began_as_row && (is_row || is_footer) {
                return self.read_unquoted(&open, titles, findings).map(|()| false);
            } else if (is_row && is_often_unquoted)
                || ((is_row || is_often_unquoted) && self.has_long_id(shape, line.text))
            {
                let cause = format!(
                    "a quoted cell takes in line {}, which looks like a row: {IF_UNQUOTED}, or else --quotes csv",
                    line.number
                );
                return Err(BadLine::new(open.number, cause));
            }
        }
        if open.text.len() + line.text.len() > MAX_LINE {
            let cause = format!("a quote is still open after {} MiB", MAX_LINE >> 20);
            return Err(BadLine::new(open.number, cause));
        }
        open.text.extend(["\n", line.text]);
        match self.cells.resume(&open.text) {
            Ending::Open => self.open = Some(OpenRow { is_one_line: false, ..open }),
            Ending::StrayQuote => return Err(stray_quote(open.number)),
            Ending::Whole => {
                self.read_row(Line { number: open.number, text: &open.text }, titles, findings)?;
            }
        }
        Ok(true)
    }

    /// Fails if a quote is open, or if the file had only titles and none of them names the column.
    pub(super) fn finish(
        &mut self,
        titles: &mut Titles,
        findings: &mut Findings<'_>,
    ) -> Result<(), BadLine> {
        if let Some(open) = self.open.take() {
            if !(open.is_one_line && open.began_as_row && self.cells.separator.is_often_unquoted())
            {
                let cause = format!("a quote is never closed: {IF_UNQUOTED}");
                return Err(BadLine::new(open.number, cause));
            }
            self.read_unquoted(&open, titles, findings)?;
        }
        match titles.lone_title().filter(|_| self.column.name().is_some()) {
            Some(title) if self.aligned_shape().is_none() => Err(self.missing(title)),
            Some(_) => {
                titles.end();
                Ok(())
            }
            None => Ok(()),
        }
    }

    fn unquoted_cells(&self, text: &str) -> Cells {
        let mut cells = self.cells.clone();
        cells.split(text, cells.separator, false);
        cells
    }

    /// Whether the ID's column has one of full length, if quotes are only text, at any width of the row.
    fn has_long_id(&self, shape: &Shape, text: &str) -> bool {
        let cell = self.unquoted_cells(text).get(text, shape.index);
        cell.is_some_and(|cell| self.options.is_long_id(cell))
    }

    fn unquoted_shape(&self, line: Line<'_>) -> Option<Shape> {
        self.shape.clone().or_else(|| self.separated_shape(line, &self.unquoted_cells(line.text)))
    }

    fn read_unquoted(
        &mut self,
        open: &OpenRow,
        titles: &mut Titles,
        findings: &mut Findings<'_>,
    ) -> Result<(), BadLine> {
        self.cells = self.unquoted_cells(&open.text);
        self.read_row(Line { number: open.number, text: &open.text }, titles, findings)
    }

    fn guess_separator(&self, text: &str) -> Separator {
        let present = || Separator::all_in(text);
        let above = self.title.as_ref().and_then(|title| title.separator);
        let shows_name = |&it: &Separator| !self.named_in(text, &Cells::of(text, it)).is_empty();
        let is_from_r = (text.starts_with('"') && text.contains("\" "))
            || (text.starts_with("1 ") && !text.contains("  "));
        (above.filter(|_| self.title.as_ref().is_some_and(|title| title.names_column)))
            .or_else(|| present().find(shows_name))
            .or_else(|| present().find(|&separator| Some(separator) == above))
            .or_else(|| present().next())
            .or(is_from_r.then_some(Separator::Space))
            .or(above)
            .unwrap_or(Separator::Comma)
    }

    fn named_in(&self, text: &str, cells: &Cells) -> Vec<usize> {
        self.column.matches(|| cells.all(text))
    }

    #[inline]
    fn id_in<'b>(&self, shape: &Shape, row: &'b str, cells: &Cells) -> Option<AnyId<'b>> {
        self.options.id_in(shape.cell(row, cells)?)
    }

    #[inline]
    fn report(&self, shape: &Shape, row: Line<'_>, id: Id<'_>, findings: &mut Findings<'_>) {
        let content = &|| shape.content(row.text, &self.cells);
        findings.row(Found { line: row.number, id, stored: Type::Unknown, content });
    }

    /// Reads a whole row, which `cells` has split.
    fn read_row(
        &mut self,
        row @ Line { number, text }: Line<'_>,
        titles: &mut Titles,
        findings: &mut Findings<'_>,
    ) -> Result<(), BadLine> {
        let is_spaced = matches!(self.shape, Some(Shape { gap: Gap::Spaces(_), .. }));
        if !is_spaced && self.cells.width() > MAX_COLUMNS {
            return Err(BadLine::new(
                number,
                format!("the row has more than {MAX_COLUMNS} columns"),
            ));
        }
        let is_blank = !is_spaced && self.cells.all(text).all(|cell| unwrap(cell).text.is_empty());
        if is_blank || (self.shape.is_none() && !self.find_shape(row, titles, findings)?) {
            return Ok(());
        }
        let Some(shape) = &self.shape else { return Ok(()) };
        titles.end();
        let cell = shape.cell(text, &self.cells);
        if let Some(id) = cell.and_then(|cell| self.options.id_in(cell)) {
            self.report(shape, row, Id::Known(id), findings);
            return Ok(());
        }
        let is_header = self.title.as_ref().is_some_and(|title| title.text == text);
        if is_header
            || is_row_of_types(text, cell.unwrap_or_default())
            || self.is_title(row, titles)
        {
            findings.skipped(number, text);
            return Ok(());
        }
        let cell = cell.ok_or_else(|| BadLine::new(number, shape.misfit(text, &self.cells)))?;
        let (bare, mut bad) = (unwrap(cell), BadLine::new(number, self.not_an_id(text, cell)));
        if bare.text.is_empty() || findings.tally.has_known_ids || left_out(bare.text).is_some() {
            return Err(bad);
        } else if !self.options.allows(Risk::Mixed) {
            bad.cause += " (to compare a column of other values as text, give --allow mixed)";
            return Err(bad);
        }
        findings.tally.other_in_column.get_or_insert(bad);
        self.report(shape, row, Id::Other(&quoted(bare.text)), findings);
        Ok(())
    }

    /// Returns `true` if `row` is the first row, and otherwise skips it as a title.
    fn find_shape(
        &mut self,
        row @ Line { number, text }: Line<'_>,
        titles: &mut Titles,
        findings: &mut Findings<'_>,
    ) -> Result<bool, BadLine> {
        let separated = self.separated_shape(row, &self.cells);
        let title = self.title.as_ref();
        // Single spaces are tried last, because any title has them too.
        let header = title.map(|it| &*it.text).or((!Separator::is_any_in(text)).then_some(text));
        let spaced = (header.filter(|_| self.stated.is_none()).into_iter())
            .flat_map(|header| Shape::spaced(header, title.is_none(), self.column))
            // If a row was skipped as a title, its ID would be missed.
            .filter(|it| !titles.all().any(|title| self.id_in(it, title, &self.cells).is_some()));
        let mut shapes: Vec<_> = separated.iter().cloned().chain(spaced).collect();
        if title.is_some_and(|title| Spaced::is_aligned(&title.text)) && separated.is_some() {
            shapes.rotate_left(1);
        }
        // Under a header, a line is a row even if its ID is damaged.
        let is_under_header = |shape: &Shape| {
            title.is_some_and(|title| title.names_column) || shape.has_wide_header()
        };
        self.shape = (shapes.into_iter().find(|it| self.id_in(it, text, &self.cells).is_some()))
            .or_else(|| separated.clone().filter(is_under_header))
            .or_else(|| self.aligned_shape());
        if self.shape.is_some() {
            return Ok(true);
        }

        let named = self.named_in(text, &self.cells).len();
        let cell = separated.as_ref().and_then(|shape| shape.cell(text, &self.cells));
        if named > 1 {
            let cause = format!("several columns are named {}: give a number", self.column);
            return Err(BadLine::new(number, cause));
        } else if named == 1 {
            titles.end();
        } else if is_row_of_types(text, cell.unwrap_or_default()) {
            findings.skipped(number, text);
            return Ok(false);
        } else if !self.is_title(row, titles) {
            let Some(shape) = separated else {
                return Err(self.missing(titles.lone_title().unwrap_or(row)));
            };
            if self.options.allows(Risk::Mixed) {
                self.shape = Some(shape);
                return Ok(true);
            }
            let cause =
                cell.map_or_else(|| shape.misfit(text, &self.cells), |it| self.not_an_id(text, it));
            return Err(BadLine::new(
                number,
                cause + titles.advice(cell.unwrap_or_default().trim()),
            ));
        }
        let filled = self.cells.all(text).filter(|cell| !cell.trim().is_empty()).count();
        let has_separator = filled > 1 || (named == 1 && self.cells.width() > 1);
        let separator = has_separator.then_some(self.cells.separator);
        self.title = Some(Title { number, text: text.into(), separator, names_column: named == 1 });
        findings.header(number, text);
        Ok(false)
    }

    fn separated_shape(&self, row: Line<'_>, cells: &Cells) -> Option<Shape> {
        let title = self.title.as_ref().map(|it| Line { number: it.number, text: &it.text });
        Shape::separated(title, row, cells, self.column, self.options)
    }

    /// The shape under an aligned header that names the column, whether or not an ID follows.
    fn aligned_shape(&self) -> Option<Shape> {
        let is_usable = self.stated.is_none() && self.column.name().is_some();
        let header = self.title.as_ref().filter(|it| is_usable && Spaced::is_aligned(&it.text))?;
        Shape::spaced(&header.text, false, self.column).next()
    }

    /// This goes by the cell in the ID's column, or by the first if that one is empty or unknown.
    fn is_title(&self, row: Line<'_>, titles: &mut Titles) -> bool {
        let cell = self.column.index().and_then(|index| self.cells.get(row.text, index));
        let cell = match self.shape {
            Some(_) => Some(row.text),
            None => cell.filter(|it| !it.trim().is_empty()).or(self.cells.get(row.text, 0)),
        };
        titles.may_skip(row, unwrap(cell.unwrap_or_default()).text)
    }

    fn not_an_id(&self, row: &str, cell: &str) -> String {
        if !without_secrets(row).contains(cell) {
            return format!("{} has no ID in column {}", excerpt(row), self.column);
        }
        let bare = unwrap(cell);
        let cause = left_out(bare.text).map(String::from);
        let cause = cause.or_else(|| AnyId::parse(bare, self.options.format).err());
        let (cell, column) = (excerpt(cell.trim()), self.column);
        format!("{cell} in column {column} is not an ID: {}", cause.unwrap_or_default())
    }

    fn missing(&self, first: Line<'_>) -> BadLine {
        let (column, text) = (self.column, excerpt(first.text));
        BadLine::new(first.number, format!("no column is named {column}: the file starts {text}"))
    }
}

/// The separator in a line such as `sep=;`, which is how Excel declares it.
fn declared_separator(line: &str) -> Option<Separator> {
    // With only an opening quote, the line starts a cell that goes on below.
    let line = line.trim_matches(' ');
    let line = line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(line);
    let named = line.strip_prefix("sep=")?.parse::<char>().ok()?;
    Separator::MARKS.into_iter().find(|it| it.char() == named)
}

fn stray_quote(line: u64) -> BadLine {
    let cause = "a quoted cell has a stray quote: write one inside it as \"\", or";
    BadLine::new(line, format!("{cause} {IF_UNQUOTED}"))
}
