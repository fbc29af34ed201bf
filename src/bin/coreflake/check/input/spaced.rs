//! One column of a table whose columns are set apart by spaces.

use std::ops::Range;

use coreflake::Format;

use super::{Column, Found, Id, Separator, Titles};

use crate::echo::excerpt;
use crate::lines::{BadLine, Line};

/// Tools that align their columns leave two spaces, and a cell may then hold single ones.
const ALIGNED: &str = "  ";
const UNALIGNED: &str = " ";

pub(super) struct Spaced {
    format: Format,
    gap: &'static str,
    /// Where each column begins in the header, in characters.
    starts: Vec<usize>,
    index: usize,
    /// Whether the header has padding, so that a cell's position says which column it is in.
    is_padded: bool,
}

impl Spaced {
    /// Whether `header` is surely that of such a table.
    pub(super) fn is_aligned(header: &str) -> bool {
        header.trim().contains(ALIGNED) && !Separator::is_any_in(header)
    }

    /// Each way to split `header` that shows the column. A first row can stand in for a header.
    pub(super) fn readings(
        header: &str,
        column: &Column,
        format: Format,
    ) -> impl Iterator<Item = Self> {
        [ALIGNED, UNALIGNED].into_iter().filter_map(move |gap| {
            let names: Vec<_> = cells(header, gap).collect();
            let index = match column {
                Column::Number(number) => number.get() - 1,
                Column::Name(_) => {
                    match column.matches(|| names.iter().map(|it| &header[it.clone()]))[..] {
                        [index] => index,
                        _ => return None,
                    }
                }
            };
            let starts = in_characters(header, names.iter().map(|name| name.start)).collect();
            let is_padded = header.contains(ALIGNED);
            (names.len() > index.max(1)).then_some(Self { format, gap, starts, index, is_padded })
        })
    }

    pub(super) fn read(
        &self,
        line: Line<'_>,
        titles: &mut Titles,
        report: &mut impl FnMut(u64, Found<'_>),
    ) -> Result<(), BadLine> {
        titles.end();
        match self.id_in(line.text) {
            Ok(id) => report(line.number, Found::Id(id)),
            Err(_) if titles.may_skip(line, line.text) => {
                report(line.number, Found::Skipped(line.text));
            }
            Err(cause) => return Err(BadLine::new(line.number, cause)),
        }
        Ok(())
    }

    pub(super) fn id_in(&self, row: &str) -> Result<Id, String> {
        let cell = self.cell(row).ok_or_else(|| {
            format!("the spaces in {} do not show which cell is the ID: export CSV", excerpt(row))
        })?;
        Id::parse_or_quote(cell, self.format)
    }

    fn cell<'a>(&self, row: &'a str) -> Option<&'a str> {
        let (start, next) = (self.starts[self.index], self.starts.get(self.index + 1));
        // Under an indented header, pandas prints an index that has no name.
        let may_have_index = self.starts[0] > 0;
        let all: Vec<_> = cells(row, self.gap).collect();
        if all.len() == self.starts.len() {
            let cell = all[self.index].clone();
            if !may_have_index || row[..cell.end].chars().count() > start {
                return Some(&row[cell]);
            }
        } else if start == 0 && !row.starts_with(' ') {
            return row.split(' ').next();
        }
        // A cell is empty or has spaces in it. Take the only word that ends under the header.
        let ends = in_characters(row, cells(row, UNALIGNED).map(|word| word.end));
        let mut under = (cells(row, UNALIGNED).zip(ends))
            .filter(|(_, end)| *end > start && next.is_none_or(|next| end <= next));
        let (word, _) = under.next().filter(|_| self.is_padded)?;
        under.next().is_none().then(|| &row[word])
    }
}

/// The byte range of each cell of `line`.
fn cells(line: &str, gap: &'static str) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    line.split(gap).filter_map(move |part| {
        let start = next + part.len() - part.trim_start().len();
        next += part.len() + gap.len();
        Some(start..start + part.trim().len()).filter(|cell| !cell.is_empty())
    })
}

/// Turns rising byte offsets into counts of characters.
fn in_characters(line: &str, offsets: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    offsets.scan((0, 0), |(bytes, characters), offset| {
        *characters += line[*bytes..offset].chars().count();
        *bytes = offset;
        Some(*characters)
    })
}
