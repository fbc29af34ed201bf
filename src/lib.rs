//! Lock-free Snowflake IDs, UUIDv7s and MongoDB ObjectIds that never repeat.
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
//! # Terms
//!
//! A [`Snowflake`] is a 63-bit number with three fields, whose widths a [`Layout`] sets:
//!
//! - The time, counted in **ticks**. A tick is normally one millisecond.
//! - The **node**, a number that tells this process's IDs from those of all other processes.
//! - The **sequence**, which counts the IDs that the node has made within that tick.
//!
//! You can set a fixed node yourself, or take a **lease** on a free one from a store that your
//! processes share, such as a directory or PostgreSQL. The store keeps independent sets of nodes,
//! called **namespaces**. For each node it records a **mark**, the time up to which the node may be
//! used. The [glossary](manual::glossary) has the other terms.
//!
//! # Guarantees
//!
//! - **Unique.** A node never issues an ID twice, whatever the clock does. That holds across
//!   threads, handles and batches, across generators that are built for the same node, and across a
//!   `fork`. With a [lease](Builder::lease), it also holds across processes, crashes and restarts.
//!   Without one, it holds for [one user's processes on a Linux host](Builder::node), and you must
//!   give all others their own nodes.
//! - **Ordered.** The IDs of a [`Generator`] strictly increase, and so do those of a [`Handle`].
//!   The IDs of different handles or nodes are ordered only by their ticks.
//! - **Timely.** On the default clock, an ID carries the time of its call, to within 50 µs. Its
//!   time can be later than the clock's after the clock steps back, when you set
//!   [`max_lead`](Builder::max_lead) or [`after`](Builder::after), when a leased node changes, or
//!   when another process of the host has left the node ahead.
//! - **Bounded.** The `try_*` calls take no lock, allocate nothing and never sleep. The calls that
//!   wait have a [deadline](Builder::max_wait).
//!
//! IDs can be guessed. And a row with a smaller ID can be committed later, so a reader that polls
//! for `id > last_seen` can miss rows. [Guarantees](manual::guarantees) lists every limit.
//!
//! # Guides
//!
//! | To | Read |
//! |---|---|
//! | Pick a kind of ID, and a layout | [Choose an ID](manual::choosing) |
//! | Make IDs, also in async code and in tests | [Hot path](manual::hot_path) |
//! | Make millions at once, or give old rows IDs | [Bulk jobs](manual::bulk_jobs) |
//! | Put IDs in JSON, databases and schemas | [Store and serve](manual::storing) |
//! | Keep times and volumes out of URLs | [Public IDs](manual::public_ids) |
//! | Give each process a node | [Deployment](manual::deployment) |
//! | Set alerts, and recover from a failure | [Operations](manual::operations) |
//! | Move off another library | [Migrating](manual::migrating) |
//! | Look something up | [The whole manual](manual) |
//! | Find the Cargo feature for a crate or a store | [Features](manual::platforms#cargo-features) |

#![cfg_attr(not(feature = "std"), no_std)]
#![deny(unsafe_code)]
// This labels each item in the documentation with the features that it needs.
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;

mod bucket;
mod clock;
#[cfg(all(test, feature = "std"))]
mod clock_tests;
mod engine;
mod error;
#[cfg(all(test, feature = "std", target_os = "linux"))]
mod host_tests;
mod interop;
#[cfg(feature = "std")]
pub mod lease;
#[cfg(any(doc, doctest))]
#[cfg_attr(docsrs, doc(auto_cfg = false))]
pub mod manual;
pub mod object_id;
#[allow(unsafe_code)]
mod os;
#[cfg(feature = "public-id")]
pub mod public_id;
mod snowflake;
mod sync;
mod tagged;
mod text;
mod timestamp;
#[cfg(feature = "uuid")]
pub mod uuid_v7;

pub use clock::{Clock, ManualClock};
pub use engine::Stats;
pub use error::{Error, ErrorKind};
#[cfg(feature = "serde")]
pub use interop::serde;
pub use object_id::ObjectId;
pub use snowflake::{
    Backfill, Block, Builder, Generator, Handle, Id, Layout, Parts, PerCore, RoamingHandle,
    Snowflake, Tag,
};
#[cfg(feature = "std")]
pub use snowflake::{install, installed, next_id, reinstall, try_next_id};
pub use text::{Format, Prefix, Text};
pub use timestamp::Timestamp;

#[cfg(all(doctest, feature = "uuid"))]
#[doc = include_str!("../README.md")]
struct Readme;
