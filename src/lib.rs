//! Lock-free Snowflake IDs, UUIDv7s and MongoDB ObjectIds that never repeat.
//!
//! Any number of replicas can run this with the same settings, given the feature of their
//! [store](manual::stores):
//!
//! ```no_run
//! use coreflake::lease::{Lease, open_store};
//! use coreflake::{Generator, ObjectId};
//!
//! // Each process leases its own node from your database.
//! let store = open_store(&std::env::var("DATABASE_URL")?)?;
//! let ids = Generator::builder().lease(Lease::new(store).namespace("orders")).build()?;
//! let id = ids.next_id()?; // no lock and no I/O; share `ids` or clone it
//!
//! // ObjectIds need no set-up. Nor does `uuid_v7::now()`, with the feature `uuid`.
//! let oid = ObjectId::new();
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Generator`]'s IDs strictly increase, across all threads. A [`Handle`] and the free function
//! [`next_id`] are cheaper, and keep the order only within one thread. A [`PerCore`] set has more IDs
//! in a tick than one node. [Which call?](manual::guide#which-call) compares them.
//!
//! | To | Read |
//! |---|---|
//! | Pick a kind, a layout and a call, or move from another library | [Guide](manual::guide) |
//! | Put IDs in JSON, databases and URLs | [Store and serve IDs](manual::storing) |
//! | Give each process a node, set alerts and recover | [Deployment](manual::deployment) |
//! | Look up a term, such as node, tick or mark | [Terms](manual::guarantees#terms) |
//! | Know what is promised, and every way to get a duplicate | [Guarantees](manual::guarantees) |
//! | Find the Cargo feature for a crate or a store | [Features](manual::platforms#cargo-features) |
//! | Look anything else up | [The whole manual](manual) |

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
#[cfg(all(test, feature = "std", target_os = "linux", not(miri)))]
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
