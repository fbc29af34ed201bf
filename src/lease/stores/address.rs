//! Opening any store from its address.

use alloc::boxed::Box;
use core::fmt::Display;
use std::ffi::OsStr;
use std::path::Path;

use crate::error::Error;
use crate::lease::{self, Store};

const SCHEMES: &str = "postgres://, mysql://, redis://, rediss://, etcd:// or kubernetes://";

/// Opens the store that `address` names, so that a setting can choose the store. Like each store's
/// own constructor, it does not connect.
///
/// | Address | Store | Feature |
/// |---|---|---|
/// | A path | [`DirectoryStore`](lease::DirectoryStore) | |
/// | `postgres://…`, `postgresql://…` | `PostgresStore` | `store-postgres` |
/// | `mysql://…`, `mariadb://…` | `SqlxStore` | `store-mysql` |
/// | `redis://…`, `rediss://…` | `RedisStore` | `store-redis` |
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
/// If the address is malformed, or needs a feature that is off. A relative path that contains `:`,
/// `@` or `=` is refused as a mistyped URL, unless it starts with `./`.
pub fn open_store(address: impl AsRef<OsStr>) -> Result<Box<dyn Store>, Error> {
    let text = address.as_ref().to_string_lossy();
    let Some((scheme, _)) = text.split_once("://") else {
        return match &*text {
            text if text.trim().is_empty() => Err(invalid(format_args!(
                "is empty: give a directory, or a URL such as postgres://…"
            ))),
            text if looks_like_a_url(text) => Err(invalid(format_args!(
                "looks like a mistyped URL: begin with {SCHEMES}, or with ./ for a directory"
            ))),
            _ => Ok(Box::new(lease::DirectoryStore::new(address.as_ref())?)),
        };
    };
    #[allow(unreachable_patterns, reason = "each store's second arm is for a build without it")]
    let (server, feature) = match scheme {
        #[cfg(feature = "store-postgres")]
        "postgres" | "postgresql" => return Ok(Box::new(lease::PostgresStore::new(&text)?)),
        "postgres" | "postgresql" => ("PostgreSQL", "store-postgres"),
        #[cfg(any(feature = "store-sqlx-0_8-mysql", feature = "store-sqlx-0_9-mysql"))]
        "mysql" | "mariadb" => return Ok(Box::new(super::sqlx::mysql_store_at(&text)?)),
        "mysql" | "mariadb" => ("MySQL", "store-mysql"),
        #[cfg(feature = "store-redis")]
        "redis" | "rediss" => return Ok(Box::new(lease::RedisStore::new(&text)?)),
        "redis" | "rediss" => ("Redis", "store-redis"),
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

/// Whether `text` looks like a mistyped URL, such as `postgres:/db` or `host=db`. If that were used
/// as a directory name, each host would silently get its own store, and their IDs could clash.
fn looks_like_a_url(text: &str) -> bool {
    let is_plainly_a_path = Path::new(text).is_absolute() || text.starts_with('.');
    !is_plainly_a_path && (text.contains([':', '@', '=']) || text.contains("//"))
}
