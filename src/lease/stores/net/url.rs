//! The parser for store URLs, which have the form
//! `scheme://[user[:password]@]host[:port][,host[:port]…][/path][?name=value&…]`.
//!
//! No error quotes the URL: in a malformed one, any part may be a piece of the password.

use std::collections::BTreeMap;
use std::fmt;
use std::net::{IpAddr, Ipv6Addr};
use std::path::{self, PathBuf};
use std::time::Duration;

use percent_encoding::percent_decode_str;

use super::durability::Durability;
use super::link::{DEFAULT_TIMEOUT, LONGEST_TIMEOUT};
use crate::error::Error;

const SHORTEST_TIMEOUT: Duration = Duration::from_millis(1);
/// Stands for a port that the URL has not given. No URL can give this one.
const NO_PORT: u16 = 0;

/// The kind of URL that a store takes.
pub(crate) struct Dialect {
    pub(crate) server: &'static str,
    pub(crate) schemes: &'static [&'static str],
    pub(crate) default_port: u16,
    /// The parameters that this store accepts in addition to `COMMON_PARAMETERS`.
    pub(crate) parameters: &'static [&'static str],
    /// Other clients' parameters that only tune speed, and so are safe to pass over.
    pub(crate) hints: &'static [&'static str],
    /// Whether the URL may leave its host out, or name the directory of a Unix socket as one.
    pub(crate) allows_local_hosts: bool,
}

const COMMON_PARAMETERS: &[&str] = &[
    "user",
    "password",
    "password_file",
    "connect_timeout",
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
];

/// How sqlx also spells some of the common parameters.
const SYNONYMS: &[(&str, &str)] = &[
    ("ssl-mode", "sslmode"),
    ("ssl-root-cert", "sslrootcert"),
    ("ssl-ca", "sslrootcert"),
    ("sslca", "sslrootcert"),
    ("ssl-cert", "sslcert"),
    ("ssl-key", "sslkey"),
];

/// A parsed store URL. The type does not implement `Debug`, because it holds the password.
pub(crate) struct Url {
    pub(crate) server: &'static str,
    /// Empty only if the dialect allows that.
    pub(crate) endpoints: Vec<Endpoint>,
    /// Whether a host has the dialect's default port because the URL gives it none.
    pub(crate) lacks_port: bool,
    pub(crate) path: String,
    /// Includes `user` and `password`, even if the URL had them before the `@`.
    parameters: BTreeMap<&'static str, String>,
}

#[derive(Clone)]
pub(crate) struct Endpoint {
    /// A name, an IP address, or the absolute path of the directory that has a Unix socket.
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
            .ok_or_else(|| format!("it must start with {}://", dialect.schemes[0]))?;
        let (credentials, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        if credentials.contains(['/', '?']) {
            return Err("write '/', '?' and '@' within a value as %2F, %3F and %40".into());
        }
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
        let path = decode(path, "path")?;
        if path.contains('=') {
            return Err("its parameters must follow a '?'".into());
        }

        let mut parameters = BTreeMap::new();
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        // A server that refuses the login would quote the user, and with it the password.
        if password.is_empty() && decode(user, "user")?.contains(':') {
            return Err("write the ':' before the password as it is, not as %3A. If the user's own name has a ':', give it as user=".into());
        }
        let given = [("user", user), ("password", password)];
        let pairs = query.split('&').filter(|pair| !pair.is_empty());
        let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        for (name, value) in given.into_iter().filter(|(_, value)| !value.is_empty()).chain(pairs) {
            let Some((name, value)) = dialect.parameter(name, value, query)? else { continue };
            if matches!(name, "user" | "dbname" | "options") && value.contains("password=") {
                return Err("its parameters must be joined with '&'".into());
            }
            match parameters.get_mut(name) {
                None => drop(parameters.insert(name, value)),
                Some(options) if name == "options" => *options += &format!(" {value}"),
                Some(_) => return Err(format!("it gives {name} twice")),
            }
        }

        let mut endpoints = dialect.endpoints(hosts, &parameters)?;
        let lacks_port = endpoints.iter().any(|endpoint| endpoint.port == NO_PORT);
        for endpoint in endpoints.iter_mut().filter(|endpoint| endpoint.port == NO_PORT) {
            endpoint.port = dialect.default_port;
        }
        Ok(Self { server: dialect.server, endpoints, lacks_port, path, parameters })
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }

    /// Gives a parameter this value, unless the URL has one.
    pub(crate) fn set_default(&mut self, name: &'static str, value: String) {
        self.parameters.entry(name).or_insert(value);
    }

    pub(crate) fn timeout(&self) -> Result<Duration, Error> {
        let Some(seconds) = self.get("connect_timeout") else { return Ok(DEFAULT_TIMEOUT) };
        let problem = "connect_timeout must be 0.001 to 3600 seconds, or 0 for the default";
        match seconds.parse().map(Duration::try_from_secs_f64) {
            // To libpq, zero means no limit. A lease cannot do without one.
            Ok(Ok(Duration::ZERO)) => Ok(DEFAULT_TIMEOUT),
            Ok(Ok(time)) if (SHORTEST_TIMEOUT..=LONGEST_TIMEOUT).contains(&time) => Ok(time),
            _ => Err(self.invalid(problem)),
        }
    }

    pub(crate) fn durability(&self) -> Result<Durability, Error> {
        match self.get("throwaway") {
            None | Some("false") => {
                Ok(Durability::Required { way_out: "add throwaway=true to the store's URL" })
            }
            Some("true") => Ok(Durability::Throwaway),
            Some(_) => Err(self.invalid("throwaway must be true or false")),
        }
    }

    pub(crate) fn invalid(&self, problem: impl fmt::Display) -> Error {
        invalid(self.server, problem)
    }
}

/// Makes a path absolute, so that it stays right if the process changes its working directory.
pub(crate) fn anchored(file: &str) -> PathBuf {
    path::absolute(file).unwrap_or_else(|_| file.into())
}

fn invalid(server: &str, problem: impl fmt::Display) -> Error {
    Error::setting(format_args!("the {server} URL is not valid: {problem}"))
}

fn decode(text: &str, part: &str) -> Result<String, String> {
    let decoded = percent_decode_str(text).decode_utf8().ok().filter(|text| !text.contains('\0'));
    decoded.map(String::from).ok_or_else(|| format!("its {part} must be UTF-8 without %00"))
}

impl Dialect {
    /// Looks up a parameter's name, and decodes its value. Returns `None` for a hint. An unknown name
    /// is an error, because ignoring a misspelt `sslmode` could leave TLS off.
    fn parameter(
        &self,
        name: &str,
        value: &str,
        query: &str,
    ) -> Result<Option<(&'static str, String)>, String> {
        let name = &*percent_decode_str(name).decode_utf8_lossy();
        if self.hints.contains(&name) {
            return Ok(None);
        }
        // sqlx writes `options[name]=value` for what libpq writes as `options=-c name=value`.
        let setting = name.strip_prefix("options[").and_then(|rest| rest.strip_suffix(']'));
        if let Some(setting) = setting.filter(|_| self.parameters.contains(&"options")) {
            let value = decode(value, "options")?.replace('\\', r"\\").replace(' ', r"\ ");
            return Ok(Some(("options", format!("-c {setting}={value}"))));
        }
        let name = SYNONYMS.iter().find(|(other, _)| *other == name).map_or(name, |pair| pair.1);
        let known = [COMMON_PARAMETERS, self.parameters].concat();
        if let Some(name) = known.iter().copied().find(|known| *known == name) {
            return Ok(Some((name, decode(value, name)?)));
        }
        let is_safe_to_show = !query.replace("password_file", "").contains("password")
            && name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte));
        let name = if is_safe_to_show { name } else { "one of its parameters" };
        Err(format!("{name} is unknown: the parameters are {}", known.join(", ")))
    }

    /// The parameters `host` and `port` take the place of what stands before the path.
    fn endpoints(
        &self,
        hosts: &str,
        parameters: &BTreeMap<&str, String>,
    ) -> Result<Vec<Endpoint>, String> {
        let parse = |host: &str, default_port| match decode(host, "host") {
            // A path with `=` in it is more likely a mistyped URL, and may hold the password.
            Ok(host) if self.allows_local_hosts && host.starts_with('/') && !host.contains('=') => {
                Ok(Endpoint::socket(host, default_port))
            }
            _ => Endpoint::parse(host, default_port),
        };
        let all = |hosts: &str, port| hosts.split(',').map(|host| parse(host, port)).collect();
        let mut endpoints: Vec<Endpoint> = match hosts {
            "" if self.allows_local_hosts => Ok(Vec::new()),
            _ => all(hosts, NO_PORT),
        }?;
        if let Some(hosts) = parameters.get("host") {
            endpoints = all(hosts, endpoints.first().map_or(NO_PORT, |it| it.port))?;
        }
        if let Some(ports) = parameters.get("port") {
            let ports = Vec::from_iter(ports.split(','));
            if ports.len() > 1 && ports.len() != endpoints.len() {
                return Err("port must give one port, or one for each host".into());
            }
            for (endpoint, port) in endpoints.iter_mut().zip(ports.iter().cycle()) {
                endpoint.port = if port.is_empty() { NO_PORT } else { parse_port(port)? };
            }
        }
        Ok(endpoints)
    }
}

fn parse_port(text: &str) -> Result<u16, &'static str> {
    text.parse()
        .ok()
        .filter(|port| *port != NO_PORT)
        .ok_or("a port must be a number from 1 to 65535")
}

impl Endpoint {
    fn socket(text: String, default_port: u16) -> Self {
        match text.rsplit_once(':').map(|(host, port)| (host, parse_port(port))) {
            Some((host, Ok(port))) => Self { host: host.into(), port },
            _ => Self { host: text, port: default_port },
        }
    }

    pub(crate) fn parse(text: &str, default_port: u16) -> Result<Self, &'static str> {
        let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((host, port)) => (host, parse_port(port)),
            None => (text, Ok(default_port)),
        };
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
        let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
            Some(address) => address.parse::<Ipv6Addr>().is_ok().then_some(address),
            None => (!host.is_empty() && host.bytes().all(is_plain)).then_some(host),
        };
        Ok(Self {
            host: host.ok_or("a host must be a name, an IPv4 address or an [IPv6] address")?.into(),
            port: port?,
        })
    }

    pub(crate) fn is_socket(&self) -> bool {
        self.host.starts_with('/')
    }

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
