//! Splits a row at its separators.
//!
//! CSV parsers forgive a stray quote by reading up to the next one, which would hide the IDs of
//! all the rows between. This one reports it.

use std::borrow::Cow;
use std::ops::Range;

use crate::wrapping::BOX_BORDERS;

/// Twice as many columns as Excel allows.
pub(super) const MAX_COLUMNS: usize = 1 << 15;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Separator {
    /// The lines of a table that is drawn as a box.
    #[value(skip)]
    Box,
    Tab,
    Semicolon,
    Comma,
    Bar,
    /// One space, as in R's tables.
    Space,
}

impl Separator {
    /// Ordered by how surely the character is a separator when a line contains it: a comma is often
    /// part of a number or a sentence, but a tab hardly ever is.
    pub(super) const MARKS: [Self; 5] =
        [Self::Box, Self::Tab, Self::Semicolon, Self::Comma, Self::Bar];

    pub(super) fn char(self) -> char {
        ['│', '\t', ';', ',', '|', ' '][self as usize]
    }

    /// The marks that appear outside quotes in `text`. An open quote may be only text, so it hides
    /// none if there is no other.
    pub(super) fn all_in(text: &str) -> impl Iterator<Item = Self> {
        let unquoted = move || text.split('"').step_by(2);
        let is_hidden = unquoted().all(|part| !part.contains(Self::MARKS.map(Self::char)))
            && text.matches('"').count() % 2 == 1;
        Self::MARKS.into_iter().filter(move |mark| match is_hidden {
            true => text.contains(mark.char()) && mark.is_often_unquoted(),
            false => unquoted().any(|part| part.contains(mark.char())),
        })
    }

    pub(super) fn is_any_in(text: &str) -> bool {
        Self::all_in(text).next().is_some()
    }

    /// PostgreSQL's `COPY`, `psql -A` and sqlite3 use these, and never quote.
    pub(super) fn is_often_unquoted(self) -> bool {
        matches!(self, Self::Box | Self::Tab | Self::Bar)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Whole,
    /// The last cell's quote is still open.
    Open,
    StrayQuote,
}

/// Where the cells of a row are, with their quotes.
#[derive(Clone)]
pub(super) struct Cells {
    pub(super) separator: Separator,
    ranges: Vec<Range<usize>>,
    /// How far the text has been searched for the end of an open quote.
    searched: usize,
}

impl Cells {
    /// Splits at every separator that is outside a quoted cell.
    pub(super) fn of(text: &str, separator: Separator) -> Self {
        let mut cells = Self { separator, ranges: Vec::new(), searched: 0 };
        cells.split(text, separator, true);
        cells
    }

    #[inline]
    pub(super) fn split(&mut self, text: &str, separator: Separator, has_quotes: bool) -> Ending {
        self.ranges.clear();
        (self.separator, self.searched) = (separator, 0);
        let inside = match separator {
            Separator::Box => text
                .trim_end()
                .strip_prefix(BOX_BORDERS)
                .and_then(|it| it.strip_suffix(BOX_BORDERS)),
            Separator::Bar => {
                text.trim_end().strip_prefix("| ").and_then(|it| it.strip_suffix(" |"))
            }
            _ => None,
        };
        match inside {
            Some(inside) => {
                let start = (text.trim_end().len() - inside.len()) / 2;
                self.split_from(&text[..start + inside.len()], start, false)
            }
            None => self.split_from(text, 0, has_quotes),
        }
    }

    /// Goes on after `Ending::Open`, now that `text` has another line.
    pub(super) fn resume(&mut self, text: &str) -> Ending {
        let start =
            self.ranges.last().map_or(0, |last| last.end + self.separator.char().len_utf8());
        self.split_from(text, start, true)
    }

    #[inline]
    fn split_from(&mut self, text: &str, mut start: usize, has_quotes: bool) -> Ending {
        let separator = self.separator.char();
        while self.ranges.len() <= MAX_COLUMNS {
            let is_quoted = has_quotes && text[start..].starts_with('"');
            let Some(from) = (if is_quoted { self.after_quote(text, start) } else { Some(start) })
            else {
                return Ending::Open;
            };
            let end = text[from..].find(separator).map_or(text.len(), |len| from + len);
            if is_quoted && !text[from..end].trim_ascii().is_empty() {
                return Ending::StrayQuote;
            }
            self.ranges.push(start..end);
            if end == text.len() {
                break;
            }
            start = end + separator.len_utf8();
        }
        Ending::Whole
    }

    /// The offset after the quote that closes the one at `start`.
    fn after_quote(&mut self, text: &str, start: usize) -> Option<usize> {
        let mut at = std::mem::replace(&mut self.searched, 0).max(start + 1);
        while let Some(len) = text[at..].find('"') {
            at += len + 1;
            if !text[at..].starts_with('"') {
                return Some(at);
            }
            at += 1;
        }
        self.searched = text.len();
        None
    }

    pub(super) fn width(&self) -> usize {
        self.ranges.len()
    }

    pub(super) fn get<'a>(&self, text: &'a str, index: usize) -> Option<&'a str> {
        self.ranges.get(index).map(|range| &text[range.clone()])
    }

    pub(super) fn all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> + Clone {
        self.ranges.iter().map(|range| &text[range.clone()])
    }

    /// What a cell holds, without its quotes or a printed table's padding.
    pub(super) fn value<'a>(&self, cell: &'a str) -> Cow<'a, str> {
        let is_padded = matches!(self.separator, Separator::Box | Separator::Bar);
        match cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(quoted) => quoted.replace("\"\"", "\"").into(),
            None if is_padded => cell.trim().into(),
            None => cell.into(),
        }
    }
}
