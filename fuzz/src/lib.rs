//! The private parsers of the server stores, compiled from the library's own files, and the checks
//! on them. The modules are named as in the library, so that those files find their imports.

#![allow(dead_code, unused_imports)]

extern crate alloc;

#[path = "../../src/error.rs"]
mod error;
pub mod lease;
#[path = "../../src/os/mod.rs"]
mod os;
#[path = "../../src/sync.rs"]
mod sync;
#[path = "../../src/timestamp.rs"]
mod timestamp;

mod snowflake {
    pub(crate) use coreflake::Layout;
}
