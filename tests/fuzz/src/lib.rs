//! Fuzz checks for the parsers of the PostgreSQL and etcd stores. Those parsers are private, so
//! this crate compiles the library's source files itself. Its modules have the same names as the
//! library's, so that the imports in those files resolve.

#![allow(dead_code, unused_imports)]

extern crate alloc;

#[path = "../../../src/error.rs"]
mod error;
pub mod lease;
#[path = "../../../src/os/mod.rs"]
mod os;
#[path = "../../../src/sync.rs"]
mod sync;
#[path = "../../../src/timestamp/mod.rs"]
mod timestamp;

mod snowflake {
    pub(crate) use coreflake::Layout;
}
