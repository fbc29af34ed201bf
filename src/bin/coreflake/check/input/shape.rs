//! Which cell of a table's rows holds the ID, as its header and its first row show.

use std::collections::HashSet;

use super::cells::{Cells, Separator};
use super::content::{self, Cell, Content};
use super::options::{Column, Options};
use super::spaced::Spaced;
use crate::echo::excerpt;
use crate::lines::Line;
use crate::wrapping::unwrap;

#[derive(Clone)]
pub(super) struct Shape {
    pub(super) gap: Gap,
    pub(super) index: usize,
    /// The header's cells in lower case, or nothing if there is no header.
    names: Vec<String>,
}

#[derive(Clone)]
pub(super) enum Gap {
    /// Each row has `width` cells, as the one on `line` has.
    Separator {
        separator: Separator,
        width: usize,
        line: u64,
    },
    Spaces(Spaced),
}

impl Shape {
    /// The shape that `row` would have as the first row under `title`, split as its `cells` are.
    pub(super) fn separated(
        title: Option<Line<'_>>,
        row: Line<'_>,
        cells: &Cells,
        column: &Column,
        options: &Options,
    ) -> Option<Self> {
        let separator = cells.separator;
        let header = title.map_or("", |title| title.text);
        let header_cells = Cells::of(header, separator);
        let mut names: Vec<_> = header_cells.all(header).collect();
        let named = column.matches(|| names.iter().copied()).first().copied();

        // R writes each row's name before it, and no header above those names.
        let shifted = column.index().or(named.map(|index| index + 1))?;
        let has_row_names = names.len() + 1 == cells.width()
            && match row.text.starts_with('"') {
                true => names.iter().all(|name| name.starts_with('"')),
                false => {
                    cells.get(row.text, 0) == Some("1")
                        && cells.get(row.text, shifted).is_some_and(|it| options.is_long_id(it))
                }
            };
        let index = if has_row_names { shifted } else { column.index().or(named)? };
        if has_row_names {
            names.insert(0, "");
        }
        let (width, line) = match title.filter(|_| named.is_some() || names.len() == cells.width())
        {
            Some(title) => (names.len(), title.number),
            None => {
                names.clear();
                (cells.width(), row.number)
            }
        };
        Some(Self::new(Gap::Separator { separator, width, line }, index, names))
    }

    /// Each shape with spaces between the columns that `header` allows.
    pub(super) fn spaced(
        header: &str,
        is_row: bool,
        column: &Column,
    ) -> impl Iterator<Item = Self> {
        Spaced::readings(header, column).map(move |spaced| {
            let names = spaced.all_cells(header).filter(|_| !is_row).unwrap_or_default();
            let index = spaced.index;
            Self::new(Gap::Spaces(spaced), index, names)
        })
    }

    fn new(gap: Gap, index: usize, names: Vec<&str>) -> Self {
        let mut names: Vec<_> = names.iter().map(|name| unwrap(name).text.to_lowercase()).collect();
        // Only their positions tell two columns of one name apart.
        let mut seen = HashSet::new();
        for (position, name) in names.iter_mut().enumerate() {
            if !name.is_empty() && !seen.insert(name.clone()) {
                *name += &format!("\n{position}");
            }
        }
        Self { gap, index, names }
    }

    pub(super) fn has_header(&self) -> bool {
        !self.names.is_empty()
    }

    /// Whether a header names at least two columns.
    pub(super) fn has_wide_header(&self) -> bool {
        self.names.iter().filter(|name| !name.is_empty()).count() > 1
    }

    /// The cell with the ID. If a row has another width, the ID may be in another cell, or cut short.
    #[inline]
    pub(super) fn cell<'a>(&self, row: &'a str, cells: &Cells) -> Option<&'a str> {
        match &self.gap {
            Gap::Separator { width, .. } => {
                let cell = cells.get(row, self.index).filter(|_| cells.width() == *width)?;
                Some(cell.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(cell))
            }
            Gap::Spaces(spaced) => spaced.cell(row),
        }
    }

    /// Why `row` has no such cell.
    pub(super) fn misfit(&self, row: &str, cells: &Cells) -> String {
        let text = excerpt(row);
        let found = cells.width();
        match self.gap {
            Gap::Separator { width, .. } if width == found => {
                format!("{text} has no column {}", self.index + 1)
            }
            Gap::Separator { width, line, .. } => {
                format!("line {line} has {width} columns, but {text} has {found}")
            }
            Gap::Spaces(_) => {
                format!("the spaces in {text} do not show which cell is the ID: export CSV")
            }
        }
    }

    pub(super) fn content(&self, row: &str, cells: &Cells, options: &Options) -> Content {
        let Self { gap, index, names } = self;
        let separator = match gap {
            Gap::Separator { separator, .. } => *separator,
            Gap::Spaces(spaced) => {
                let values = spaced.all_cells(row).into_iter().flatten();
                let values = values.map(|text| Cell { text: text.into(), is_set_apart: false });
                return content::of_cells(values, names, *index, true);
            }
        };
        let id_cell = cells.get(row, *index).unwrap_or_default();
        let is_printed = matches!(separator, Separator::Box | Separator::Bar);
        // `psql -A` and sqlite3 pad nothing, so there a space belongs to its value.
        let is_padded = is_printed && (row.starts_with(['|', ' ']) || id_cell.trim() != id_cell);
        let are_quotes_sure =
            options.quotes.is_some() || !separator.is_often_unquoted() || id_cell.starts_with('"');
        let values = (cells.all(row))
            .map(|cell| cells.value(if is_padded { cell.trim() } else { cell }, are_quotes_sure));
        // R and pandas put each row's number in a first column that has no name.
        let is_numbered = *index > 0
            && names.first().is_some_and(String::is_empty)
            && values.clone().next().is_some_and(|first| first.text.parse::<u32>().is_ok());
        let skip = usize::from(is_numbered);
        content::of_cells(values.skip(skip), &names[skip..], index - skip, is_printed)
    }
}
