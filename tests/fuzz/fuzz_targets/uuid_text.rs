//! Compares the library's ULID and TypeID parsers and encoders with a simple parser that takes one
//! digit at a time.

#![no_main]

use coreflake::ErrorKind;
use coreflake::uuid_v7::{Prefix, Ulid, Uuid};

libfuzzer_sys::fuzz_target!(|input: (u128, u128, u8, &str)| {
    let (a, b, place, text) = input;
    let [a, b] = [a, b].map(Uuid::from_u128);
    let [first, second] = [a, b].map(|id| Ulid::from(id).to_string());
    assert_eq!(ulid(&first), Some(a));
    assert_eq!(first, first.to_ascii_uppercase());
    assert_eq!(first.cmp(&second), a.cmp(&b));

    let prefix = text.parse::<Prefix>().ok();
    assert_eq!((prefix.is_some(), prefix), (is_word(text), Prefix::new(text)));
    if let Some(prefix) = prefix {
        assert_eq!(type_id(&prefix.display(a).to_string()), Some((text, a)));
    }

    // Random text is hardly ever nearly valid, so also put it into and before valid digits.
    let digits = first.to_ascii_lowercase();
    let (before, after) = digits.split_at(usize::from(place) % digits.len());
    compare(text);
    compare(&format!("{text}_{digits}"));
    compare(&format!("{before}{text}{}", &after[1..]));
    compare(&format!("user_{before}{text}{}", &after[1..]));
});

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
