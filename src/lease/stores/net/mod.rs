//! What the stores on a server share: URLs, TLS, passwords, connections, and errors that are safe
//! to print.

#[cfg(feature = "_url-store")]
pub(crate) mod attempt;
pub(crate) mod durability;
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

use std::error::Error as StdError;
use std::fmt::Display;
use std::iter;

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

/// The error of a running holder whose tables are gone from the database `server`.
pub(crate) fn tables_are_missing(server: &str) -> Error {
    refused(format_args!(
        "{server}: a table of leases is missing, and a running holder does not create it. If a restore is under way, let it finish. Then, or otherwise, run `coreflake fence` or Lease::fence with your longest lease time, which creates what is missing"
    ))
}

pub(crate) fn dropped_during_the_call(server: &str) -> Error {
    unavailable(format_args!("{server}: the records were dropped during the call"))
}

/// A driver's error, of any type.
pub(crate) type Cause = Box<dyn StdError + Send + Sync>;

/// Makes `cause` the source of `error`, unless it quotes text that is not safe to print as it is.
pub(crate) fn with_cause(error: Error, cause: impl Into<Cause>) -> Error {
    let cause = cause.into();
    let is_safe = chain(&*cause).all(|it| printable(it) == it.to_string());
    if is_safe { error.with_source(cause) } else { error }
}

/// An error, its source, the source of that, and so on.
pub(crate) fn chain<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    iter::successors(Some(error), |error| (*error).source())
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
