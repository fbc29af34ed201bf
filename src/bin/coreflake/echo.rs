//! Makes text from the input safe to print: short, with no password, and unable to steer a terminal.

use std::borrow::Cow;

const LONGEST_EXCERPT: usize = 80;
/// What comes before a secret in a connection string, in lower case.
const SECRET_KEYS: [&str; 4] = ["password=", "pwd=", "token=", "secret="];

/// The start of `text`, quoted and escaped, to show on one line of a message.
pub(crate) fn excerpt(text: &str) -> String {
    let text = without_password(text);
    match text.char_indices().nth(LONGEST_EXCERPT) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Hides a URL's user and password, and everything after a key such as `password=`.
pub(crate) fn without_password(text: &str) -> Cow<'_, str> {
    let lower_case = text.to_ascii_lowercase();
    let secrets = SECRET_KEYS.iter().filter_map(|key| Some(lower_case.find(key)? + key.len()));
    let end = secrets.min().unwrap_or(text.len());
    // A password may hold any character, so the login reaches to the last `@`.
    let login = text.find("://").map(|at| at + 3).zip(text.rfind('@'));
    match login.filter(|&(start, at)| start < at.min(end) && text[start..at].contains(':')) {
        Some((start, at)) if at < end => {
            let cut = if end < text.len() { "…" } else { "" };
            format!("{}…{}{cut}", &text[..start], &text[at..end]).into()
        }
        Some((start, _)) => format!("{}…", &text[..start]).into(),
        None if end < text.len() => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Writes each character that could steer a terminal as `\uXXXX`, which keeps JSON valid.
pub(crate) fn escaped(text: &str) -> Cow<'_, str> {
    if !text.contains(is_steering) {
        return text.into();
    }
    let escape = |found: char| match is_steering(found) {
        true => format!("\\u{:04x}", u32::from(found)),
        false => found.into(),
    };
    text.chars().map(escape).collect()
}

/// Whether `found` is a control character, ends a line, or changes the direction of the text.
pub(crate) fn is_steering(found: char) -> bool {
    found.is_control()
        || matches!(
            found,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
        )
}
