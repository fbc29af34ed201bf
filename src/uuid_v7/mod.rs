//! Version 7 UUIDs (RFC 9562) that are in order across threads, and are made without a lock. A forked
//! child or a restored [snapshot](crate::manual::deployment#snapshots) takes new random bits by itself.
//!
//! A UUIDv7 starts with the time, so it makes a good database key, and it needs no set-up. This module
//! returns the [`Uuid`] of the `uuid` crate, so [`now`] replaces `Uuid::now_v7` and nothing else in
//! a program has to change.
//!
//! ```
//! use coreflake::uuid_v7;
//!
//! let first = uuid_v7::now();
//! let second = uuid_v7::now();
//! assert!(first < second);
//! assert_eq!(first.get_version_num(), 7);
//! ```
//!
//! | For | Use |
//! |---|---|
//! | Most programs | [`now`] |
//! | More speed, where IDs need only be in order within each thread | [`next_id`], or a [`Handle`] |
//! | Batches, another clock, tests, or an ID for a past time | A [`Generator`] |
//! | Typed IDs such as `user_01h455vb4pex5vsknk084sn02q` | [`typed_uuid!`](crate::typed_uuid!) |
//! | ULID text | [`Ulid`] |
//! | Queries by time | [`bounds`] and [`time_of`] |
//!
//! [Guarantees](crate::manual::guarantees#uuids) says what is certain, and gives the odds of a clash
//! between processes.

// To follow one ID, read `source`. It takes the ID's place in the order from `slots` and the rest from
// `random`, and `bits::compose` puts them together. `local` is the inside of a handle.
mod bits;
mod generator;
mod local;
mod process_wide;
mod random;
mod slots;
mod source;
mod type_id;
mod ulid;

pub use bits::{bounds, time_of};
pub use generator::{Block, Builder, Generator, Handle};
pub use process_wide::{next_id, now, reseed, try_now};
pub use type_id::{Prefix, Tag, TypeId};
pub use ulid::Ulid;
#[doc(no_inline)]
pub use uuid::Uuid;
