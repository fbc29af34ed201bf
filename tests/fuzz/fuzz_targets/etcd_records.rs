#![no_main]

use coreflake_fuzz::lease::etcd;

libfuzzer_sys::fuzz_target!(|input: etcd::Input| etcd::check(input));
