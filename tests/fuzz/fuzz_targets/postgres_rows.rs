#![no_main]

use coreflake_fuzz::lease::postgres;

libfuzzer_sys::fuzz_target!(|input: postgres::Input| postgres::check(input));
