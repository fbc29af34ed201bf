//! Opens any store from its URL.

use std::time::Duration;

use coreflake::Error;
use coreflake::lease::{self, SqlxStore, Store};
use sqlx09::postgres::PgConnectOptions;

/// Like [`lease::open_store`], but `sqlx+postgres://` reaches PostgreSQL through sqlx. Such a URL may
/// end in `&connect_timeout=SECONDS`.
pub fn store_at(url: &str) -> Result<Box<dyn Store>, Error> {
    let Some(url) = url.strip_prefix("sqlx+") else { return lease::open_store(url) };
    let (url, seconds) = url.split_once("&connect_timeout=").unwrap_or((url, "5"));
    let store = SqlxStore::new(url.parse::<PgConnectOptions>().unwrap());
    Ok(Box::new(store.timeout(Duration::from_secs(seconds.parse().unwrap()))))
}
