//! What the stores on a server share: URLs, TLS, passwords, connections, and errors that are safe
//! to print.

/// Declares modules for the stores that make their own connections, which sqlx does not let us do.
macro_rules! for_own_connections {
    ($($module:item)*) => {$(
        #[cfg(any(
            feature = "store-etcd",
            feature = "store-kubernetes",
            feature = "store-postgres",
            feature = "store-redis"
        ))]
        $module
    )*};
}

for_own_connections! {
    pub(crate) mod attempt;
    pub(crate) mod password;
    pub(crate) mod servers;
    pub(crate) mod tls;
    pub(crate) mod url;
    mod verifier;
}
#[cfg(any(feature = "store-etcd", feature = "store-kubernetes"))]
pub(crate) mod http;
pub(crate) mod request;

use alloc::string::{String, ToString};
use core::fmt::Display;

use crate::error::{Error, ErrorKind};

/// The version of the PostgreSQL rows and etcd values that this release reads and writes.
pub(crate) const FORMAT: u64 = 1;
const LONGEST_MESSAGE: usize = 2000;

/// Whether a request that was sent and then failed may be sent to the next server. The first copy
/// may have taken effect, so this is only for requests that are safe to run twice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Resend {
    Allowed,
    Never,
}

pub(crate) fn unavailable(message: impl Display) -> Error {
    Error::new(ErrorKind::StoreUnavailable, printable(message))
}

pub(crate) fn refused(message: impl Display) -> Error {
    Error::new(ErrorKind::StoreRefused, printable(message))
}

/// A message may quote a server, so this escapes whatever could steer a terminal or split a log line.
fn printable(message: impl Display) -> String {
    let mut text = String::new();
    for character in message.to_string().chars().take(LONGEST_MESSAGE) {
        match character {
            '"' | '\'' | '\\' => text.push(character),
            _ => text.extend(character.escape_debug()),
        }
    }
    text
}

/// Calls `fields` to decode a record if its `format` version is the one that this release reads. An
/// error calls the record `name`, and says whether it is too new or damaged.
pub(crate) fn decode<T>(
    name: impl Display,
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
