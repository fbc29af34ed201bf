//! Removes the quotes and other wrappers that shells, spreadsheets and people put around an ID.

/// An ID's text with nothing around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bare<'a> {
    pub(crate) text: &'a str,
    /// The text was inside `ObjectId(…)`, so it cannot be an ID of another kind.
    pub(crate) is_object_id: bool,
}

/// The opening and closing delimiters to remove. `="…"` is how a CSV file keeps a spreadsheet from
/// rounding a number, and the bars are the borders of a printed table.
const PAIRS: [(&str, &str); 9] = [
    ("\"", "\""),
    ("'", "'"),
    ("`", "`"),
    ("“", "”"),
    ("‘", "’"),
    ("=\"", "\""),
    ("|", "|"),
    ("│", "│"),
    ("║", "║"),
];

/// The vertical lines of a table that is drawn as a box.
pub(crate) const BOX_BORDERS: [char; 2] = ['│', '║'];

/// Removes spaces, trailing separators, quotes, `ObjectId(…)` and `NumberLong(…)`. An
/// unmatched quote or bracket is left in place, so that the ID is reported as damaged.
#[inline]
pub(crate) fn unwrap(text: &str) -> Bare<'_> {
    let mut bare = Bare { text, is_object_id: false };
    if matches!(text.as_bytes(), [first, .., last] if first.is_ascii_alphanumeric() && last.is_ascii_alphanumeric())
    {
        return bare;
    }
    bare.text = text.trim_end_matches(|found| is_space(found) || matches!(found, ',' | ';'));
    loop {
        bare.text = bare.text.trim_matches(is_space);
        let text = bare.text;
        let between = |(open, close): &(&str, &str)| text.strip_prefix(open)?.strip_suffix(close);
        if let Some(inner) = argument(text, "ObjectId") {
            bare = Bare { text: inner, is_object_id: true };
        } else if let Some(inner) = (PAIRS.iter().find_map(between))
            .or_else(|| argument(text, "NumberLong"))
            .or_else(|| argument(text, "Long"))
        {
            bare.text = inner;
        } else {
            return bare;
        }
    }
}

/// The digits after the `x` or the `'` with which an export keeps a spreadsheet from rounding them.
pub(crate) fn without_guard(cell: &str) -> Option<&str> {
    let digits = cell.strip_prefix(['x', '\''])?;
    digits.bytes().all(|byte| byte.is_ascii_digit()).then_some(digits)
}

/// Whether `found` is whitespace, or one of the invisible characters that come along when text is
/// copied from a web page.
fn is_space(found: char) -> bool {
    found.is_whitespace() || matches!(found, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

/// The text between the brackets of `function(…)` or `new function(…)`. The case of the function's
/// name is ignored.
pub(crate) fn argument<'a>(text: &'a str, function: &str) -> Option<&'a str> {
    let call = text.strip_suffix(')')?;
    let (name, rest) =
        call.strip_prefix("new ").unwrap_or(call).split_at_checked(function.len())?;
    rest.strip_prefix('(').filter(|_| name.eq_ignore_ascii_case(function))
}
