//! Checks that the parser for `--from` and `--to` reads back the times that the library prints.

#![no_main]

#[path = "../../../src/bin/coreflake/time.rs"]
mod time;

use coreflake::Timestamp;

const DAY: u64 = 86_400_000;
const YEAR_10000: u64 = 253_402_300_800_000;

libfuzzer_sys::fuzz_target!(|input: (u64, u8, &str)| {
    let (unix_ms, cut, noise) = input;
    let unix_ms = unix_ms % YEAR_10000;
    let text = Timestamp::from_unix_ms(unix_ms).to_string();
    let ends =
        |text: &str| [time::first_ms, time::last_ms].map(|end| Some(end(text).ok()?.unix_ms()));

    assert_eq!(ends(&text), [Some(unix_ms); 2]);
    assert_eq!(ends(&text.replace('Z', "+01:30")), [unix_ms.checked_sub(5_400_000); 2]);
    assert_eq!(text.parse().map(Timestamp::unix_ms), Ok(unix_ms));
    // The library's parser takes fewer forms than the command's, and agrees with it on those.
    let noisy = format!("{}{noise}", &text[..usize::from(cut) % text.len()]);
    if let (Ok(time), [Some(first), _]) = (noisy.parse::<Timestamp>(), ends(&noisy)) {
        assert_eq!(time.unix_ms(), first);
    }
    let midnight = unix_ms - unix_ms % DAY;
    assert_eq!(ends(&text[..10]), [Some(midnight), Some(midnight + DAY - 1)]);

    match ends(&noisy) {
        [Some(first), Some(last)] => assert!(last == first || last == first + DAY - 1),
        ends => assert_eq!(ends, [None; 2]),
    }
});
