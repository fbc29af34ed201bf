//! ObjectIds through the public API.

#![cfg(feature = "std")]

#[cfg(feature = "bson-3")]
mod against_bson;
mod generators;
mod process;
#[path = "../support/mod.rs"]
mod support;
mod values;

use coreflake::ObjectId;

const LAP: u64 = 1 << 24;

/// The last 8 bytes: the random field above the counter.
fn tail(id: ObjectId) -> u64 {
    u64::from_be_bytes(id.to_bytes()[4..].try_into().unwrap())
}
