//! What `coreflake inspect` finds in pasted text is a part of that text, an ID is found in each
//! form, and what is echoed holds no password and nothing that steers a terminal.

#![no_main]
#![allow(dead_code)]

#[path = "../../../src/bin/coreflake/echo.rs"]
mod echo;
#[path = "../../../src/bin/coreflake/inspect/pasted.rs"]
mod pasted;
#[path = "../../../src/bin/coreflake/wrapping.rs"]
mod wrapping;

libfuzzer_sys::fuzz_target!(|input: (&str, u64)| {
    let (text, id) = (input.0, input.1.to_string());
    assert!(text.contains(pasted::find_id(text).id.text));

    let word: String = text.chars().filter(|found| found.is_alphanumeric()).collect();
    for form in [
        format!("https://example.com/{word}/x/{id}?{word}"),
        format!("<:{word}:{id}>."),
        format!("{{\"$numberLong\": \"{id}\"}}"),
    ] {
        assert_eq!(pasted::find_id(&form).id.text, id);
    }

    assert!(!echo::escaped(text).contains(echo::is_steering));
    assert!(!echo::excerpt(text).contains(echo::is_steering));
    assert!(!echo::excerpt(&format!("redis://app:{text}🔑@db")).contains('🔑'));
});
