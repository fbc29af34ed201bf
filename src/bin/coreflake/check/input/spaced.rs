//! One column of a table whose columns are set apart by spaces.

use std::ops::Range;

use super::cells::Separator;
use super::options::Column;

/// Tools that align their columns leave two spaces, and a cell may then hold single ones.
const ALIGNED: &str = "  ";
const UNALIGNED: &str = " ";

#[derive(Clone)]
pub(super) struct Spaced {
    gap: &'static str,
    /// Where each column begins in the header, in characters.
    starts: Vec<usize>,
    pub(super) index: usize,
    /// Whether the header has padding, so that a cell's position says which column it is in.
    is_padded: bool,
}

impl Spaced {
    /// Whether `header` is surely that of such a table.
    pub(super) fn is_aligned(header: &str) -> bool {
        header.trim().contains(ALIGNED) && !Separator::is_any_in(header)
    }

    /// Each way to split `header` that shows the column. A first row can stand in for a header.
    pub(super) fn readings(header: &str, column: &Column) -> impl Iterator<Item = Self> {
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
            (names.len() > index.max(1)).then_some(Self { gap, starts, index, is_padded })
        })
    }

    /// The cells of `row`, if there is one for each column.
    pub(super) fn all_cells<'a>(&self, row: &'a str) -> Option<Vec<&'a str>> {
        let all: Vec<_> = cells(row, self.gap).map(|cell| &row[cell]).collect();
        (all.len() == self.starts.len()).then_some(all)
    }

    /// The cell with the ID, if the spaces show which one it is.
    pub(super) fn cell<'a>(&self, row: &'a str) -> Option<&'a str> {
        let start = self.starts[self.index];
        let next = self.starts.get(self.index + 1);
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
