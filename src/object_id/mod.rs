//! MongoDB ObjectIds that never repeat within a process, at any rate.
//!
//! [`ObjectId::new`] is all that most programs need. The rest is for more speed, for tests and
//! for backfills.
//!
//! ```
//! use coreflake::object_id::Generator;
//!
//! let ids = Generator::builder().cached_clock().build()?; // fails if the OS has no random bytes
//! let mut local = ids.handle();
//! assert_ne!(local.next_id()?, ids.next_id()?);
//! # Ok::<(), coreflake::Error>(())
//! ```

pub(crate) mod counter;
mod generator;
mod id;
#[cfg(feature = "legacy")]
pub mod legacy;
mod local;
#[cfg(feature = "std")]
mod process_wide;
pub(crate) mod suffix;
mod typed;

pub use generator::{Block, Builder, Generator, Handle};
pub use id::ObjectId;
#[cfg(feature = "std")]
pub use process_wide::{next_id, reseed};
pub use typed::{Tag, TypedObjectId};
