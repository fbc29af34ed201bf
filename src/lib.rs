//! Lock-free Snowflake IDs and MongoDB ObjectIds that never repeat.
//!
//! ```
//! use coreflake::{Generator, ObjectId};
//!
//! let ids = Generator::new(7)?; // node 7; share it or clone it
//! let id = ids.next_id()?;
//! assert_eq!(ids.layout().decode(id).node(), 7);
//!
//! let mut local = ids.handle(); // one thread's own, and faster
//! assert!(local.next_id()? > id);
//!
//! let oid = ObjectId::new();
//! # Ok::<(), coreflake::Error>(())
//! ```
//!
//! # Guarantees
//!
//! - **Unique.** A node never issues an ID twice: not across threads, handles, blocks, generators
//!   built again or a `fork`, whatever the clock does. With a [lease](Builder::lease), that
//!   holds across processes, crashes and restarts too. Without one, give each process its own node.
//! - **Ordered.** The IDs of a [`Generator`] strictly increase, and so do those of a [`Handle`].
//!   Across handles and nodes, IDs are ordered by tick only.
//! - **Timely.** On the default clock an ID carries the tick of its call, within 50 µs, unless
//!   the clock went back, you allowed a [lead](Builder::max_lead), or a leased node just changed.
//! - **Bounded.** `try_*` calls take no lock, allocate nothing and never sleep. Calls that wait
//!   have a [deadline](Builder::max_wait).
//!
//! IDs can be guessed, and are not safe as polling cursors. `docs/guarantees.md` lists every limit.

#![no_std]
#![deny(unsafe_code)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod bucket;
mod clock;
#[cfg(all(test, feature = "std"))]
mod clock_tests;
mod error;
mod interop;
#[cfg(feature = "std")]
pub mod lease;
pub mod object_id;
#[allow(unsafe_code)]
mod os;
mod snowflake;
mod sync;
mod text;
mod timestamp;

pub use clock::{Clock, ManualClock};
pub use error::{Error, ErrorKind};
#[cfg(feature = "serde")]
pub use interop::serde;
pub use object_id::ObjectId;
pub use snowflake::{
    Backfill, Block, Builder, Generator, Handle, Id, Layout, Parts, PerCore, Snowflake, Stats, Tag,
};
#[cfg(feature = "std")]
pub use snowflake::{install, next_id, try_next_id};
pub use text::{Format, Prefix, Text};
pub use timestamp::Timestamp;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/guide.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../docs/text.md")]
struct TextPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/recipes.md")]
struct Recipes;

#[cfg(doctest)]
#[doc = include_str!("../docs/platforms.md")]
struct Platforms;

#[cfg(all(doctest, feature = "serde", feature = "tokio"))]
#[doc = include_str!("../docs/integrations.md")]
struct Integrations;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/deployment.md")]
struct Deployment;

#[cfg(all(doctest, feature = "store-etcd", feature = "store-postgres"))]
#[doc = include_str!("../docs/stores.md")]
struct Stores;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/object-ids.md")]
struct ObjectIds;
