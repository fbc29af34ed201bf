//! Version 7 UUIDs, TypeIDs and ULIDs through the public API.

#[cfg(unix)]
mod forks;
mod generators;
mod process;
#[cfg(target_os = "linux")]
mod snapshots;
mod text;

use coreflake::uuid_v7::{self, Uuid};

fn unix_ms(id: Uuid) -> u64 {
    uuid_v7::time_of(id).unwrap().unix_ms()
}

/// The 42 bits after the time, without the version and the variant.
fn counter(id: Uuid) -> u64 {
    let (high, low) = id.as_u64_pair();
    (high & 0xfff) << 30 | (low >> 32) & ((1 << 30) - 1)
}

fn fresh_bits(id: Uuid) -> u32 {
    id.as_u128() as u32
}
