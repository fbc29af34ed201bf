//! Telling the text around the IDs from an ID that is damaged.
//!
//! In doubt a line is damaged: an error can be answered with `--skip`, but a skipped ID could be
//! the duplicate.

use coreflake::Format;

use crate::lines::{BadLine, Line, excerpt};

const MAX_TITLES: usize = 20;
/// In bytes.
const MAX_TITLE: usize = 1000;
/// Enough for a row count or a date such as 20240101.
const MAX_DIGITS: usize = 8;

/// What programs write in place of a value, without the signs around it.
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
/// Spreadsheets number these to name what has no name.
const STOCK_NAMES: [&str; 4] = ["column", "field", "sheet", "table"];

/// The titles and headers of one file.
pub(crate) struct Margin {
    format: Format,
    titles: Vec<(u32, String)>,
    has_ended: bool,
}

impl Margin {
    pub(crate) fn new(format: Format) -> Self {
        Self { format, titles: Vec::new(), has_ended: false }
    }

    /// The data has begun, so no new title can follow.
    #[inline]
    pub(crate) fn end(&mut self) {
        self.has_ended = true;
    }

    /// Whether `line` may be skipped. `cell` is the part of it where an ID would stand.
    pub(crate) fn admits(&mut self, line: Line<'_>, cell: &str) -> bool {
        let text = line.text.trim();
        // Files that were joined repeat their headers.
        if self.titles.iter().any(|(_, title)| title == text) {
            return true;
        }
        if !self.is_prose(cell) || text.contains('\0') || words(text).any(is_like_id) {
            return false;
        }
        if text.starts_with("# ") {
            return true;
        }
        let has_room = !self.has_ended && self.titles.len() < MAX_TITLES;
        if has_room {
            self.titles.push((line.number, text.into()));
        }
        has_room
    }

    /// The first title, if nothing but titles has come.
    pub(super) fn lone_title(&self) -> Option<Line<'_>> {
        let (number, text) = self.titles.first().filter(|_| !self.has_ended)?;
        Some(Line { number: *number, text })
    }

    /// A header alone is an empty table. More lines may be IDs of a kind that is not known here.
    pub(crate) fn finish(&self) -> Result<(), BadLine> {
        match self.lone_title().filter(|_| self.titles.len() > 1) {
            Some(Line { number, text }) => Err(BadLine::new(
                number,
                format_args!("{} is not an ID, and neither is any line below it", excerpt(text)),
            )),
            None => Ok(()),
        }
    }

    /// To add to the error about a line that was not admitted.
    pub(crate) fn advice(&self) -> &'static str {
        if self.has_ended { "" } else { " (if it is a title, give --skip)" }
    }

    /// Whether `text` reads as words.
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
            words(&text).any(|word| word.len() + 1 >= width) // One digit may be lost.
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

/// Whether `text` is a rule, a Markdown fence, a bracket of a JSON array or a count such as
/// `(3 rows)`. These hold no ID wherever they stand.
#[inline]
pub(crate) fn is_decoration(text: &str) -> bool {
    if text.starts_with(|found: char| found.is_ascii_alphanumeric() || matches!(found, '"' | '{')) {
        return false;
    }
    let text = text.trim_matches(|found: char| found.is_whitespace() || ",;".contains(found));
    let is_rule = (text.contains("--") || text.contains("=="))
        && text.chars().all(|found| "-=+|:,; \t".contains(found));
    let is_fence = matches!(text.strip_prefix("```"), Some("" | "text" | "csv" | "json" | "jsonl"));
    let count = text.strip_suffix(" rows)").or_else(|| text.strip_suffix(" row)"));
    let count = count.and_then(|count| count.strip_prefix('(')?.parse::<u32>().ok());
    is_rule || count.is_some() || is_fence || matches!(text, "[" | "]" | "[]")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|found: char| !found.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// A long number, a long run of hex digits, or a long mix of letters and digits.
fn is_like_id(word: &str) -> bool {
    let digits = word.chars().filter(|found| found.is_numeric()).count();
    let hex_digits = word.chars().filter(char::is_ascii_hexdigit).count();
    digits > MAX_DIGITS
        || (hex_digits >= 12 && hex_digits * 4 >= word.len() * 3)
        || (word.len() >= 10 && word.starts_with(char::is_numeric) && !word.contains('T'))
}

/// Short numbers with two or more very short ones among them, as in `2024-01-31` and `9:30`.
fn is_like_date(piece: &str) -> bool {
    let runs = || piece.split(|found: char| !found.is_numeric()).filter(|run| !run.is_empty());
    piece.contains(['-', '/', '.', ':'])
        && runs().all(|run| run.len() <= 6)
        && runs().filter(|run| run.len() <= 2).count() >= 2
}

fn has_digit_after(text: &str, mark: &str) -> bool {
    text.split(mark).skip(1).any(|rest| rest.starts_with(char::is_numeric))
}

fn is_missing_value(lower_case: &str) -> bool {
    match lower_case {
        // Without the `#` of a spreadsheet's error, these are headers.
        "value" | "ref" | "num" | "name" => false,
        "\\n" => true,
        _ => MISSING.contains(&lower_case.trim_matches(|found: char| !found.is_alphanumeric())),
    }
}
