//! ObjectIds through the public API.

#[cfg(feature = "bson-3")]
mod against_bson;
mod generators;
mod process;
#[cfg(target_os = "linux")]
mod snapshots;
mod values;

use coreflake::ObjectId;

/// The number of IDs after which the 3-byte counter wraps.
const LAP: u64 = 1 << 24;

/// An ID's last 8 bytes as a number: the 5 random bytes, then the 3-byte counter.
fn tail(id: ObjectId) -> u64 {
    u64::from_be_bytes(id.to_bytes()[4..].try_into().unwrap())
}
