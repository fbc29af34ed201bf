//! Fuzzes the parser for store URLs. Percent-encoded parts must decode unchanged, and no error may
//! show the password. No connection is made.

use std::net::Ipv6Addr;
use std::num::NonZeroU16;

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::stores::network::url::{Dialect, Url};
use crate::error::ErrorKind;

const DIALECT: Dialect = Dialect {
    server: "test",
    schemes: &["db"],
    default_port: 1,
    parameters: &["host", "options", "port", "schema"],
    hints: &["hint"],
    allows_local_hosts: true,
};
const SECRET: &str = "hunter";

#[derive(Arbitrary, Debug)]
pub enum Input {
    Text(String),
    Parts {
        values: [String; 4],
        address: Ipv6Addr,
        port: NonZeroU16,
    },
    /// A password that was pasted in without escaping.
    Pasted {
        before: String,
        after: String,
        as_parameter: bool,
    },
}

pub fn check(input: Input) {
    match input {
        Input::Text(text) => match Url::parse(&format!("db://{text}"), &DIALECT) {
            Ok(url) => {
                // A socket's path and the parameter `host` are decoded, so they do not print as given.
                if text.contains('%') || url.endpoints.iter().any(|it| it.is_socket()) {
                    return;
                }
                let hosts: Vec<_> = url.endpoints.iter().map(ToString::to_string).collect();
                let again = Url::parse(&format!("db://{}", hosts.join(",")), &DIALECT).unwrap();
                assert_eq!(endpoints(&url), endpoints(&again));
                assert!(url.endpoints.iter().all(|it| text.contains(&it.host) && it.port != 0));
            }
            Err(error) => assert_eq!(error.kind(), ErrorKind::InvalidSetting),
        },
        Input::Parts { values, address, port } => {
            let [user, password, path, schema] =
                values.each_ref().map(|value| utf8_percent_encode(value, NON_ALPHANUMERIC));
            let text =
                format!("db://{user}:{password}@a,[{address}]:{port}/{path}?schema={schema}");
            let url = Url::parse(&text, &DIALECT);
            assert_eq!(url.is_err(), values.concat().contains('\0'));
            let Ok(url) = url else { return };
            let get = |name| url.get(name).unwrap_or_default();
            assert_eq!(values, [get("user"), get("password"), &url.path, get("schema")]);
            assert_eq!(endpoints(&url), [("a", 1), (&*address.to_string(), port.get())]);
        }
        Input::Pasted { before, after, as_parameter } => {
            let text = match as_parameter {
                true => format!("db://app@host?password={before}{SECRET}{after}"),
                false => format!("db://app:{before}{SECRET}{after}@host"),
            };
            if let Err(error) = Url::parse(&text, &DIALECT) {
                assert!(!error.to_string().contains(SECRET), "{error}");
            }
        }
    }
}

fn endpoints(url: &Url) -> Vec<(&str, u16)> {
    url.endpoints.iter().map(|endpoint| (&*endpoint.host, endpoint.port)).collect()
}
