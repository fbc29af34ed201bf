//! Runs a fuzz target on seeded bytes, and turns such bytes into input that is nearly valid.

#![allow(dead_code)] // Each test binary uses a part.

use std::env;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

pub(crate) use arbitrary::{Result, Unstructured as Choices};

/// Characters that parsers tend to get wrong.
const AWKWARD: [char; 16] = [
    '\0', '\t', '\n', '\r', '\x1b', '\x7f', '\u{85}', '\u{a0}', 'é', 'İ', '٣', '\u{202e}',
    '\u{212a}', '\u{feff}', '７', '🦀',
];
const EDGES: [&str; 9] = [
    "0",
    "00",
    "-1",
    "+1",
    "4294967295",
    "4294967296",
    "9223372036854775807",
    "9223372036854775808",
    "18446744073709551616",
];

/// Gives `target` that many cases, which are the same in every run. See `tests/fuzz/README.md` for
/// the two variables.
pub(crate) fn run(cases: u64, mut target: impl FnMut(&mut Choices<'_>) -> Result<()>) {
    let setting = |name| env::var(name).map_or(0, |text| text.parse().expect(name));
    let (first, seconds) = (setting("COREFLAKE_FUZZ_SEED"), setting("COREFLAKE_FUZZ_SECONDS"));
    let (end, mut seed) = (Instant::now() + Duration::from_secs(seconds), first);
    while seed < first + cases || Instant::now() < end {
        let mut bytes = [0; 2048];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        let outcome = catch_unwind(AssertUnwindSafe(|| target(&mut Choices::new(&bytes)).unwrap()));
        assert!(outcome.is_ok(), "replay with COREFLAKE_FUZZ_SEED={seed}");
        seed += 1;
    }
    println!("seeds {first}..{seed}");
}

/// A number of any magnitude.
pub(crate) fn number(choices: &mut Choices<'_>) -> Result<u64> {
    Ok(choices.arbitrary::<u64>()? >> choices.int_in_range(0..=63)?)
}

/// A character, a number at the edge of a type, or one of `words`.
fn piece(choices: &mut Choices<'_>, words: &[&str]) -> Result<String> {
    Ok(match choices.int_in_range(0..=7)? {
        0 => choices.int_in_range(0..=9)?.to_string(),
        1 => choices.choose(&AWKWARD)?.to_string(),
        2 => choices.choose(&EDGES)?.to_string(),
        3..=5 if !words.is_empty() => choices.choose(words)?.to_string(),
        _ => char::from(choices.int_in_range(b' '..=b'~')?).into(),
    })
}

/// A short text, which is partly made of `words`.
pub(crate) fn text(choices: &mut Choices<'_>, words: &[&str]) -> Result<String> {
    (0..choices.int_in_range(0..=8)?).map(|_| piece(choices, words)).collect()
}

/// `sound` after a few edits, or none. `words` are what its syntax gives a meaning to.
pub(crate) fn damaged_bytes(
    choices: &mut Choices<'_>,
    sound: &[u8],
    words: &[&str],
) -> Result<Vec<u8>> {
    let mut bytes = sound.to_vec();
    for _ in 0..*choices.choose(&[0, 1, 1, 1, 2, 2, 4, 12])? {
        let start = choices.int_in_range(0..=bytes.len())?;
        let far = choices.int_in_range(start..=bytes.len())?;
        let end = *choices.choose(&[start, start + 1, start + 1, far])?;
        let patch = match choices.int_in_range(0..=7)? {
            0 => Vec::new(),
            1 => vec![choices.arbitrary()?],
            2 => bytes[start..far].to_vec(),
            _ => piece(choices, words)?.into(),
        };
        bytes.splice(start..end.min(bytes.len()), patch);
    }
    Ok(bytes)
}

/// Like [`damaged_bytes`], for a parser that takes text.
pub(crate) fn damaged(choices: &mut Choices<'_>, sound: &str, words: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&damaged_bytes(choices, sound.as_bytes(), words)?).into())
}
