#![no_main]

use coreflake_fuzz::lease::urls;

libfuzzer_sys::fuzz_target!(|input: urls::Input| urls::check(input));
