//! The layout that PyMongo 2.8 wrote: seconds, 3 bytes of the host name's MD5, 2 bytes of process
//! ID and a counter.
//!
//! Two hosts with the same 3 bytes could issue the same ID. Check for that before a merge:
//!
//! ```
//! use coreflake::ObjectId;
//! use coreflake::object_id::legacy::{Host, Parts};
//!
//! let old = Parts::of("54b7f1a1421aa904d2000007".parse::<ObjectId>()?);
//! assert_eq!(old.host(), Host::named("localhost"));
//! assert_eq!((old.process_id(), old.counter()), (1234, 7));
//! assert_ne!(Host::named("db-1"), Host::named("db-2"));
//! # Ok::<(), coreflake::Error>(())
//! ```
//!
//! Nothing in an ID says which layout it has. Read from a newer ID, these fields are noise.

use core::fmt;

use super::id::ObjectId;

/// The 3 bytes that stand for a host. They print as 6 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Host([u8; 3]);

impl Host {
    /// The bytes of the host whose `gethostname` gave exactly `name`. Case and domain both count.
    pub fn named(name: &str) -> Self {
        let [a, b, c, ..] = md5::compute(name).0;
        Self([a, b, c])
    }

    /// The bytes, as they stand in an ID.
    pub const fn to_bytes(self) -> [u8; 3] {
        self.0
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// The fields of an old ID, apart from its [time](ObjectId::time).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parts {
    host: Host,
    process_id: u16,
    counter: u32,
}

impl Parts {
    /// Reads `id` in the old layout.
    pub const fn of(id: ObjectId) -> Self {
        let [_, _, _, _, host @ .., process_high, process_low, a, b, c] = id.to_bytes();
        Self {
            host: Host(host),
            process_id: u16::from_be_bytes([process_high, process_low]),
            counter: u32::from_be_bytes([0, a, b, c]),
        }
    }

    /// The host that made the ID.
    pub const fn host(&self) -> Host {
        self.host
    }

    /// The process ID modulo 65,535. It is read big-endian, as PyMongo wrote it.
    pub const fn process_id(&self) -> u16 {
        self.process_id
    }

    /// The process's counter.
    pub const fn counter(&self) -> u32 {
        self.counter
    }
}
