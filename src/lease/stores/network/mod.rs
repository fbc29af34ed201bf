//! What the stores on a server share: URLs, TLS, time-outs and connections.
//!
//! All I/O blocks on plain sockets. There is no runtime to clash with the caller's, and no
//! background thread that a forked child would lack.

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

/// Decodes a record of our format, or says why the one called `name` cannot be read.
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
