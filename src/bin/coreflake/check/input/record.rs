//! One row of a table, which quoted line breaks can spread over several lines.

use csv_core::{ReadRecordResult, ReaderBuilder, Terminator};

use crate::lines::{BadLine, Line, Lines, MAX_LINE};

/// Twice as many columns as Excel allows.
const MAX_COLUMNS: usize = 1 << 15;

/// Ordered by how surely the character is a separator when a line contains it: a comma is often
/// part of a number or a sentence, but a tab hardly ever is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Separator {
    Tab,
    Semicolon,
    Comma,
    Bar,
}

impl Separator {
    pub(super) const ALL: [Self; 4] = [Self::Tab, Self::Semicolon, Self::Comma, Self::Bar];

    pub(super) fn byte(self) -> u8 {
        b"\t;,|"[self as usize]
    }

    /// The separators that appear outside quotes in `text`.
    pub(super) fn all_in(text: &str) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |separator| {
            text.split('"').step_by(2).any(|part| part.as_bytes().contains(&separator.byte()))
        })
    }

    pub(super) fn is_any_in(text: &str) -> bool {
        Self::all_in(text).next().is_some()
    }
}

pub(super) struct Record {
    parsers: [csv_core::Reader; Separator::ALL.len()],
    separator: Separator,
    first_line: u64,
    /// The row's original text, with an LF after each line.
    raw: String,
    /// The cells without their quotes, concatenated. Only the first `filled` bytes are in use.
    unquoted: Vec<u8>,
    filled: usize,
    /// Where each cell ends in `unquoted`. Only the first `width` entries are in use.
    ends: Vec<usize>,
    width: usize,
    is_complete: bool,
}

impl Record {
    pub(super) fn new() -> Self {
        let parser = |separator: Separator| {
            let line_end = Terminator::Any(b'\n');
            ReaderBuilder::new().delimiter(separator.byte()).terminator(line_end).build()
        };
        Self {
            parsers: Separator::ALL.map(parser),
            separator: Separator::Comma,
            first_line: 0,
            raw: String::new(),
            unquoted: Vec::new(),
            filled: 0,
            ends: vec![0; MAX_COLUMNS],
            width: 0,
            is_complete: false,
        }
    }

    /// Begins a new row with `line`.
    pub(super) fn start(&mut self, line: Line<'_>, separator: Separator) -> Result<(), BadLine> {
        self.parsers[separator as usize].reset();
        self.raw.clear();
        (self.separator, self.first_line, self.filled, self.width) = (separator, line.number, 0, 0);
        // Remove byte order marks here. The parser would drop one silently, and `is_well_quoted`
        // needs the cells to line up with `raw`.
        self.push(line.text.trim_start_matches('\u{feff}'))
    }

    /// Completes the row, reading more lines for as long as a quoted cell is open.
    pub(super) fn finish(&mut self, lines: &mut Lines<'_>) -> Result<(), BadLine> {
        while !self.is_complete {
            let line = lines.next_line()?.ok_or_else(|| self.error("a quote is never closed"))?;
            self.push(line.text)?;
        }
        if self.raw.contains('"') && !self.is_well_quoted() {
            return Err(self.error("a quoted cell has a stray quote: write one inside it as \"\""));
        }
        Ok(())
    }

    fn push(&mut self, text: &str) -> Result<(), BadLine> {
        let start = self.raw.len();
        if start + text.len() > MAX_LINE {
            let limit = MAX_LINE >> 20;
            return Err(self.error(format!("a quote is still open after {limit} MiB")));
        }
        self.raw.push_str(text);
        self.raw.push('\n');
        self.unquoted.resize(self.raw.len() + 1, 0);
        let (result, _, filled, width) = self.parsers[self.separator as usize].read_record(
            &self.raw.as_bytes()[start..],
            &mut self.unquoted[self.filled..],
            &mut self.ends[self.width..],
        );
        self.filled += filled;
        self.width += width;
        self.is_complete = match result {
            ReadRecordResult::Record => true,
            ReadRecordResult::InputEmpty => false,
            _ => return Err(self.error(format!("the row has more than {MAX_COLUMNS} columns"))),
        };
        Ok(())
    }

    /// Whether every quoted cell is closed properly and has its inner quotes doubled. The parser
    /// accepts a stray quote, and would read all the rows up to the next quote as one cell, which
    /// would hide their IDs.
    fn is_well_quoted(&self) -> bool {
        let is_quote = |byte: &u8| *byte == b'"';
        let mut start = 0;
        (0..self.width).map(|index| self.bytes_of(index)).all(|cell| {
            let rest = &self.raw.as_bytes()[start..self.raw.len() - 1];
            if !rest.starts_with(b"\"") {
                start += cell.len() + 1;
                return true;
            }
            let len = cell.len() + cell.iter().copied().filter(is_quote).count() + 2;
            start += len + 1;
            let inside = rest.get(1..len).and_then(|it| it.trim_ascii_end().strip_suffix(b"\""));
            inside.is_some_and(|text| {
                let mut runs = text.chunk_by(|a, b| is_quote(a) == is_quote(b));
                runs.all(|run| !is_quote(&run[0]) || run.len() % 2 == 0)
            })
        })
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    pub(super) fn is_blank(&self) -> bool {
        self.unquoted[..self.filled].trim_ascii().is_empty()
    }

    fn bytes_of(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.unquoted[start..self.ends[index]]
    }

    pub(super) fn cell(&self, index: usize) -> Option<&str> {
        (index < self.width).then(|| str::from_utf8(self.bytes_of(index)).ok())?
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width).filter_map(|index| self.cell(index))
    }

    pub(super) fn separator(&self) -> Separator {
        self.separator
    }

    /// The whole row's text, with the number of its first line.
    pub(super) fn line(&self) -> Line<'_> {
        Line { number: self.first_line, text: self.raw.trim_end_matches('\n') }
    }

    pub(super) fn error(&self, cause: impl std::fmt::Display) -> BadLine {
        BadLine::new(self.first_line, cause)
    }
}
