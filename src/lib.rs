//! Fast, unique IDs for services: Snowflakes, UUIDv7s and MongoDB ObjectIds.
//!
//! Each kind starts with the time at which it was made, so new rows go to the end of an index. Making
//! an ID takes no lock and does no I/O.
//!
//! | Kind | Example | Size | Take it |
//! |---|---|---|---|
//! | UUIDv7 | `018cc251-f400-7167-8261-51a1fc94b5c2` | 16 bytes | If you are unsure |
//! | [`Snowflake`] | `1741610183685074945` | 8 bytes | For a `BIGINT` key, or if a duplicate must be impossible and not only unlikely |
//! | [`ObjectId`] | `56e1fc72e0c917e9c4714161` | 12 bytes | For MongoDB's `_id` |
//!
//! # ObjectIds and UUIDs need no set-up
//!
//! Call them from any thread. One process never repeats an ID, and random bits make a clash between
//! processes [very unlikely](manual::guarantees#uuids).
//!
//! ```
//! let id = coreflake::ObjectId::new();
//! println!("{id} was made at {}", id.time());
//! ```
//!
//! UUIDs need the Cargo feature `uuid`. You get the `uuid` crate's own type, and each ID is greater
//! than the one before it.
//!
//! ```
//! # #[cfg(feature = "uuid")] {
//! use coreflake::uuid_v7;
//!
//! let first = uuid_v7::now();
//! let second = uuid_v7::now();
//! assert!(first < second);
//! # }
//! ```
//!
//! # Snowflakes with a lease
//!
//! A Snowflake is too small for random bits to keep it unique. Instead it holds a *node*: a number from
//! 0 to 1,023 that only one process may use at a time. The safe way to get a node is to *lease* it from
//! the database that will hold the IDs. Every replica of a service then runs the same code with the
//! same settings, and a background thread renews its lease.
//!
//! ```
//! use coreflake::Generator;
//! use coreflake::lease::{Lease, open_store};
//!
//! # let directory = tempfile::tempdir()?;
//! # let database_url = directory.path().to_str().unwrap();
//! // Once, at start-up. A `postgres://` URL needs the feature `store-postgres`.
//! let store = open_store(database_url)?;
//! let ids = Generator::builder().lease(Lease::new(store)).build()?;
//!
//! // On any thread, through a reference to `ids` or a clone of it.
//! let first = ids.next_id()?;
//! let second = ids.next_id()?;
//! assert!(first < second);
//! let key: i64 = first.into();
//!
//! // At shutdown, so that the node comes free at once.
//! ids.release()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To try this without a database, give `open_store` the path of a directory, such as `./leases`. That
//! keeps apart only the processes that share the directory. [Stores](manual::stores) has the URLs for
//! PostgreSQL, MySQL, Redis, etcd and Kubernetes.
//!
//! # Snowflakes with a fixed node
//!
//! If something else already gives each of your processes a number of its own, you can use that as the
//! node, and need no store. There is one rule: **one process for each node.** Two replicas with the
//! same number can repeat each other's IDs, and neither gets an error. So the number must not be a
//! constant in your code. Read [Fixed nodes](manual::guide#fixed-nodes) before you choose this way.
//!
//! ```
//! # let number_of_this_process = 1002;
//! let ids = coreflake::Generator::new(number_of_this_process)?;
//! let id = ids.next_id()?;
//! assert_eq!(ids.layout().decode(id).node(), number_of_this_process);
//! # Ok::<(), coreflake::Error>(())
//! ```
//!
//! # A handle on each thread
//!
//! A [`Generator`]'s IDs increase across all threads. To keep that order, each call writes to memory
//! that the threads share, which is slow when several are busy. A [`Handle`] avoids most of those writes
//! by reserving several IDs at a time. In return, its IDs are in order only among themselves.
//!
//! ```
//! # use coreflake::lease::{Lease, MemoryStore};
//! # let ids = coreflake::Generator::builder().lease(Lease::new(MemoryStore::new())).build()?;
//! let mut workers = Vec::new();
//! for _ in 0..4 {
//!     let mut handle = ids.handle(); // keep it for as long as the thread runs
//!     workers.push(std::thread::spawn(move || {
//!         for _ in 0..1000 {
//!             let id = handle.next_id()?;
//!         }
//!         Ok::<(), coreflake::Error>(())
//!     }));
//! }
//! for worker in workers {
//!     worker.join().unwrap()?;
//! }
//! # Ok::<(), coreflake::Error>(())
//! ```
//!
//! With or without handles, one node makes at most 4,096 IDs a millisecond, and a further call waits for
//! the next one. A [`PerCore`] set of several nodes makes more. [Which call?](manual::guide#which-call)
//! compares all the calls, also for UUIDs, ObjectIds and async code.
//!
//! # A typed ID in JSON
//!
//! [`typed_id!`] declares a type for one kind of row, so that the compiler stops you from passing a user's
//! ID for an order's. Its text has a prefix, but a database stores the plain number. With the feature
//! `serde`, an ID is a string in JSON, because JavaScript would round a number of this size.
//!
//! ```
//! # #[cfg(feature = "serde")] {
//! # use coreflake::lease::{Lease, MemoryStore};
//! # let ids = coreflake::Generator::builder().lease(Lease::new(MemoryStore::new())).build()?;
//! coreflake::typed_id!(pub UserId: UserTag = "USER");
//! coreflake::typed_id!(pub OrderId: OrderTag = "ORDER");
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Order {
//!     id: OrderId,
//!     user: UserId,
//! }
//!
//! let order = Order { id: ids.next_id()?.into(), user: "USER_42".parse()? };
//! let json = serde_json::to_string(&order)?;
//! assert_eq!(json, format!(r#"{{"id":"{}","user":"USER_42"}}"#, order.id));
//!
//! // An ID of the wrong kind is refused.
//! assert!(serde_json::from_str::<Order>(r#"{"id":"USER_42","user":"USER_42"}"#).is_err());
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Cargo features
//!
//! The default features give you Snowflakes, ObjectIds, and leases from a directory.
//! [Features](manual::platforms#cargo-features) has the full list.
//!
//! | For | Turn on |
//! |---|---|
//! | UUIDv7s, TypeIDs and ULID text | `uuid` |
//! | Leases from a server | `store-postgres`, `store-mysql`, `store-redis`, `store-etcd` or `store-kubernetes` |
//! | Calls that wait without blocking the runtime | `tokio` |
//! | JSON and MongoDB | `serde`, and `bson-2` or `bson-3` |
//! | IDs as SQL columns | `sqlx-0_8`, `sqlx-0_9`, `postgres`, `diesel-2` or `sea-orm-2` |
//! | IDs for URLs that do not show their time | `public-id` |
//!
//! # The manual
//!
//! | To | Read |
//! |---|---|
//! | Pick a kind of ID and a call, write tests, or move from another library | [Guide](manual::guide) |
//! | Put IDs in JSON, databases and URLs | [Store and serve IDs](manual::storing) |
//! | Run a service with leases, set alerts and recover | [Deployment](manual::deployment) |
//! | Look up a term, such as node, tick or mark | [Terms](manual::guarantees#terms) |
//! | Know what is promised, and when an ID can repeat | [Guarantees](manual::guarantees) |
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
