//! Reads one column of a table: it joins lines into rows, finds the header, and reports each row.

mod errors;
mod second_quoting;

use self::errors::{IF_ESCAPED, IF_UNQUOTED, STRAY_QUOTE};
use super::cells::{Cells, Ending, MAX_COLUMNS, Quoting, Separator};
use super::decoration::{END_OF_COPY, is_decoration, is_row_of_types, left_out};
use super::findings::{Findings, Found, Id};
use super::options::{Column, Options, Risk};
use super::others::{is_name_of_key_column, may_be_key};
use super::shape::{Gap, Shape};
use super::spaced::Spaced;
use super::spelling::Spelling;
use super::titles::Titles;
use super::value::{Type, push_quoted};
use crate::any_id::AnyId;
use crate::lines::{BadLine, Line, MAX_LINE};
use crate::wrapping::{unwrap, without_guard};

/// This many rows show well enough whether a column holds IDs or other values.
const ENOUGH_ROWS: u64 = 1000;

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
    /// The last row ended in a backslash, so this line may be the rest of it.
    is_after_backslash: bool,
}

#[derive(Clone)]
struct Title {
    number: u64,
    text: String,
    /// `None` if it is one cell.
    separator: Option<Separator>,
    names_column: bool,
}

/// A row whose last cell goes on in the next line.
#[derive(Clone)]
struct OpenRow {
    number: u64,
    text: String,
    /// The table's shape, if the row may be meant in the second of the two quotings.
    second_shape: Option<Shape>,
    /// Its first line is a whole row in that shape.
    began_as_row: bool,
    is_one_line: bool,
}

impl OpenRow {
    fn line(&self) -> Line<'_> {
        Line { number: self.number, text: &self.text }
    }
}

impl<'a> Table<'a> {
    pub(super) fn new(column: &'a Column, options: &'a Options) -> Self {
        let cells = Cells::of("", Separator::Comma);
        Self {
            column,
            options,
            stated: options.separator,
            title: None,
            shape: None,
            cells,
            open: None,
            is_after_backslash: false,
        }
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

    /// Reads `line` if it is a whole row with an ID or a plain key, and no doubtful quote. Says
    /// whether it was.
    #[inline]
    pub(super) fn read_plain_row(
        &mut self,
        line: Line<'_>,
        titles: &Titles,
        findings: &mut Findings<'_>,
    ) -> Result<bool, BadLine> {
        let Some(shape @ Shape { gap: Gap::Separator { separator, .. }, .. }) = &self.shape else {
            return Ok(false);
        };
        let quoting = Quoting::first(self.options.quotes, *separator);
        if self.cells.split(line.text, *separator, quoting) != Ending::Whole {
            return Ok(false);
        }
        if let Some(id) = self.id_in(shape, line.text, &self.cells) {
            self.report(shape, line, Id::Known(id), findings);
        } else if let Some(key) = self.plain_key(shape, line.text, titles) {
            self.read_other(shape, line, key, findings)?;
        } else {
            return Ok(false);
        }
        self.is_after_backslash = line.text.ends_with('\\');
        Ok(true)
    }

    /// The key in `row`, if other values are allowed, and the row cannot be a header or a footer.
    fn plain_key<'b>(&self, shape: &Shape, row: &'b str, titles: &Titles) -> Option<&'b str> {
        let is_header = self.title.as_ref().is_some_and(|title| title.text == row)
            || titles.all().any(|title| title == row.trim());
        let is_word = |key: &&str| {
            key.starts_with(char::is_alphanumeric)
                && key.bytes().all(|byte| byte.is_ascii_graphic())
        };
        shape
            .cell(row, &self.cells)
            .filter(|key| self.options.allows(Risk::Mixed) && !is_header && is_word(key))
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
        let ending = self.cells.split(text, separator, Quoting::first(quotes, separator));
        let gives_id = || {
            let shape = self.separated_shape(line, &self.cells);
            shape.is_some_and(|shape| self.id_in(&shape, text, &self.cells).is_some())
        };
        let is_sure =
            ending == Ending::Whole && self.shape.is_none() && (quotes.is_none() || gives_id());
        let has_choice = !is_sure && !Quoting::second_choices(quotes).is_empty();
        let second_shape = has_choice.then(|| self.second_shape(line)).flatten();
        let is_row = second_shape.as_ref().is_some_and(|shape| self.is_second_row(shape, text));
        match ending {
            Ending::Open => {
                // Where nothing is quoted, a separator inside a cell makes a row too wide.
                let has_long_id = |shape: &Shape| self.has_long_id(shape, text);
                let second_shape = second_shape
                    .filter(|it| is_row || (separator.is_often_unquoted() && has_long_id(it)));
                self.open = Some(OpenRow {
                    number,
                    text: text.into(),
                    second_shape,
                    began_as_row: is_row,
                    is_one_line: true,
                });
                return Ok(());
            }
            _ if is_row => self.cells = self.second_cells(text).0,
            // A title may hold a stray quote too. No row is lost, since this line is read alone.
            Ending::StrayQuote if !self.has_begun() => {
                self.cells.split(text, separator, Quoting::NONE);
            }
            Ending::StrayQuote => return Err(self.bad_quote(STRAY_QUOTE, line)),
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
        if let Some(shape) = &open.second_shape {
            let is_row = self.is_second_row(shape, line.text);
            let is_footer = line.text == END_OF_COPY
                || (is_decoration(line.text) && line.text.starts_with('('));
            let is_in_doubt = (is_row && is_often_unquoted)
                || ((is_row || is_often_unquoted) && self.has_long_id(shape, line.text));
            if self.may_end(&open) && (is_row || is_footer || self.starts_row(shape, line.text)) {
                return self.read_in_second_quoting(&open, titles, findings).map(|()| false);
            } else if is_in_doubt && self.options.quotes.is_none() {
                let advice = if open.text.contains("\\\"") { IF_ESCAPED } else { IF_UNQUOTED };
                let cause = format!(
                    "a quoted cell takes in line {}, which looks like a row: {advice}, or else --quotes csv",
                    line.number
                );
                return Err(BadLine::new(open.number, cause));
            }
        }
        if open.text.len() + line.text.len() > MAX_LINE {
            let fault = format!("a quote is still open after {} MiB", MAX_LINE >> 20);
            return Err(self.bad_quote(&fault, open.line()));
        }
        open.text.extend(["\n", line.text]);
        match self.cells.resume(&open.text) {
            Ending::Open => self.open = Some(OpenRow { is_one_line: false, ..open }),
            Ending::StrayQuote => return Err(self.bad_quote(STRAY_QUOTE, open.line())),
            Ending::Whole => {
                self.read_row(open.line(), titles, findings)?;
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
            if !self.may_end(&open) {
                return Err(self.bad_quote("a quote is never closed", open.line()));
            }
            self.read_in_second_quoting(&open, titles, findings)?;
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
        let cell = shape.cell(row, cells)?;
        self.options.id_in(cell).or_else(|| {
            // With no header above it, a short one such as `x1` may be a header itself.
            let id = self.options.id_in(without_guard(cell.trim())?)?;
            (shape.has_header() || id.bits.has_full_length()).then_some(id)
        })
    }

    #[inline]
    fn report(&self, shape: &Shape, row: Line<'_>, id: Id<'_>, findings: &mut Findings<'_>) {
        let content = &|| shape.content(row.text, &self.cells, self.options);
        let spelling = Spelling::Cell(shape.cell(row.text, &self.cells).unwrap_or_default());
        findings.row(Found { line: row.number, id, stored: Type::Unknown, spelling, content });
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
        if let Some(id) = self.id_in(shape, text, &self.cells) {
            self.report(shape, row, Id::Known(id), findings);
            self.is_after_backslash = text.ends_with('\\');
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
        let Some(cell) = cell else {
            let advice =
                if self.needs_escapes(text) { format!(": {IF_ESCAPED}") } else { String::new() };
            return Err(BadLine::new(number, shape.misfit(text, &self.cells) + &advice));
        };
        self.read_other(shape, row, cell, findings)
    }

    /// Reads a row whose `cell` spells no ID. Only the rest of the column shows whether that is right.
    fn read_other(
        &self,
        shape: &Shape,
        row: Line<'_>,
        cell: &str,
        findings: &mut Findings<'_>,
    ) -> Result<(), BadLine> {
        let bare = unwrap(cell).text;
        let fault = || BadLine::new(row.number, self.not_an_id(row.text, cell));
        let is_allowed = self.options.allows(Risk::Mixed);
        if bare.is_empty() || left_out(bare).is_some() || (!is_allowed && !may_be_key(bare)) {
            return Err(fault());
        }
        let advised = |advice: &str| BadLine::new(row.number, format!("{} ({advice})", fault()));
        if self.is_after_backslash && self.needs_escapes(row.text) {
            return Err(advised(IF_ESCAPED));
        } else if matches!(shape.gap, Gap::Spaces(_))
            && !shape.has_header()
            && Separator::is_any_in(bare)
        {
            // A title such as `2024 orders` passes for a row with spaces between its cells.
            return Err(advised(&format!(
                "if the lines above are titles, give --skip {}",
                row.number - 1
            )));
        }
        findings.tally.others.see_in_column(bare, self.options, fault);
        if !is_allowed && findings.tally.rows >= ENOUGH_ROWS {
            return Err(findings.tally.column_fault(self.options).unwrap_or_else(fault));
        }
        let whole_cell = self.cells.get(row.text, shape.index).filter(|it| it.starts_with('"'));
        let value = whole_cell.map_or(bare.into(), |quoted| self.cells.value(quoted, true).text);
        let mut text = String::with_capacity(value.len() + 2);
        push_quoted(&value, &mut text);
        let content = &|| shape.content(row.text, &self.cells, self.options);
        findings.row(Found {
            line: row.number,
            id: Id::Other(&text),
            stored: Type::Unknown,
            spelling: Spelling::Exact(&value),
            content,
        });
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
            if !self.options.allows(Risk::Mixed) {
                return Err(self.bad_first_row(row, &shape, titles));
            }
            self.shape = Some(shape);
            return Ok(true);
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
        let cell = unwrap(cell.unwrap_or_default()).text;
        // Above keys such as names, only its words tell a header from the first row.
        let may_be_row = self.shape.is_none()
            && self.column.index().is_some()
            && self.options.allows(Risk::Mixed)
            && !row.text.starts_with("# ");
        (!may_be_row || is_name_of_key_column(cell)) && titles.may_skip(row, cell)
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
