//! Code that the PostgreSQL and etcd stores share: URLs, TLS, time-outs and connections.
//!
//! All I/O blocks on plain sockets. That way there is no async runtime to conflict with the
//! caller's, and no background thread that would be missing in a forked child.

pub(crate) mod pool;
pub(crate) mod tls;
pub(crate) mod url;
pub(crate) mod wire;

use core::fmt;

use crate::error::{Error, ErrorKind};

/// The version of the records that this release reads and writes.
pub(crate) const FORMAT: u64 = 1;

pub(crate) fn unavailable(message: impl fmt::Display) -> Error {
    Error::new(ErrorKind::StoreUnavailable, message)
}

pub(crate) fn refused(message: impl fmt::Display) -> Error {
    Error::new(ErrorKind::StoreRefused, message)
}

/// Calls `fields` to decode a record if its `format` version is the one that this release reads. An
/// error calls the record `name`, and says whether it is too new or damaged.
pub(crate) fn decode<T>(
    name: impl fmt::Display,
    format: Option<u64>,
    fields: impl FnOnce() -> Option<T>,
) -> Result<T, Error> {
    match format {
        Some(FORMAT) => fields(),
        Some(newer) if newer > FORMAT => {
            return Err(refused(format_args!(
                "{name} has format {newer}, which is newer than this release's {FORMAT}: upgrade coreflake"
            )));
        }
        _ => None,
    }
    .ok_or_else(|| refused(format_args!("{name} is damaged, and was left as it is")))
}
