//! The arguments that name a store and a namespace, and the values that the flags of a lease take.
//!
//! A store's URL may contain a password. So no message quotes it, and we read `COREFLAKE_STORE`
//! ourselves, because clap would show the variable's value in the help.

use std::env;
use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use coreflake::lease::{self, Name, Store};

use crate::failure::Failure;

const STORE_VARIABLE: &str = "COREFLAKE_STORE";
const DEFAULT_NAMESPACE: &str = "default";
const LONGEST_SPAN: Duration = Duration::from_secs(86_400);

#[derive(clap::Args)]
#[command(next_help_heading = "Store")]
pub(crate) struct StoreArgs {
    /// Use your own store, in $XDG_STATE_HOME/coreflake or the platform's equivalent. It needs no
    /// set-up, and is safe among all processes that share that directory
    #[arg(long, conflicts_with = "store")]
    pub(crate) local: bool,

    /// Use the store in a directory that starts with /, ./ or ../, or at a URL: postgres://,
    /// mysql://, redis://, valkey://, etcd:// or kubernetes:// [env: COREFLAKE_STORE]
    #[arg(long, value_name = "DIR|URL")]
    store: Option<OsString>,

    /// Only if your service names its namespace: give exactly that name, since IDs are unique only
    /// within one namespace [default: default]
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

/// The library's errors do not know where the address came from, so this puts `setting` in.
fn store_at(address: &OsStr, setting: &str) -> Result<Arc<dyn Store>, Failure> {
    lease::open_store(address).map(Arc::from).map_err(|error| {
        let cause = error.to_string().replace("the store's address", setting);
        Failure::BadInput(cause.replace("add the feature ", "install with --features cli,"))
    })
}

pub(super) fn node_range(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let ends = text.split_once('-');
    let range = ends.and_then(|(first, last)| Some(first.parse().ok()?..=last.parse().ok()?));
    range
        .filter(|range| !range.is_empty())
        .ok_or("give the first node and the last, as in 512-1023")
}

pub(super) fn seconds(text: &str) -> Result<Duration, String> {
    let span = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    span.filter(|span| *span <= LONGEST_SPAN)
        .ok_or_else(|| format!("give 0 to {} seconds", LONGEST_SPAN.as_secs()))
}
