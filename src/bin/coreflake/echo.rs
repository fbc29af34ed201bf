//! Makes text from the input safe to print: short, with no secret, and unable to steer a terminal.
//!
//! What is not an ID may be a line of a `.env` file, or an argument in the wrong place. Hiding too
//! much of it costs little, so the text is cut at the first place where a secret could start.

use std::borrow::Cow;
use std::env;
use std::fmt::Display;
use std::path::Path;

const LONGEST_EXCERPT: usize = 80;
/// A setting whose name holds one of these is a secret.
const SECRET_NAMES: [&str; 7] = ["pass", "pwd", "secret", "token", "key", "auth", "credential"];
/// No ID has this many digits in a row.
const SHORTEST_TOKEN: usize = 40;

/// The start of `text`, quoted and escaped, to show on one line of a message.
pub(crate) fn excerpt(text: &str) -> String {
    let text = without_secrets(text);
    match text.char_indices().nth(LONGEST_EXCERPT) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The message for `text` that is no ID.
pub(crate) fn unreadable(text: &str, cause: impl Display) -> String {
    format!("cannot read {}: {}", excerpt(text), safe_cause(text, cause))
}

/// Why `text` is no ID. A parser's `cause` may quote any part of the text.
pub(crate) fn safe_cause(text: &str, cause: impl Display) -> String {
    match secret_start(text) {
        Some(_) => "it looks like a key or a password, not an ID".into(),
        None => cause.to_string(),
    }
}

/// `text` with `…` in place of its first secret and all that follows.
pub(crate) fn without_secrets(text: &str) -> Cow<'_, str> {
    secret_start(text).map_or(text.into(), |start| format!("{}…", &text[..start]).into())
}

/// Hides the secrets in the command's arguments, wherever `message` quotes one of them.
pub(crate) fn without_secret_arguments(mut message: String) -> String {
    for argument in env::args_os().skip(1) {
        let argument = argument.to_string_lossy();
        let after_flag = argument.strip_prefix("--").and_then(|flag| flag.split_once('='));
        let value = after_flag.map_or(&*argument, |(_, value)| value);
        // The name of a file is no secret, even one such as `DAY=1/ids.csv`.
        if let Cow::Owned(hidden) = without_secrets(value)
            && !Path::new(value).exists()
        {
            for quoted in [value.into(), value.escape_debug().to_string()] {
                message = message.replace(&quoted, &hidden);
            }
        }
    }
    message
}

/// The byte at which a key or a password may begin.
fn secret_start(text: &str) -> Option<usize> {
    let lower_case = text.to_ascii_lowercase();
    let starts = [
        url_login(&lower_case),
        bare_login(&lower_case),
        setting_value(text, &lower_case),
        colon_field(text),
        token(text),
    ];
    starts.into_iter().flatten().min().filter(|&start| start < text.len())
}

/// In `postgres://app:PASSWORD@db`, however it is mistyped or encoded. A password may hold any
/// character, so the login reaches to the last `@`.
fn url_login(text: &str) -> Option<usize> {
    let after_scheme = text[text.find(":/")? + 1..].trim_start_matches('/');
    let login = &after_scheme[..after_scheme.rfind('@').max(after_scheme.rfind("%40"))?];
    let is_profile_link = login.ends_with('/') && !login.contains([':', '%', '@']);
    (!is_profile_link).then_some(text.len() - after_scheme.len())
}

/// In `app:PASSWORD@db`.
fn bare_login(text: &str) -> Option<usize> {
    words(text, |found| found.is_whitespace() || found == '"').find_map(|(start, word)| {
        let login = &word[..word.rfind('@').filter(|_| !word.contains(":/"))?];
        [":", "%3a"].iter().filter_map(|colon| Some(start + login.find(colon)? + colon.len())).min()
    })
}

/// In `ANY_VARIABLE=…`, `password: …`, `"api_key": "…"` and `requirepass …`.
fn setting_value(text: &str, lower_case: &str) -> Option<usize> {
    words(text, |found| !found.is_ascii_alphanumeric() && found != '_').find_map(|(start, name)| {
        let end = start + name.len();
        let lower_name = &lower_case[start..start + name.len()];
        let rest = text[end..].trim_start_matches(['"', '\'', ' ', '\t']);
        let is_secret = SECRET_NAMES.iter().any(|part| lower_name.contains(part));
        let is_variable = name != lower_name && !name.contains(char::is_lowercase);
        if rest.starts_with('=') && (is_secret || is_variable) || rest.starts_with(':') && is_secret
        {
            Some(text.len() - rest.len() + 1)
        } else {
            let takes_word = ["password", "requirepass", "bearer"].contains(&lower_name);
            (takes_word && text[end..].starts_with(' ')).then_some(end + 1)
        }
    })
}

/// In a key for public IDs, `1:HEX`, even a damaged one, and in `.pgpass`, `db:5432:*:app:PASSWORD`.
fn colon_field(text: &str) -> Option<usize> {
    words(text, |found| found.is_whitespace() || found == '"').find_map(|(start, word)| {
        let mut fields = word.match_indices(':').map(|(colon, _)| colon + 1).zip(1..);
        let is_key = |field: &str| field.bytes().take_while(u8::is_ascii_alphanumeric).count() >= 8;
        let is_numbered = |before: &str| !before.ends_with(|it: char| it.is_ascii_alphabetic());
        let field = fields.find(|&(at, colons)| {
            colons == 4 || is_numbered(&word[..at - 1]) && is_key(&word[at..])
        });
        field.map(|(at, _)| start + at)
    })
}

/// A long run of base64, as in an access token or a private key.
fn token(text: &str) -> Option<usize> {
    let mut runs = words(text, |found| !found.is_ascii_alphanumeric() && !"+/".contains(found));
    let is_jumbled = |run: &str| {
        [char::is_lowercase, char::is_uppercase, char::is_numeric].iter().all(|it| run.contains(it))
    };
    runs.find(|(_, run)| run.len() >= SHORTEST_TOKEN && is_jumbled(run)).map(|(start, _)| start)
}

/// The pieces of `text` between the characters that are gaps, each with the byte at which it starts.
fn words(text: &str, is_gap: fn(char) -> bool) -> impl Iterator<Item = (usize, &str)> {
    let pieces = text.split(is_gap).filter(|word| !word.is_empty());
    pieces.map(|word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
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
