//! Splits a row at its separators.
//!
//! CSV parsers forgive a stray quote by reading up to the next one, which would hide the IDs of
//! all the rows between. This one reports it.

use std::borrow::Cow;
use std::ops::Range;

use super::content::Cell;
use super::options::Quotes;
use crate::wrapping::BOX_BORDERS;

/// Twice as many columns as Excel allows.
pub(super) const MAX_COLUMNS: usize = 1 << 15;
/// What exports write for NULL. In quotes, the same text is a string.
const NULLS: [&str; 7] = ["", "\\N", "NULL", "null", "NA", "NaN", "None"];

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

    /// Its name in `--separator`.
    pub(super) fn name(self) -> Option<String> {
        clap::ValueEnum::to_possible_value(&self).map(|value| value.get_name().into())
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

/// One way to read the quotes and the backslashes of a row.
#[derive(Clone, Copy)]
pub(super) struct Quoting {
    has_quotes: bool,
    escapes_inside: bool,
    escapes_outside: bool,
}

impl Quoting {
    pub(super) const NONE: Self =
        Self { has_quotes: false, escapes_inside: false, escapes_outside: false };
    const CSV: Self = Self { has_quotes: true, ..Self::NONE };
    const SPARK: Self = Self { escapes_inside: true, ..Self::CSV };
    const MYSQL: Self = Self { escapes_outside: true, ..Self::NONE };
    const MYSQL_ENCLOSED: Self = Self { escapes_outside: true, ..Self::SPARK };

    /// The reading that is tried first. MySQL's usual format has tabs and no quotes.
    #[inline]
    pub(super) fn first(quotes: Option<Quotes>, separator: Separator) -> Self {
        match quotes {
            None | Some(Quotes::Csv) => Self::CSV,
            Some(Quotes::None) => Self::NONE,
            Some(Quotes::Backslash) if separator == Separator::Tab => Self::MYSQL,
            Some(Quotes::Backslash) => Self::MYSQL_ENCLOSED,
        }
    }

    /// The readings that `quotes` leaves open for a row that does not fit the first.
    pub(super) fn second_choices(quotes: Option<Quotes>) -> &'static [Self] {
        match quotes {
            None => &[Self::NONE],
            Some(Quotes::Backslash) => &[Self::SPARK, Self::MYSQL],
            Some(Quotes::Csv | Quotes::None) => &[],
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Whole,
    /// The last cell's quote is still open, or a backslash escapes the line break.
    Open,
    StrayQuote,
}

/// Where the cells of a row are, with their quotes.
#[derive(Clone)]
pub(super) struct Cells {
    pub(super) separator: Separator,
    quoting: Quoting,
    ranges: Vec<Range<usize>>,
    /// How far the text has been searched for the end of an open cell.
    searched: usize,
}

impl Cells {
    /// Splits at every separator that is outside a quoted cell.
    pub(super) fn of(text: &str, separator: Separator) -> Self {
        let mut cells = Self { separator, quoting: Quoting::CSV, ranges: Vec::new(), searched: 0 };
        cells.split(text, separator, Quoting::CSV);
        cells
    }

    #[inline]
    pub(super) fn split(&mut self, text: &str, separator: Separator, quoting: Quoting) -> Ending {
        self.ranges.clear();
        self.separator = separator;
        self.quoting = quoting;
        self.searched = 0;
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
                self.quoting = Quoting::NONE;
                self.split_from(&text[..start + inside.len()], start)
            }
            None => self.split_from(text, 0),
        }
    }

    /// Goes on after `Ending::Open`, now that `text` has another line.
    pub(super) fn resume(&mut self, text: &str) -> Ending {
        let start =
            self.ranges.last().map_or(0, |last| last.end + self.separator.char().len_utf8());
        self.split_from(text, start)
    }

    #[inline]
    fn split_from(&mut self, text: &str, mut start: usize) -> Ending {
        let separator = self.separator.char();
        while self.ranges.len() <= MAX_COLUMNS {
            let is_quoted = self.quoting.has_quotes && text[start..].starts_with('"');
            let searched = std::mem::take(&mut self.searched).max(start);
            let from = match is_quoted {
                true => self.after_quote(text, searched.max(start + 1)),
                false => Some(searched),
            };
            let has_escapes = self.quoting.escapes_outside && !is_quoted;
            let end = from.and_then(|from| self.find(text, from, separator, has_escapes));
            let Some((from, end)) = from.zip(end) else { return Ending::Open };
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

    /// The offset after the quote that closes a cell, which is open at `at`.
    fn after_quote(&mut self, text: &str, mut at: usize) -> Option<usize> {
        loop {
            at = self.find(text, at, '"', self.quoting.escapes_inside)? + 1;
            if at > text.len() {
                self.searched = text.len();
                return None;
            } else if !text[at..].starts_with('"') {
                return Some(at);
            }
            at += 1;
        }
    }

    /// The offset of the next `wanted`, or else of the text's end. It is `None` if the text ends in
    /// a backslash that escapes the line break.
    #[inline]
    fn find(
        &mut self,
        text: &str,
        mut at: usize,
        wanted: char,
        has_escapes: bool,
    ) -> Option<usize> {
        if !has_escapes {
            let len = match wanted.is_ascii() {
                true => memchr::memchr(wanted as u8, &text.as_bytes()[at..]),
                false => text[at..].find(wanted),
            };
            return Some(len.map_or(text.len(), |len| at + len));
        }
        while let Some(len) = text[at..].find([wanted, '\\']) {
            at += len;
            let Some(escaped) = text[at..].strip_prefix('\\') else { return Some(at) };
            self.searched = at;
            at += 1 + escaped.chars().next()?.len_utf8();
            self.searched = 0;
        }
        Some(text.len())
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

    /// What a cell holds, without its quotes and escapes. Where `are_quotes_sure` is false, a quote
    /// that the text does not need may be a part of it.
    #[inline]
    pub(super) fn value<'a>(&self, cell: &'a str, are_quotes_sure: bool) -> Cell<'a> {
        let inside = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let quoted = inside.filter(|_| self.quoting.has_quotes);
        let text = match quoted {
            None if !self.quoting.escapes_outside => {
                return Cell { text: cell.into(), is_set_apart: false };
            }
            Some(text) => self.unescaped(text, true, self.quoting.escapes_inside),
            None => self.unescaped(cell, false, true),
        };
        let needs_quotes = || text.contains(['"', '\n', self.separator.char()]);
        let is_set_apart = text.len() < cell.len()
            && (NULLS.contains(&&*text)
                || (quoted.is_some() && !are_quotes_sure && !needs_quotes()));
        Cell { text, is_set_apart }
    }

    fn unescaped<'a>(&self, text: &'a str, is_quoted: bool, has_escapes: bool) -> Cow<'a, str> {
        let is_escape = |found| (is_quoted && found == '"') || (has_escapes && found == '\\');
        if !text.contains(is_escape) {
            return text.into();
        }
        let is_special = |next: &char| ['"', '\\', '\n', self.separator.char()].contains(next);
        let mut characters = text.chars().peekable();
        let next = || {
            let found = characters.next()?;
            Some(characters.next_if(|next| is_escape(found) && is_special(next)).unwrap_or(found))
        };
        std::iter::from_fn(next).collect()
    }
}
