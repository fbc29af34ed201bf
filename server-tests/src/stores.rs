//! Opens a PostgreSQL or etcd store from its URL.

use std::sync::Arc;

use coreflake::Error;
use coreflake::lease::{EtcdStore, PostgresStore, Store};

/// The store that a URL's scheme calls for.
pub fn store_at(url: &str) -> Result<Arc<dyn Store>, Error> {
    Ok(if url.starts_with("etcd") {
        Arc::new(EtcdStore::new(url)?)
    } else {
        Arc::new(PostgresStore::new(url)?)
    })
}
