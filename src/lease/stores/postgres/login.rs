//! What a PostgreSQL URL says about logging in.

use std::env;

use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, SslMode, SslNegotiation};

use crate::error::Error;
use crate::lease::stores::net::tls::{Mode, Tls};
use crate::lease::stores::net::url::{Dialect, Endpoint, Url};

const DIALECT: Dialect = Dialect {
    server: "PostgreSQL",
    schemes: &["postgres", "postgresql"],
    default_port: 5432,
    parameters: &[
        "application_name",
        "channel_binding",
        "dbname",
        "gssencmode",
        "host",
        "options",
        "port",
        "schema",
        "ssl",
        "sslnegotiation",
        "sslsni",
        "target_session_attrs",
        "throwaway",
    ],
    // The store keeps no connection and no prepared statement, so these have nothing to tune.
    hints: &[
        // libpq
        "client_encoding",
        "fallback_application_name",
        "keepalives",
        "keepalives_count",
        "keepalives_idle",
        "keepalives_interval",
        "load_balance_hosts",
        "sslcompression",
        "tcp_user_timeout",
        // sqlx
        "statement-cache-capacity",
        // Prisma
        "connection_limit",
        "max_connection_lifetime",
        "max_idle_connection_lifetime",
        "pgbouncer",
        "pool_timeout",
        "socket_timeout",
        "statement_cache_size",
    ],
    allows_local_hosts: true,
};

pub(super) fn parse(text: &str) -> Result<Url, Error> {
    let mut url = Url::parse(text, &DIALECT)?;
    match (url.get("ssl"), url.get("sslmode")) {
        (None, _) | (Some("true"), Some("require" | "verify-ca" | "verify-full")) => {}
        (Some("true"), None) => url.set_default("sslmode", "require".into()),
        _ => {
            return Err(
                url.invalid("ssl can only be true, and only with an sslmode that needs TLS")
            );
        }
    }
    check_environment(&url).map(|()| url)
}

fn database(url: &Url) -> Option<&str> {
    url.get("dbname").or(Some(&url.path)).filter(|name| !name.is_empty())
}

/// libpq and sqlx take what a URL leaves out from the environment. They would then find other
/// tables than this store does. To follow them would move the holders of an older release.
fn check_environment(url: &Url) -> Result<(), Error> {
    let differs = |variable, ours: Option<&str>| {
        env::var_os(variable).is_some_and(|it| !it.is_empty() && it.to_str() != ours)
    };
    // Without a name, the server opens the database that is named after the user.
    let lacks_database = database(url).is_none();
    let user = url.get("user");
    let (variable, part) = if lacks_database && differs("PGDATABASE", user) {
        ("PGDATABASE", "database")
    } else if lacks_database && user.is_none() && differs("PGUSER", None) {
        ("PGUSER", "user")
    } else if url.lacks_port && differs("PGPORT", Some(&DIALECT.default_port.to_string())) {
        ("PGPORT", "port")
    } else if url.endpoints.iter().any(|it| differs("PGHOSTADDR", Some(&it.host))) {
        ("PGHOSTADDR", "host's address")
    } else {
        return Ok(());
    };
    Err(url.invalid(format_args!(
        "other clients would follow {variable} to another store than this one: give the {part} in the URL"
    )))
}

pub(super) fn tls(url: &Url) -> Result<Tls, Error> {
    // libpq's default, `prefer`, lets an attacker on the network turn TLS off. So it is the default
    // here only if every server is on this machine.
    let is_local = url.endpoints.iter().all(|it| it.is_loopback() || it.is_socket());
    Tls::new(url, Mode::of(url, if is_local { Mode::Prefer } else { Mode::VerifyFull })?)
}

/// The client's settings, apart from the host and the password.
pub(super) fn config(url: &Url, tls_mode: Mode) -> Result<Config, Error> {
    let mut config = Config::new();
    if url.endpoints.is_empty() {
        return Err(url.invalid("a host must be given, before the path or as host="));
    }
    match url.get("user").filter(|user| !user.is_empty()) {
        Some(user) => drop(config.user(user)),
        // On a socket, the client logs in as the process's user.
        None if url.endpoints.iter().all(Endpoint::is_socket) => {}
        None => return Err(url.invalid("it needs a user, as in postgres://user@host")),
    }
    if let Some(database) = database(url) {
        config.dbname(database);
    }
    if let Some(options) = url.get("options") {
        config.options(options);
    }
    config.application_name(url.get("application_name").unwrap_or("coreflake"));

    config.ssl_mode(match tls_mode {
        Mode::Disable => SslMode::Disable,
        Mode::Prefer if url.get("sslrootcert").is_none() => SslMode::Prefer,
        _ => SslMode::Require,
    });
    config.ssl_negotiation(match url.get("sslnegotiation") {
        None | Some("postgres") => SslNegotiation::Postgres,
        Some("direct") if tls_mode >= Mode::Require => SslNegotiation::Direct,
        Some(_) => {
            return Err(url.invalid(
                "sslnegotiation must be postgres, or direct with sslmode=require or stricter",
            ));
        }
    });
    config.channel_binding(match url.get("channel_binding") {
        None | Some("disable") => ChannelBinding::Disable,
        Some("prefer") => ChannelBinding::Prefer,
        Some("require") => ChannelBinding::Require,
        Some(_) => return Err(url.invalid("channel_binding must be disable, prefer or require")),
    });
    match url.get("gssencmode") {
        None | Some("disable" | "prefer") => Ok(config),
        Some(_) => {
            Err(url.invalid("gssencmode must be disable or prefer: GSSAPI is not supported"))
        }
    }
}

/// Whether even a request that only lists the nodes must go to the primary.
pub(super) fn shuns_standbys(url: &Url) -> Result<bool, Error> {
    match url.get("target_session_attrs") {
        None | Some("any" | "prefer-standby") => Ok(false),
        Some("read-write" | "primary") => Ok(true),
        Some(_) => Err(url.invalid(
            "target_session_attrs must be any, prefer-standby, read-write or primary, because a lease writes",
        )),
    }
}
