//! The lines that database shells print around their rows.

use itertools::Itertools;

use crate::wrapping::BOX_BORDERS;

/// The line with which PostgreSQL's `COPY` ends its rows in a dump.
pub(super) const END_OF_COPY: &str = "\\.";
/// The footers of psql, MySQL, sqlcmd, SQL*Plus, DuckDB and pandas. A `#` is a count or a time, and
/// a plural has lost its `s`.
const FOOTERS: [&str; 15] = [
    "(# row)",
    "Time: # ms",
    "Time: # ms (#)",
    "# row in set (# sec)",
    "# row in set (# min # sec)",
    "Empty set (# sec)",
    "(# row affected)",
    "(# row(s) affected)",
    "Completion time: #",
    "# row selected.",
    "no row selected",
    "Elapsed: #",
    "# row",
    "# row # column",
    "[# row x # column]",
];
const LONGEST_FOOTER: usize = 500;
/// A count of rows has no more digits than this.
const MAX_DIGITS: usize = 10;
/// The types in which DuckDB holds IDs.
const ID_TYPES: [&str; 11] = [
    "uuid", "varchar", "blob", "int8", "int16", "int32", "int64", "int128", "uint16", "uint32",
    "uint64",
];

/// Whether `text` is a horizontal rule such as `+----+`, a Markdown code fence, a bracket of a JSON
/// array, or a footer such as `(3 rows)`. These lines can be skipped anywhere in a file.
pub(crate) fn is_decoration(text: &str) -> bool {
    let text = text.trim_matches(|found: char| found.is_whitespace() || ",;".contains(found));
    let is_rule = text.chars().all(|found| "-=+|:,; \t".contains(found))
        && (text.contains("--") || text.contains("=="));
    let is_box = |found| matches!(found, '\u{2500}'..='\u{257f}' | ' ');
    let is_rule = is_rule || (text.chars().all(is_box) && text.contains(['─', '═']));
    let is_fence = matches!(text.strip_prefix("```"), Some("" | "text" | "csv" | "json" | "jsonl"));
    is_rule
        || is_fence
        || matches!(text, "[" | "]" | "[]")
        || text.starts_with("SQL>")
        || is_footer(text)
}

fn is_footer(text: &str) -> bool {
    let is_digit = |found: char| found.is_ascii_digit();
    let shape_of = |word: &str| match word.find(is_digit).zip(word.rfind(is_digit)) {
        Some((first, last)) => format!("{}#{}", &word[..first], &word[last + 1..]),
        None => word.replace("rows", "row").replace("columns", "column"),
    };
    let shape = || text.trim_matches(BOX_BORDERS).split_whitespace().map(shape_of).join(" ");
    text.len() <= LONGEST_FOOTER
        && text.contains(' ')
        && text.split(|found| !is_digit(found)).all(|run| run.len() <= MAX_DIGITS)
        && FOOTERS.contains(&&*shape())
}

/// Whether `text` is the row of types that DuckDB prints under a header, if `cell` is its ID's.
pub(super) fn is_row_of_types(text: &str, cell: &str) -> bool {
    text.starts_with(BOX_BORDERS) && (ID_TYPES.contains(&cell.trim()) || cell.contains("decimal("))
}

/// What to do, if `text` shows that a shell has left rows out.
pub(super) fn left_out(text: &str) -> Option<&'static str> {
    if text.starts_with("Type \"it\" for more") || text.ends_with(" more items") {
        Some("mongosh printed only the first results: use mongoexport")
    } else if matches!(text, "·" | "..." | "..") || text.ends_with('…') {
        Some("the table was shortened for the screen: export it as CSV")
    } else {
        None
    }
}
