//! Reads a row again in another quoting, if it does not fit the first.
//!
//! A file does not say how it quotes. In CSV a `"` opens a cell, but in the output of `COPY` it is
//! only text, and Spark and MySQL escape in different places. The rows' width decides.

use super::{OpenRow, Table};
use crate::check::input::cells::{Cells, Ending, Quoting};
use crate::check::input::findings::Findings;
use crate::check::input::shape::Shape;
use crate::check::input::titles::Titles;
use crate::lines::{BadLine, Line};

impl Table<'_> {
    /// Whether `open` is a whole row, in a quoting that its kind of file often has.
    pub(super) fn may_end(&self, open: &OpenRow) -> bool {
        let is_usual = self.cells.separator.is_often_unquoted() || self.options.quotes.is_some();
        is_usual && open.is_one_line && open.began_as_row
    }

    /// The cells of `text` in the second quoting.
    pub(super) fn second_cells(&self, text: &str) -> (Cells, Ending) {
        let quoting = match Quoting::second_choices(self.options.quotes) {
            [one, other] => *if self.fits(text, *one) { one } else { other },
            _ => Quoting::NONE,
        };
        let mut cells = self.cells.clone();
        let ending = cells.split(text, cells.separator, quoting);
        (cells, ending)
    }

    /// Whether `text` is a row of the table's width in `quoting`.
    pub(super) fn fits(&self, text: &str, quoting: Quoting) -> bool {
        let mut cells = self.cells.clone();
        let is_whole = cells.split(text, cells.separator, quoting) == Ending::Whole;
        let shape =
            self.shape.clone().or_else(|| self.separated_shape(Line { number: 0, text }, &cells));
        is_whole && shape.is_some_and(|shape| shape.cell(text, &cells).is_some())
    }

    pub(super) fn is_second_row(&self, shape: &Shape, text: &str) -> bool {
        let (cells, ending) = self.second_cells(text);
        ending == Ending::Whole && self.id_in(shape, text, &cells).is_some()
    }

    /// Whether `text` has an ID, and then a line break that a backslash escapes.
    pub(super) fn starts_row(&self, shape: &Shape, text: &str) -> bool {
        let (cells, ending) = self.second_cells(text);
        let id = cells.get(text, shape.index).and_then(|cell| self.options.id_in(cell));
        ending == Ending::Open && id.is_some()
    }

    /// Whether the ID's column has one of full length in the second quoting, at any width of the row.
    pub(super) fn has_long_id(&self, shape: &Shape, text: &str) -> bool {
        let cell = self.second_cells(text).0.get(text, shape.index);
        cell.is_some_and(|cell| self.options.is_long_id(cell))
    }

    pub(super) fn second_shape(&self, line: Line<'_>) -> Option<Shape> {
        self.shape.clone().or_else(|| self.separated_shape(line, &self.second_cells(line.text).0))
    }

    pub(super) fn read_in_second_quoting(
        &mut self,
        open: &OpenRow,
        titles: &mut Titles,
        findings: &mut Findings<'_>,
    ) -> Result<(), BadLine> {
        self.cells = self.second_cells(&open.text).0;
        self.read_row(open.line(), titles, findings)
    }
}
