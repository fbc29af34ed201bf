//! The shipped modules, compiled against loom's atomics, and the models that check them.
//!
//! Only `sync` and the machine-facing part of `os` are replaced. Nothing is copied.

#![cfg(test)]
#![allow(dead_code, unused_imports, unused_macros)]

extern crate alloc;

#[path = "../../src/clock/mod.rs"]
mod clock;
#[path = "../../src/engine/mod.rs"]
mod engine;
#[path = "../../src/error.rs"]
mod error;
#[path = "../../src/object_id/mod.rs"]
mod object_id;
#[path = "../../src/snowflake/mod.rs"]
mod snowflake;
#[path = "../../src/tagged.rs"]
mod tagged;
#[path = "../../src/text/mod.rs"]
mod text;
#[path = "../../src/timestamp/mod.rs"]
mod timestamp;
#[path = "../../src/uuid_v7/mod.rs"]
mod uuid_v7;

/// Without the stores that do I/O.
#[path = "../../src/lease"]
mod lease {
    macro_rules! event {
        ($($ignored:tt)*) => {};
    }

    mod active;
    pub(crate) mod health;
    mod holder;
    mod renewal;
    pub(crate) mod settings;
    mod status;
    mod waiting;

    pub(crate) mod contract {
        pub(crate) mod backend;
        pub(crate) mod choice;
        pub(crate) mod namespace;
        pub(crate) mod requests;
        pub(crate) mod rules;
        pub(crate) mod store;
        pub(crate) mod token;
    }

    pub(crate) use contract::namespace::{Name, Namespace};
    pub(crate) use contract::requests::{Claim, Claimed, Hold, Lapse, Record, Survey};

    pub(crate) mod stores {
        pub(crate) mod memory;
    }
}

mod models;
mod os;
mod sync;

use snowflake::Layout;
