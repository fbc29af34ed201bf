//! Opening any store from its address.

use std::ffi::OsStr;
use std::fmt::Display;
use std::path::{Component, Path};

use crate::error::Error;
use crate::lease::{self, Store};

const SCHEMES: &str = "postgres://, mysql://, redis://, valkey://, etcd:// or kubernetes://";

/// Opens the store that `address` names, so that a setting can choose the store. Like each store's
/// own constructor, it does not connect.
///
/// | Address | Store | Feature |
/// |---|---|---|
/// | A path that starts with `/`, `./` or `../` | [`DirectoryStore`](lease::DirectoryStore) | |
/// | `postgres://…`, `postgresql://…` | `PostgresStore` | `store-postgres` |
/// | `mysql://…`, `mariadb://…` | `SqlxStore` | `store-mysql` |
/// | `redis://…`, `rediss://…`, `valkey://…`, `valkeys://…` | `RedisStore` | `store-redis` |
/// | `etcd://…` | `EtcdStore` | `store-etcd` |
/// | `kubernetes://…` | `KubernetesStore` | `store-kubernetes` |
///
/// ```no_run
/// use coreflake::Generator;
/// use coreflake::lease::{self, Lease};
///
/// let store = lease::open_store(std::env::var("COREFLAKE_STORE")?)?;
/// let ids = Generator::builder().lease(Lease::new(store)).build()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the address is malformed, or needs a feature that is off. A bare name, such as `ids`, opens
/// only a directory that is a store already, as [`DirectoryStore::new`](lease::DirectoryStore::new) says.
pub fn open_store(address: impl AsRef<OsStr>) -> Result<Box<dyn Store>, Error> {
    let text = address.as_ref().to_string_lossy();
    let Some((scheme, _)) = text.split_once("://") else {
        check_directory(Path::new(address.as_ref()), &text)?;
        return Ok(Box::new(lease::DirectoryStore::new(address.as_ref())?));
    };
    #[allow(unreachable_patterns, reason = "each store's second arm is for a build without it")]
    let (server, feature) = match scheme {
        #[cfg(feature = "store-postgres")]
        "postgres" | "postgresql" => return Ok(Box::new(lease::PostgresStore::new(&text)?)),
        "postgres" | "postgresql" => ("PostgreSQL", "store-postgres"),
        #[cfg(feature = "store-mysql")]
        "mysql" | "mariadb" => return Ok(Box::new(super::sqlx::mysql_url::open(&text)?)),
        "mysql" | "mariadb" => ("MySQL", "store-mysql"),
        #[cfg(feature = "store-redis")]
        "redis" | "rediss" | "valkey" | "valkeys" => {
            return Ok(Box::new(lease::RedisStore::new(&text)?));
        }
        "redis" | "rediss" | "valkey" | "valkeys" => ("Redis", "store-redis"),
        #[cfg(feature = "store-etcd")]
        "etcd" => return Ok(Box::new(lease::EtcdStore::new(&text)?)),
        "etcd" => ("etcd", "store-etcd"),
        #[cfg(feature = "store-kubernetes")]
        "kubernetes" => return Ok(Box::new(lease::KubernetesStore::new(&text)?)),
        "kubernetes" => ("Kubernetes", "store-kubernetes"),
        _ => {
            let problem = "has an unknown scheme: give a directory, or begin with";
            return Err(invalid(format_args!("{problem} {SCHEMES}")));
        }
    };
    Err(invalid(format_args!("names {server}, which this build lacks: add the feature {feature}")))
}

/// The address stays out of the message, because it may hold a password.
fn invalid(problem: impl Display) -> Error {
    Error::setting(format_args!("the store's address {problem}"))
}

/// Refuses an address that was not meant as a directory. `text` is the same as `path`.
fn check_directory(path: &Path, text: &str) -> Result<(), Error> {
    match path.components().next() {
        _ if text.trim().is_empty() => {
            Err(invalid("is empty: give a directory, or a URL such as postgres://…"))
        }
        Some(Component::Normal(_)) if text.contains([':', '@', '=']) || text.contains("//") => {
            Err(invalid(format_args!(
                "looks like a mistyped URL: begin with {SCHEMES}, or with ./ for a directory"
            )))
        }
        _ => Ok(()),
    }
}
