//! What the stores that are opened from a URL share: the URL, TLS, passwords, and reaching a server.

pub(crate) mod attempt;
#[cfg(any(feature = "store-etcd", feature = "store-kubernetes"))]
pub(crate) mod http;
pub(crate) mod password;
pub(crate) mod servers;
pub(crate) mod tls;
pub(crate) mod url;
mod verifier;
