//! What the stores on a server share: URLs, TLS, passwords, connections, and errors that are safe
//! to print.

#[cfg(feature = "_url-store")]
pub(crate) mod attempt;
#[cfg(any(feature = "store-etcd", feature = "store-kubernetes"))]
pub(crate) mod http;
pub(crate) mod link;
#[cfg(feature = "_url-store")]
pub(crate) mod password;
#[cfg(feature = "_url-store")]
pub(crate) mod session;
#[cfg(feature = "_url-store")]
pub(crate) mod tls;
#[cfg(feature = "_url-store")]
pub(crate) mod url;

use std::fmt::Display;

use crate::error::{Error, ErrorKind};
use crate::lease::contract::backend::Change;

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

impl From<Change> for Resend {
    /// If the first copy of a claim's write took effect, the second would look like a lost race, and
    /// the claim would take another node too.
    fn from(change: Change) -> Self {
        if change == Change::Claim { Self::Never } else { Self::Allowed }
    }
}

/// Which call of a store a session serves. A claim is checked more than the others, because it is where a
/// holder begins to rely on a server, and because refusing one stops no running holder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Call {
    Claim,
    Other,
}

/// Implements [`Store`](crate::lease::Store) for a type whose method `session` returns the store
/// that serves one call, over one connection.
#[allow(unused_macros, reason = "etcd has no use for it")]
macro_rules! one_session_for_each_call {
    ($store:ty) => {
        const _: () = {
            use $crate::lease::Store;
            use $crate::lease::contract::store::pass_every_call_on;
            use $crate::lease::stores::net::Call;

            impl Store for $store {
                pass_every_call_on!(
                    this => this.session(Call::Other)?,
                    claim => this.session(Call::Claim)?
                );
            }
        };
    };
}

#[allow(unused_imports, reason = "etcd has no use for it")]
pub(crate) use one_session_for_each_call;

/// Why a request to one server failed.
pub(crate) enum Failure {
    /// This server has certainly not run the request, and another server may do better.
    NotSent(Error),
    /// The request may have run. If it was refused, the other servers would refuse it too.
    Sent(Error),
}

impl Failure {
    pub(crate) fn into_error(self) -> Error {
        let (Self::NotSent(error) | Self::Sent(error)) = self;
        error
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Sent(error)
    }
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
