//! Decides whether a line that is not an ID is a title or header, which can be skipped, or a
//! damaged ID, which is an error.
//!
//! A doubtful line counts as damaged. The user can get past a false error with `--skip`, but an ID
//! that was skipped by mistake could be the duplicate.

use coreflake::Format;

use super::others::LIST_AS_TEXT;
use crate::any_id::{cause_and_cure, known_damage};
use crate::echo::excerpt;
use crate::lines::{BadLine, Line};
use crate::wrapping::unwrap;

const MAX_TITLES: usize = 20;
/// The longest title, in bytes.
const MAX_TITLE: usize = 1000;
/// The most digits that a title may contain: enough for a row count or a date such as 20240101.
const MAX_DIGITS: usize = 8;

/// What programs write for a missing value, without punctuation such as the `#` and `!` of `#REF!`.
const MISSING: [&str; 15] = [
    "null",
    "nil",
    "none",
    "undefined",
    "nan",
    "inf",
    "infinity",
    "na",
    "n/a",
    "value",
    "ref",
    "num",
    "name",
    "div/0",
    "error",
];
/// Spreadsheets make default names such as `Column1` from these words. Such a name is a header,
/// even though it is one word with a digit in it.
const STOCK_NAMES: [&str; 4] = ["column", "field", "sheet", "table"];

/// The titles and headers of one file.
#[derive(Clone)]
pub(crate) struct Titles {
    format: Format,
    /// The line number and text of each title so far.
    seen: Vec<(u64, String)>,
    has_ended: bool,
}

impl Titles {
    pub(crate) fn new(format: Format) -> Self {
        Self { format, seen: Vec::new(), has_ended: false }
    }

    /// Records that the data has begun, so that no new title is accepted from now on.
    #[inline]
    pub(crate) fn end(&mut self) {
        self.has_ended = true;
    }

    #[inline]
    pub(crate) fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &str> {
        self.seen.iter().map(|(_, title)| title.as_str())
    }

    /// Whether `line` may be skipped as a title or a comment. A new title is remembered, so that it
    /// can be skipped again further down. `cell` is the part of the line where an ID would be.
    pub(crate) fn may_skip(&mut self, line: Line<'_>, cell: &str) -> bool {
        let text = line.text.trim();
        // A file made by concatenating others repeats their headers.
        if self.seen.iter().any(|(_, title)| title == text) {
            return true;
        }
        let is_comment = text.starts_with("# ");
        if self.has_ended && !is_comment {
            return false;
        }
        if !self.is_prose(cell) || text.contains('\0') || words(text).any(is_like_id) {
            return false;
        }
        if is_comment {
            return true;
        }
        // With its hyphens and short runs of digits, a damaged UUID can pass for a date.
        if known_damage(unwrap(cell)).is_some() {
            return false;
        }
        let has_room = self.seen.len() < MAX_TITLES;
        if has_room {
            self.seen.push((line.number, text.into()));
        }
        has_room
    }

    /// The first title, if the file has had only titles so far.
    pub(super) fn lone_title(&self) -> Option<Line<'_>> {
        let (number, text) = self.seen.first().filter(|_| !self.has_ended)?;
        Some(Line { number: *number, text })
    }

    /// Fails if the file had several titles and no data. A single header is just an empty table,
    /// but several such lines may be IDs of a kind that this command does not know.
    pub(super) fn finish(&self) -> Result<(), BadLine> {
        match self.lone_title().filter(|_| self.seen.len() > 1) {
            Some(Line { number, text }) => Err(BadLine::new(
                number,
                format_args!(
                    "{} is not an ID, and neither is any line below it{LIST_AS_TEXT}",
                    excerpt(text)
                ),
            )),
            None => Ok(()),
        }
    }

    /// A hint to append to the error about a `cell` that could not be skipped. There is none for a
    /// cell that is surely a damaged ID, because skipping that would be no cure.
    pub(crate) fn advice(&self, line: u64, cell: &str) -> String {
        let is_number = cell.starts_with(char::is_numeric)
            && !cell.contains(['-', '/'])
            && cell.contains(['.', ',']);
        let is_id =
            is_number || words(cell).any(is_like_id) || cause_and_cure(cell, self.format).is_some();
        if self.has_ended || (is_id && !cell.contains(' ')) {
            String::new()
        } else {
            format!(" (if it is a title, give --skip {line})")
        }
    }

    /// Whether `text` looks like ordinary words, and not like a damaged ID or a missing value.
    fn is_prose(&self, text: &str) -> bool {
        let Some(first) = words(text).next().filter(|_| text.len() <= MAX_TITLE) else {
            return false;
        };
        let text = text.to_lowercase();
        let is_one_piece = !text.contains(char::is_whitespace);
        let undated = text.split_whitespace().filter(|piece| !is_like_date(piece));
        let digits = undated.flat_map(str::chars).filter(|found| found.is_numeric()).count();
        let is_stock_name = STOCK_NAMES.contains(&text.trim_end_matches(char::is_numeric));
        let is_as_long_as_id = self.format.width().is_some_and(|width| {
            words(&text).any(|word| word.len() + 1 >= width) // A damaged ID may lack a digit.
        });

        let is_damaged = first.starts_with(char::is_numeric)
            || digits > MAX_DIGITS
            || (is_one_piece && ((digits > 0 && !is_stock_name) || is_as_long_as_id))
            || (is_one_piece && text.ends_with('_'))
            || has_digit_after(&text, "_")
            || has_digit_after(&text, "e+")
            || text.contains("objectid(")
            || text.contains(|found: char| found.is_control() && found != '\t')
            || text.contains(char::REPLACEMENT_CHARACTER)
            || is_missing_value(&text);
        !is_damaged
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|found: char| !found.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether `word` is a long number, a long run of hex digits, or a long mix of letters and digits.
fn is_like_id(word: &str) -> bool {
    let digits = word.chars().filter(|found| found.is_numeric()).count();
    let hex_digits = word.chars().filter(char::is_ascii_hexdigit).count();
    digits > MAX_DIGITS
        || (hex_digits >= 12 && hex_digits * 4 >= word.len() * 3)
        || (word.len() >= 10 && word.starts_with(char::is_numeric) && !word.contains('T'))
}

/// Whether `piece` looks like a date or a time, such as `2024-01-31` or `9:30`: it has only short
/// numbers, and at least two of them have one or two digits.
fn is_like_date(piece: &str) -> bool {
    let runs = || piece.split(|found: char| !found.is_numeric()).filter(|run| !run.is_empty());
    piece.contains(['-', '/', '.', ':'])
        && runs().all(|run| run.len() <= 6)
        && runs().filter(|run| run.len() <= 2).count() >= 2
}

fn has_digit_after(text: &str, mark: &str) -> bool {
    text.split(mark).skip(1).any(|rest| rest.starts_with(char::is_numeric))
}

pub(super) fn is_missing_value(lower_case: &str) -> bool {
    match lower_case {
        // These are ordinary headers. Only forms such as `#VALUE!` are spreadsheet errors.
        "value" | "ref" | "num" | "name" => false,
        "\\n" => true,
        _ => MISSING.contains(&lower_case.trim_matches(|found: char| !found.is_alphanumeric())),
    }
}
