//! The arguments that name a store and a namespace.
//!
//! A store's URL may contain a password. So no message quotes it, and we read `COREFLAKE_STORE`
//! ourselves, because clap would show the variable's value in the help.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::Arc;

use coreflake::lease::{self, Name, Store};

use crate::failure::Failure;

const STORE_VARIABLE: &str = "COREFLAKE_STORE";
const DEFAULT_NAMESPACE: &str = "default";

#[derive(clap::Args)]
#[command(next_help_heading = "Store")]
pub(crate) struct StoreArgs {
    /// Use your own store, in $XDG_STATE_HOME/coreflake or the platform's equivalent. It needs no
    /// set-up, and is safe among all processes that share that directory
    #[arg(long, conflicts_with = "store")]
    pub(crate) local: bool,

    /// Use the store in a directory, or at postgres://… or etcd://… [env: COREFLAKE_STORE]
    #[arg(long, value_name = "DIR|URL")]
    store: Option<OsString>,

    /// The set of nodes, within which IDs are unique [default: default]
    #[arg(long, value_name = "NAME")]
    pub(crate) namespace: Option<Name>,
}

impl StoreArgs {
    /// The store that the flags or `COREFLAKE_STORE` name, or `None` if there is none.
    pub(crate) fn store(&self) -> Result<Option<Arc<dyn Store>>, Failure> {
        match &self.store {
            _ if self.local => Ok(Some(Arc::new(lease::DirectoryStore::local()?))),
            Some(address) => store_at(address, "--store").map(Some),
            None => env::var_os(STORE_VARIABLE).map(|at| store_at(&at, STORE_VARIABLE)).transpose(),
        }
    }

    pub(crate) fn required_store(&self) -> Result<Arc<dyn Store>, Failure> {
        let cause = "store is not set: give --local, --store DIR|URL or COREFLAKE_STORE";
        self.store()?.ok_or_else(|| Failure::BadInput(cause.into()))
    }

    pub(crate) fn namespace(&self) -> &str {
        self.namespace.as_ref().map_or(DEFAULT_NAMESPACE, Name::as_str)
    }
}

fn store_at(address: &OsStr, setting: &str) -> Result<Arc<dyn Store>, Failure> {
    let bad = |problem: &str| Err(Failure::BadInput(format!("{setting} {problem}")));
    let text = address.to_string_lossy();
    match text.split_once("://").map(|(scheme, _)| scheme) {
        #[cfg(feature = "store-postgres")]
        Some("postgres" | "postgresql") => Ok(Arc::new(lease::PostgresStore::new(&text)?)),
        #[cfg(not(feature = "store-postgres"))]
        Some("postgres" | "postgresql") => bad(
            "names PostgreSQL, which this build lacks: install with --features cli,store-postgres",
        ),
        #[cfg(feature = "store-etcd")]
        Some("etcd") => Ok(Arc::new(lease::EtcdStore::new(&text)?)),
        #[cfg(not(feature = "store-etcd"))]
        Some("etcd") => {
            bad("names etcd, which this build lacks: install with --features cli,store-etcd")
        }
        Some(_) => bad("has an unknown scheme: give a directory, postgres://… or etcd://…"),
        None if text.trim().is_empty() => {
            bad("is empty: give a directory, postgres://… or etcd://…")
        }
        None if looks_like_an_address(&text) => bad(
            "looks like a mistyped URL: begin with postgres:// or etcd://, or with ./ for a directory",
        ),
        None => Ok(Arc::new(lease::DirectoryStore::new(address)?)),
    }
}

/// Whether `text` looks like a mistyped URL, such as `postgres:/db` or `host=db`. If that were used
/// as a directory name, each host would silently get its own store, and their IDs could clash.
fn looks_like_an_address(text: &str) -> bool {
    let is_plainly_a_path = Path::new(text).is_absolute() || text.starts_with('.');
    !is_plainly_a_path && (text.contains([':', '@', '=']) || text.contains("//"))
}
