//! Text forms, prefixes, time bounds, backfill and buckets.

mod allocation;
mod backfill;
mod bounds;
mod buckets;
#[cfg(feature = "std")]
mod conversions;
mod formats;
mod prefixes;

use std::fmt::Debug;

use coreflake::{Error, ErrorKind, Format, Layout, Snowflake, Timestamp};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// 2024-01-01T00:00:00Z.
const T: u64 = 1_704_067_200_000;

fn at(unix_ms: u64) -> Timestamp {
    Timestamp::from_unix_ms(unix_ms)
}

fn id(value: u64) -> Snowflake {
    Snowflake::from_u64(value).unwrap()
}

/// The message of an error that must be of `kind`.
#[track_caller]
fn message(result: Result<impl Debug, Error>, kind: ErrorKind) -> String {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    error.to_string()
}

fn seeded() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(2024);
    ProptestConfig { cases: 2000, rng_seed, failure_persistence: None, ..Default::default() }
}

/// IDs of every magnitude.
fn any_id() -> impl Strategy<Value = Snowflake> {
    (any::<u64>(), 1..64).prop_map(|(bits, shift)| id(bits >> shift))
}

fn any_format() -> impl Strategy<Value = Format> {
    select(Format::ALL)
}

fn any_preset() -> impl Strategy<Value = Layout> {
    select(Layout::PRESETS).prop_map(|(_, layout)| layout)
}
