//! Opens any store from its URL.

use std::time::Duration;

use coreflake::Error;
use coreflake::lease::{self, SqlxStore, Store};
use sqlx09::mysql::MySqlConnectOptions;
use sqlx09::postgres::PgConnectOptions;

/// Like [`lease::open_store`], but `sqlx+postgres://` reaches PostgreSQL through sqlx, and the URLs
/// for sqlx may end in `&connect_timeout=SECONDS`.
pub fn store_at(url: &str) -> Result<Box<dyn Store>, Error> {
    let (rest, seconds) = url.split_once("&connect_timeout=").unwrap_or((url, "5"));
    let store = match rest.strip_prefix("sqlx+") {
        Some(url) => SqlxStore::new(url.parse::<PgConnectOptions>().unwrap()),
        None if rest != url && url.starts_with("mysql") => {
            SqlxStore::new(rest.parse::<MySqlConnectOptions>().unwrap())
        }
        None => return lease::open_store(url),
    };
    Ok(Box::new(store.timeout(Duration::from_secs(seconds.parse().unwrap()))))
}
