//! What a PostgreSQL URL says about logging in.

use alloc::string::String;
use alloc::sync::Arc;

use rustls::ClientConfig;

use crate::error::Error;
use crate::lease::stores::network::tls::Mode;
use crate::lease::stores::network::url::{Dialect, Endpoint, Url};

pub(super) const DIALECT: Dialect = Dialect {
    server: "PostgreSQL",
    schemes: &["postgres", "postgresql"],
    default_port: 5432,
    parameters: &["application_name", "schema"],
};

pub(super) struct Login {
    pub(super) user: String,
    pub(super) password: Option<String>,
    pub(super) database: String,
    pub(super) application: String,
    pub(super) tls: Option<Arc<ClientConfig>>,
    /// Whether to continue unencrypted if the server does not offer TLS.
    pub(super) tls_is_optional: bool,
}

impl Login {
    pub(super) fn new(url: &Url) -> Result<Self, Error> {
        let user = url.get("user").filter(|user| !user.is_empty());
        let user =
            user.ok_or_else(|| url.invalid("it needs a user, as in postgres://user@host"))?;
        // libpq's default, `prefer`, lets an attacker on the network turn TLS off. So it is the
        // default here only if every server is on this machine.
        let is_local = url.endpoints.iter().all(Endpoint::is_loopback);
        let mode = Mode::of(url, if is_local { Mode::Prefer } else { Mode::VerifyFull })?;
        Ok(Self {
            user: user.into(),
            password: url.get("password").map(String::from),
            database: if url.path.is_empty() { user } else { &url.path }.into(),
            application: url.get("application_name").unwrap_or("coreflake").into(),
            tls: mode.config(url)?,
            tls_is_optional: mode == Mode::Prefer && url.get("sslrootcert").is_none(),
        })
    }
}
