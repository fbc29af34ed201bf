//! Compares the library's ULID and TypeID parsers and encoders with a simple parser that takes one
//! digit at a time.

use coreflake::ErrorKind;
use coreflake::uuid_v7::{Prefix, Ulid, Uuid};

use crate::fuzz::{Choices, Result, damaged};

const WORDS: &[&str] = &["_", "8", "i", "o", "u", "Z", "z"];

pub(crate) fn uuid_text(choices: &mut Choices<'_>) -> Result<()> {
    let [a, b] = choices.arbitrary::<[u128; 2]>()?.map(Uuid::from_u128);
    let [first, second] = [a, b].map(|id| Ulid::from(id).to_string());
    assert_eq!(ulid(&first), Some(a));
    assert_eq!(first, first.to_ascii_uppercase());
    assert_eq!(first.cmp(&second), a.cmp(&b));

    let text = &*damaged(choices, "line_item", WORDS)?;
    let prefix = text.parse::<Prefix>().ok();
    assert_eq!((prefix.is_some(), prefix), (is_word(text), Prefix::new(text)));
    if let Some(prefix) = prefix {
        assert_eq!(type_id(&prefix.display(a).to_string()), Some((text, a)));
    }

    let digits = first.to_ascii_lowercase();
    compare(&format!("{text}_{digits}"));
    for sound in [&first, &digits, &format!("user_{digits}")] {
        compare(&damaged(choices, sound, WORDS)?);
    }
    Ok(())
}

fn compare(text: &str) {
    let parsed = text.parse::<Ulid>().map(Uuid::from).map_err(|error| error.kind());
    assert_eq!(parsed, ulid(text).ok_or(ErrorKind::InvalidId));

    let (split, expected) = (Prefix::split(text), type_id(text));
    let split = split.as_ref().map(|(prefix, id)| (prefix.as_str(), *id));
    assert_eq!(split.map_err(|error| error.kind()), expected.ok_or(ErrorKind::InvalidId));
    for wanted in ["", "user"] {
        let parsed = Prefix::new(wanted).unwrap().parse(text).ok();
        assert_eq!(parsed, expected.filter(|(word, _)| *word == wanted).map(|(_, id)| id));
    }
}

fn ulid(text: &str) -> Option<Uuid> {
    base32(&text.to_ascii_lowercase())
}

fn type_id(text: &str) -> Option<(&str, Uuid)> {
    match text.rsplit_once('_') {
        None => Some(("", base32(text)?)),
        Some((word, digits)) if !word.is_empty() && is_word(word) => Some((word, base32(digits)?)),
        Some(_) => None,
    }
}

fn base32(digits: &str) -> Option<Uuid> {
    const ALPHABET: &str = "0123456789abcdefghjkmnpqrstvwxyz";
    let value = digits.chars().try_fold(0_u128, |value, digit| {
        value.checked_mul(32)?.checked_add(ALPHABET.find(digit)? as u128)
    });
    value.filter(|_| digits.len() == 26).map(Uuid::from_u128)
}

fn is_word(word: &str) -> bool {
    word.len() <= 63
        && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
        && word.trim_matches('_') == word
}
