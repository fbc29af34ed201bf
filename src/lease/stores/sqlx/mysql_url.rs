//! `mysql://` URLs. They are read here, because sqlx passes over what it does not know, and checks
//! less of a certificate than the `mysql` client does for the same options.

use std::path::Path;

use sqlx09::mysql::{MySqlConnectOptions, MySqlSslMode};

use super::drivers::Driver;
use super::store::SqlxStore;
use crate::error::Error;
use crate::lease::stores::net::password::Password;
use crate::lease::stores::net::tls::certificates;
use crate::lease::stores::net::url::{Dialect, Url, anchored};

const DIALECT: Dialect = Dialect {
    server: "MySQL",
    schemes: &["mysql", "mariadb"],
    default_port: 3306,
    parameters: &["socket", "throwaway"],
    // The store's columns are binary and its times are numbers, so none of these affects it.
    hints: &["charset", "collation", "statement-cache-capacity", "time-zone", "timezone"],
    allows_local_hosts: false,
};

pub(crate) fn open(url: &str) -> Result<SqlxStore, Error> {
    let url = Url::parse(url, &DIALECT)?;
    let [server] = &url.endpoints[..] else { return Err(url.invalid("it must name one host")) };
    let is_local = server.is_loopback() || url.get("socket").is_some();
    let mut options = MySqlConnectOptions::new()
        .host(&server.host)
        .port(server.port)
        // The store needs neither mode, and Vitess, which PlanetScale runs, refuses the first.
        .pipes_as_concat(false)
        .no_engine_substitution(false)
        .ssl_mode(tls_mode(&url, is_local)?);
    if let Some(user) = url.get("user") {
        options = options.username(user);
    }
    if !url.path.is_empty() {
        options = options.database(&url.path);
    }
    if let Some(socket) = url.get("socket") {
        options = options.socket(anchored(socket));
    }
    let authority = url.get("sslrootcert").filter(|it| *it != "system").map(anchored);
    let identity = match (url.get("sslcert"), url.get("sslkey")) {
        (None, None) => None,
        (Some(chain), Some(key)) => Some((anchored(chain), anchored(key))),
        _ => return Err(url.invalid("ssl-cert and ssl-key must be given together")),
    };

    let password = Password::of(&url)?;
    let driver = Driver::new(move || {
        let mut options = options.clone();
        if let Some(password) = password.fetch()? {
            options = options.password(&password);
        }
        if let Some(authority) = &authority {
            options = options.ssl_ca(authority);
        }
        if let Some((chain, key)) = &identity {
            options = options.ssl_client_cert(chain).ssl_client_key(key);
        }
        Ok(options)
    });
    let mut store = SqlxStore::of(driver).timeout(url.timeout()?);
    store.durability = url.durability()?;
    Ok(store)
}

fn tls_mode(url: &Url, is_local: bool) -> Result<MySqlSslMode, Error> {
    use MySqlSslMode::{Disabled, Preferred, VerifyCa, VerifyIdentity};

    let authority = url.get("sslrootcert");
    let mode = match url.get("sslmode") {
        None if is_local && authority.is_none() => Preferred,
        None => VerifyIdentity,
        Some(mode) => mode.parse().map_err(|_| {
            url.invalid(
                "ssl-mode must be disabled, preferred, required, verify_ca or verify_identity",
            )
        })?,
    };
    match (mode, authority) {
        (Disabled, _) => Ok(Disabled),
        // Anyone can get a certificate from a public authority, so only the name would mean anything.
        (VerifyCa, None) | (_, Some("system")) => Ok(VerifyIdentity),
        (_, None) => Ok(mode),
        (_, Some(file)) => {
            check_is_all_that_is_trusted(&anchored(file)).map_err(|it| url.invalid(it))?;
            Ok(if matches!(mode, VerifyIdentity) { VerifyIdentity } else { VerifyCa })
        }
    }
}

/// sqlx always trusts the system's authorities beside those of `ssl-ca`, and cannot be told not to.
fn check_is_all_that_is_trusted(file: &Path) -> Result<(), String> {
    let named = certificates("ssl-ca", file)?;
    if rustls_native_certs::load_native_certs().certs.iter().all(|it| named.contains(it)) {
        return Ok(());
    }
    Err("the system's certificate authorities would be trusted beside ssl-ca: set the variable SSL_CERT_FILE to the same file, and unset SSL_CERT_DIR. If the program needs the system's authorities too, add yours to them and leave ssl-ca out".into())
}
