//! Says what is wrong with a text that spells no ID.
//!
//! `check` never skips a text with known damage as a title, so those rules must not match words
//! and dates.

use coreflake::uuid_v7::{Prefix, Ulid};
use coreflake::{Format, ObjectId, Snowflake};

use super::{BASE32_LEN, hex_literal, inside_uuid_marks, is_prefix};
use crate::wrapping::Bare;

const GROUP_LENGTHS: [usize; 5] = [8, 4, 4, 4, 12];
/// No integer is this long, so a word of at least this length gets an ObjectId's error.
const NEARLY_AN_OBJECT_ID: usize = 21;

#[cold]
pub(super) fn explain(bare: Bare<'_>, format: Format) -> String {
    let text = bare.text;
    let digits = text.rsplit_once('_').filter(|it| is_prefix(it.0)).map_or(text, |it| it.1);
    let is_long_word = digits.len() >= NEARLY_AN_OBJECT_ID
        && digits.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && !is_number(digits);
    let from_parser = || match digits {
        _ if bare.is_object_id => text.parse::<ObjectId>().err(),
        _ if is_long_word => digits.parse::<ObjectId>().err(),
        _ if text.contains('_') => coreflake::Prefix::split(text, format).err(),
        _ => Snowflake::parse(text, format).err(),
    };
    (cause_and_cure(digits, format).filter(|_| !bare.is_object_id))
        .or_else(|| known_damage(bare))
        .or_else(|| from_parser().map(|error| error.to_string()))
        .unwrap_or_else(|| "it is of no known kind".into())
}

/// A cause with its cure, where that is more use than a parser's own error.
pub(crate) fn cause_and_cure(text: &str, format: Format) -> Option<String> {
    let is_zeroes = |digits: &str| is_number(digits) && digits.bytes().all(|it| it == b'0');
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    if text.contains("://") {
        // A parser's error may quote a part of the password.
        Some("it is a URL".into())
    } else if unsigned.split_once('.').is_some_and(|it| is_number(it.0) && is_zeroes(it.1)) {
        Some("it was written as a float, which holds only about 16 digits: export the IDs as integers or as text".into())
    } else if has_thousands_separators(unsigned) {
        Some("it has thousands separators: export the IDs as plain digits".into())
    } else if format == Format::Decimal && is_number(unsigned) && !unsigned.starts_with('0') {
        Some("it is out of range: an integer ID has 64 bits".into())
    } else {
        let other = Format::ALL.iter().find(|&&other| Snowflake::parse(text, other).is_ok());
        // A decimal ID with one damaged digit can be valid in another format by chance.
        let is_plausible = match format.width() {
            Some(width) => text.len() != width,
            None => count(text, char::is_alphabetic) > 1,
        };
        let other = other.filter(|&&other| other != format && is_plausible)?;
        Some(format!("it is in {other}, not in {format}: give --format {other}"))
    }
}

/// Whether `text` is a number with a fraction, an exponent or thousands separators.
pub(crate) fn is_damaged_number(text: &str) -> bool {
    let is_float = text.contains(['.', ',', '+']) && text.replace(',', ".").parse::<f64>().is_ok();
    is_float || has_thousands_separators(text)
}

pub(crate) fn has_thousands_separators(text: &str) -> bool {
    let mut groups = text.split([',', '.', '\'', ' ', '\u{a0}', '\u{202f}']);
    groups.next().is_some_and(|first| is_number(first) && first.len() <= 3)
        && groups.clone().count() >= 3
        && groups.all(|group| is_number(group) && group.len() == 3)
}

/// What is wrong with the text, or `None` if it does not look like bytes, a UUID, a ULID or a
/// TypeID.
#[cold]
pub(crate) fn known_damage(bare: Bare<'_>) -> Option<String> {
    if bare.is_object_id {
        return None;
    }
    let text = bare.text;
    if let Some(hex) = hex_literal(text).filter(|hex| is_hex(hex)) {
        return Some(format!("bytes are 16, 32 or 24 hex digits, but this has {}", hex.len()));
    }
    // With words inside, `UUID(…)` is more likely the name of a column.
    let is_code = |inner: &str| has_digit(inner) && !inner.contains(' ');
    let marked = inside_uuid_marks(text).filter(|inner| is_code(inner) || is_like_uuid(inner));
    if let Some(uuid) = marked.or(is_like_uuid(text).then_some(text)) {
        return uuid_fault(uuid);
    }
    match text.rsplit_once('_') {
        Some((_, digits)) if is_like_uuid(digits) => uuid_fault(digits),
        Some((_, digits)) if is_like_type_id_digits(digits) => {
            Prefix::split(text).err().map(|error| error.to_string())
        }
        _ if lacks_only_an_underscore(text) => {
            Some("a TypeID has an underscore before its 26 digits, but this has none".into())
        }
        _ if is_like_ulid(text) => text.parse::<Ulid>().err().map(|error| error.to_string()),
        _ => None,
    }
}

/// The `uuid` crate's own errors count from 0, and do not say that they are about a UUID.
fn uuid_fault(text: &str) -> Option<String> {
    let is_stray = |found: char| !found.is_ascii_hexdigit() && found != '-';
    let lengths: Vec<_> = text.split('-').map(str::len).collect();
    let cause = match text.chars().zip(1_usize..).find(|&(found, _)| is_stray(found)) {
        Some((found, position)) => format!("{found:?} at position {position} is not a hex digit"),
        None if lengths == [32] || lengths == GROUP_LENGTHS => return None,
        None if lengths.len() == 1 => format!("it has {} digits", text.len()),
        None if lengths.len() != GROUP_LENGTHS.len() => format!("it has {} groups", lengths.len()),
        None => {
            let lengths: Vec<_> = lengths.iter().map(usize::to_string).collect();
            format!("its groups are {}", lengths.join("-"))
        }
    };
    Some(format!("a UUID is 32 hex digits, alone or in groups of 8-4-4-4-12, but {cause}"))
}

pub(crate) fn is_like_uuid(text: &str) -> bool {
    let groups = || text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
    let hex_digits = count(text, |found| found.is_ascii_hexdigit());
    let symbols = count(text, char::is_alphanumeric);
    let is_inner_group = |group: &str| group.len() == 4 && is_hex(group);

    let is_grouped = hex_digits >= 20
        && groups().zip(groups().skip(1)).any(|(a, b)| is_inner_group(a) && is_inner_group(b));
    // Any shorter, and it would be as near to an ObjectId's 24 digits.
    let is_as_long = (29..=36).contains(&symbols) && groups().any(|group| group.len() >= 11);
    let is_cut_short = text.split_once('-').is_some_and(|(first, rest)| {
        first.len() == 8 && is_hex(first) && rest.len() >= 4 && rest.split('-').all(is_hex)
    });
    is_cut_short
        || (is_grouped && hex_digits * 4 >= symbols * 3)
        || (is_as_long && symbols - hex_digits <= 2 && !text.contains('_'))
}

fn is_like_ulid(text: &str) -> bool {
    let symbols = count(text, char::is_alphanumeric);
    let strays = text.chars().count() - symbols;
    // These letters set a ULID apart from an ObjectId and from a number.
    let beyond_hex = count(text, |found| found.is_alphabetic() && !found.is_ascii_hexdigit());
    let pairs = text.as_bytes().windows(2);
    let digit_runs = pairs.filter(|it| it[0].is_ascii_alphabetic() && it[1].is_ascii_digit());
    let has_one_case = !text.contains(char::is_lowercase) || !text.contains(char::is_uppercase);
    // A title has spaces and punctuation too, so it takes more to call such a text a ULID.
    let is_jumbled = text.starts_with('0')
        || (symbols.abs_diff(BASE32_LEN) <= 1 && has_one_case && digit_runs.count() >= 4);

    match symbols {
        _ if strays > 2 || (strays > 0 && !is_jumbled) || !has_digit(text) => false,
        BASE32_LEN => beyond_hex > 0 || text.starts_with('0'),
        25 | 27 if text.starts_with('0') => beyond_hex > 0,
        20..=32 => beyond_hex >= 3,
        // A base32 Snowflake has 13 digits.
        14..20 => beyond_hex >= 3 && text.starts_with("01"),
        _ => false,
    }
}

fn is_like_type_id_digits(digits: &str) -> bool {
    is_like_ulid(digits) || (digits.len().abs_diff(BASE32_LEN) <= 1 && is_hex(digits))
}

/// Whether `text` is like `user-01h455vb4pex5vsknk084sn02q`.
fn lacks_only_an_underscore(text: &str) -> bool {
    let start = text.len().saturating_sub(BASE32_LEN);
    text.split_at_checked(start).is_some_and(|(word, digits)| {
        let word = word.strip_suffix(['-', ' ', '.', ':']).unwrap_or(word);
        word.len() > 1 && Prefix::new(word).is_some() && Prefix::split(digits).is_ok()
    })
}

fn count(text: &str, is_counted: impl Fn(char) -> bool) -> usize {
    text.chars().filter(|&found| is_counted(found)).count()
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
