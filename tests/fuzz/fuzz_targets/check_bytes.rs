//! Feeds arbitrary bytes to the input reader of `coreflake check`. Lines must be split as a simple
//! model splits them, and no ID may be skipped.

#![no_main]
#![allow(dead_code, unused_imports)]

include!("../src/check_modules.rs");

use std::collections::BTreeMap;
use std::io::{self, Read};

use coreflake::Format;

use self::input::{Found, Id};
use self::lines::Lines;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [mode, bytes @ ..] = bytes else { return };
    let lines = split(Trickle(bytes));
    assert_eq!(lines, split(bytes));
    if let Ok(text) = str::from_utf8(bytes)
        && !bytes.iter().take(2).any(|byte| *byte == 0)
    {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        assert!(text.lines().map(|it| it.strip_prefix('\u{feff}').unwrap_or(it)).eq(&lines));
    }

    let format = Format::ALL[usize::from(mode & 3)];
    let column = [None, Some("1"), Some("2"), Some("id")][usize::from(mode >> 2 & 3)];
    let mut finds = BTreeMap::new();
    let outcome = reader::read(format, column, bytes, |number, found| {
        if matches!(found, Found::Note(_) | Found::Warning(_)) {
            return;
        }
        assert!(finds.last_key_value().is_none_or(|(last, _)| *last <= number));
        finds.insert(number, if let Found::Id(id) = found { Some(id) } else { None });
    });
    // The lines of BSON and gzip are not those of the bytes.
    if bytes.starts_with(b"\x1f\x8b") || bytes.get(3).is_some_and(|byte| *byte <= 1) {
        return;
    }
    if let Err(bad) = outcome {
        assert!((1..=lines.len()).contains(&(bad.number as usize)));
        assert!(!bad.cause.contains(['\n', '\r']), "{bad}");
        return;
    }

    let is_list = column.is_none() && !lines.iter().any(|line| line.contains(['{', '[']));
    for (line, number) in lines.iter().zip(1..) {
        let runs = || line.split(|found: char| !found.is_ascii_digit());
        match finds.get(&number) {
            Some(Some(Id::Json(text))) => assert!(!text.contains('\n')),
            Some(Some(Id::Snowflake(id))) if is_list && format == Format::Decimal => {
                assert_eq!(runs().collect::<String>(), id.to_string());
            }
            Some(Some(Id::Object(id))) if is_list => {
                assert!(line.to_lowercase().contains(&*id.to_hex()));
            }
            Some(Some(Id::Uuid(id))) if is_list => {
                let plain = |text: &str| text.to_lowercase().replace('-', "");
                assert!(plain(line).contains(&plain(&id.notation.display(id.bits).to_string())));
            }
            Some(None) if column != Some("id") => assert!(runs().all(|run| run.len() < 10)),
            None if is_list => assert!(!line.contains(char::is_alphanumeric)),
            _ => {}
        }
    }
});

fn split(input: impl Read) -> Vec<String> {
    let (mut lines, mut texts) = (Lines::new(input).unwrap(), Vec::new());
    while let Some(line) = lines.next_line().unwrap() {
        texts.push(line.text.into());
        assert_eq!(line.number as usize, texts.len());
    }
    texts
}

/// Gives one byte a read, as a slow pipe may.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(1).read(buffer)
    }
}
