//! Pod names and the names of namespaces.

#![no_main]

use std::path::{Component, Path};

use coreflake::lease::{Name, node_from_pod_name};

libfuzzer_sys::fuzz_target!(|input: (u32, &str)| {
    let (base, text) = input;

    // The expected ordinal is the number that, printed after a `-`, gives the end of the name.
    let digits = text.len() - text.trim_end_matches(|found: char| found.is_ascii_digit()).len();
    let ordinal = text[text.len() - digits..].parse::<u32>().ok().filter(|ordinal| {
        let set = text.strip_suffix(&format!("-{ordinal}"));
        *ordinal <= 9999 && set.is_some_and(|set| !set.is_empty())
    });
    let expected = ordinal.and_then(|ordinal| ordinal.checked_add(base));
    assert_eq!(node_from_pod_name(text, base).ok(), expected);

    // The stores put a name into paths, keys and SQL without escaping it.
    if let Ok(name) = text.parse::<Name>() {
        assert_eq!(name.to_string(), text);
        assert!(Path::new(text).components().eq([Component::Normal(text.as_ref())]));
        assert!(text.len() <= 64 && text.bytes().all(|byte| byte.is_ascii_graphic()));
        assert!(!text.contains(['/', '\\', '\'', '"', ':', '%']));
    }
});
