//! The parser for store URLs, which have the form
//! `scheme://[user[:password]@]host[:port][,host[:port]…][/path][?name=value&…]`.
//!
//! No error quotes the URL: in a malformed one, any part may be a piece of the password.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::net::{IpAddr, Ipv6Addr};

use percent_encoding::percent_decode_str;

use crate::error::Error;

/// The kind of URL that a store takes.
pub(crate) struct Dialect {
    pub(crate) server: &'static str,
    pub(crate) schemes: &'static [&'static str],
    pub(crate) default_port: u16,
    /// The parameters that this store accepts in addition to `COMMON_PARAMETERS`.
    pub(crate) parameters: &'static [&'static str],
}

const COMMON_PARAMETERS: &[&str] =
    &["user", "password", "connect_timeout", "sslmode", "sslrootcert", "sslcert", "sslkey"];

/// A parsed store URL. The type does not implement `Debug`, because it holds the password.
pub(crate) struct Url {
    pub(crate) server: &'static str,
    /// Never empty.
    pub(crate) endpoints: Vec<Endpoint>,
    pub(crate) path: String,
    /// Includes `user` and `password`, even if the URL had them before the `@`.
    parameters: BTreeMap<&'static str, String>,
}

#[derive(Clone)]
pub(crate) struct Endpoint {
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl Url {
    pub(crate) fn parse(text: &str, dialect: &Dialect) -> Result<Self, Error> {
        Self::split(text, dialect).map_err(|problem| invalid(dialect.server, problem))
    }

    fn split(text: &str, dialect: &Dialect) -> Result<Self, String> {
        let (_, rest) = (text.split_once("://"))
            .filter(|(scheme, _)| dialect.schemes.contains(scheme))
            .ok_or_else(|| alloc::format!("it must start with {}://", dialect.schemes[0]))?;
        let (credentials, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        if credentials.contains(['/', '?']) {
            return Err("write '/', '?' and '@' within a value as %2F, %3F and %40".into());
        }
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
        if path.contains('=') {
            return Err("its parameters must follow a '?'".into());
        }

        let mut parameters = BTreeMap::new();
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let given = [("user", user), ("password", password)];
        let pairs = query.split('&').filter(|pair| !pair.is_empty());
        let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        for (name, value) in given.into_iter().filter(|(_, value)| !value.is_empty()).chain(pairs) {
            let name = dialect.parameter(name, query)?;
            if parameters.insert(name, decode(value, name)?).is_some() {
                return Err(alloc::format!("it gives {name} twice"));
            }
        }

        let endpoints = hosts.split(',').map(|host| Endpoint::parse(host, dialect.default_port));
        Ok(Self {
            server: dialect.server,
            endpoints: endpoints.collect::<Result<_, _>>()?,
            path: decode(path, "path")?,
            parameters,
        })
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }

    pub(crate) fn invalid(&self, problem: impl fmt::Display) -> Error {
        invalid(self.server, problem)
    }
}

fn invalid(server: &str, problem: impl fmt::Display) -> Error {
    Error::setting(format_args!("the {server} URL is not valid: {problem}"))
}

fn decode(text: &str, part: &str) -> Result<String, String> {
    let decoded = percent_decode_str(text).decode_utf8().ok().filter(|text| !text.contains('\0'));
    decoded.map(String::from).ok_or_else(|| alloc::format!("its {part} must be UTF-8 without %00"))
}

impl Dialect {
    /// Looks up a parameter's name. An unknown one is an error, because ignoring a misspelt
    /// `sslmode` could leave TLS off.
    fn parameter(&self, name: &str, query: &str) -> Result<&'static str, String> {
        let known = [COMMON_PARAMETERS, self.parameters].concat();
        known.iter().copied().find(|known| *known == name).ok_or_else(|| {
            let is_safe_to_show = !query.contains("password")
                && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
            let name = if is_safe_to_show { name } else { "one of its parameters" };
            alloc::format!("{name} is unknown: the parameters are {}", known.join(", "))
        })
    }
}

impl Endpoint {
    fn parse(text: &str, default_port: u16) -> Result<Self, &'static str> {
        let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((host, port)) => (host, port.parse().ok().filter(|port| *port != 0)),
            None => (text, Some(default_port)),
        };
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
        let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
            Some(address) => address.parse::<Ipv6Addr>().is_ok().then_some(address),
            None => (!host.is_empty() && host.bytes().all(is_plain)).then_some(host),
        };
        Ok(Self {
            host: host.ok_or("a host must be a name, an IPv4 address or an [IPv6] address")?.into(),
            port: port.ok_or("a port must be a number from 1 to 65535")?,
        })
    }

    #[cfg_attr(not(feature = "store-postgres"), expect(dead_code))]
    pub(crate) fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
