//! What is wrong with a table, and which option would read it.

use super::Table;
use crate::any_id::AnyId;
use crate::check::input::cells::{Cells, Quoting, Separator};
use crate::check::input::decoration::left_out;
use crate::check::input::options::Quotes;
use crate::check::input::others::{AS_TEXT, may_be_key};
use crate::check::input::shape::Shape;
use crate::check::input::titles::Titles;
use crate::echo::{excerpt, without_secrets};
use crate::lines::{BadLine, Line};
use crate::wrapping::unwrap;

pub(super) const IF_UNQUOTED: &str = "if the file's quotes are only text, give --quotes none";
pub(super) const IF_ESCAPED: &str =
    "if backslashes escape, as in Spark's and MySQL's files, give --quotes backslash";
pub(super) const STRAY_QUOTE: &str = "a quoted cell has a stray quote";

impl Table<'_> {
    /// The error for a row with a wrong quote. It names an option only if that would read the row.
    pub(super) fn bad_quote(&self, fault: &str, row: Line<'_>) -> BadLine {
        let first_line = row.text.lines().next().unwrap_or_default();
        let advice = if self.needs_escapes(row.text) {
            IF_ESCAPED
        } else if self.options.quotes != Some(Quotes::Backslash)
            && self.fits(first_line, Quoting::NONE)
        {
            IF_UNQUOTED
        } else {
            "export the file again as CSV, in which a quote inside a cell is written twice"
        };
        BadLine::new(row.number, format!("{fault}: {advice}"))
    }

    /// Whether `text` has backslashes that the options leave unexplained.
    pub(super) fn needs_escapes(&self, text: &str) -> bool {
        let mut escaped = text.split('\\').skip(1);
        let is_special =
            |rest: &str| rest.is_empty() || rest.starts_with(['"', self.cells.separator.char()]);
        self.options.quotes != Some(Quotes::Backslash)
            && (self.is_after_backslash || escaped.any(is_special))
    }

    /// The error for a line above all rows that is no title, and has no ID in `shape`.
    pub(super) fn bad_first_row(&self, row: Line<'_>, shape: &Shape, titles: &Titles) -> BadLine {
        let cell = shape.cell(row.text, &self.cells);
        let fault = cell
            .map_or_else(|| shape.misfit(row.text, &self.cells), |it| self.not_an_id(row.text, it));
        let gives_id = |&separator: &Separator| {
            let cells = Cells::of(row.text, separator);
            self.separated_shape(row, &cells)
                .is_some_and(|it| self.id_in(&it, row.text, &cells).is_some())
        };
        let cell = cell.unwrap_or_default().trim();
        let advice = match Separator::all_in(row.text).find(gives_id).and_then(Separator::name) {
            Some(name) => format!(" (if each {name} ends a cell, give --separator {name})"),
            None if may_be_key(cell) && !cell.contains(' ') => {
                titles.advice(row.number, cell) + AS_TEXT
            }
            None => titles.advice(row.number, cell),
        };
        BadLine::new(row.number, fault + &advice)
    }

    pub(super) fn not_an_id(&self, row: &str, cell: &str) -> String {
        if !without_secrets(row).contains(cell) {
            return format!("{} has no ID in column {}", excerpt(row), self.column);
        }
        let bare = unwrap(cell);
        let cause = left_out(bare.text).map(String::from);
        let cause = cause.or_else(|| AnyId::parse(bare, self.options.format).err());
        let cell = excerpt(cell.trim());
        let column = self.column;
        format!("{cell} in column {column} is not an ID: {}", cause.unwrap_or_default())
    }

    pub(super) fn missing(&self, first: Line<'_>) -> BadLine {
        let column = self.column;
        let text = excerpt(first.text);
        BadLine::new(first.number, format!("no column is named {column}: the file starts {text}"))
    }
}
