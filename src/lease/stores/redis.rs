//! Redis and Valkey as a compare-and-set store: one hash for each namespace.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::error::Error as _;
use core::fmt;
use core::time::Duration;
use std::io;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, RedisConnectionInfo, RedisError, cmd};

use super::net::Resend;
use super::net::attempt::{Attempt, Failure, from_io};
use super::net::password::password_from;
use super::net::servers::Servers;
use super::net::tls::{Mode, Tls};
use super::net::url::{Dialect, Url};
use super::net::{refused, unavailable};
use crate::error::Error;
use crate::lease::contract::compare_and_set::{CompareAndSet, Entries, Entry};
use crate::lease::contract::namespace::Name;
use crate::timestamp::Timestamp;

const DIALECT: Dialect = Dialect {
    server: "Redis",
    schemes: &["redis", "rediss"],
    default_port: 6379,
    parameters: &[],
    hints: &["protocol"],
    allows_local_hosts: false,
};

/// Its arguments are the field, the new value, and the old value if there is one.
const COMPARE_AND_SET: &str = "
    if redis.call('HGET', KEYS[1], ARGV[1]) ~= (ARGV[3] or false) then return 0 end
    redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
    return 1";

/// A [`Store`](crate::lease::Store) that keeps its records in Redis 7.2 or later, or in Valkey.
///
/// The store gives each generator its own node (the number in a Snowflake that tells which
/// generator made it). Redis can forget a write that it has acknowledged, and that could repeat
/// IDs. So the store waits until each write is on disk, and refuses a server that has `appendonly`
/// off or that may evict its keys.
///
/// Calls block, and work inside and outside an async runtime. The [stores
/// guide](crate::manual::stores#redis-and-valkey) lists the URL's parameters, the server's settings
/// and the permissions.
///
/// ```no_run
/// use coreflake::Generator;
/// use coreflake::lease::{Lease, RedisStore};
///
/// let store = RedisStore::new("rediss://app:secret@redis.example.com")?;
/// let ids = Generator::builder().lease(Lease::new(store)).build()?;
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone)]
pub struct RedisStore {
    servers: Servers,
    user: Option<String>,
    database: u32,
}

impl RedisStore {
    /// Creates a store from a URL of the form
    /// `redis://[[user]:password@]host[:port][/database][?parameters]`. With `rediss://` it uses
    /// TLS, and verifies the server's certificate. The store does not connect until it is first used.
    ///
    /// # Errors
    /// If the URL is malformed, or a file that it names cannot be used.
    pub fn new(url: &str) -> Result<Self, Error> {
        let (needs_tls, url) = (url.starts_with("rediss"), Url::parse(url, &DIALECT)?);
        let mode = Mode::of(&url, if needs_tls { Mode::VerifyFull } else { Mode::Disable })?;
        if mode == Mode::Prefer || needs_tls && mode == Mode::Disable {
            return Err(url.invalid("sslmode cannot be prefer, nor disable with rediss://"));
        }
        let database = if url.path.is_empty() { Ok(0) } else { url.path.parse() };
        Ok(Self {
            database: database.map_err(|_| url.invalid("its path must be a database's number"))?,
            user: url.get("user").map(String::from),
            servers: Servers::new(&url, Tls::new(&url, mode)?)?,
        })
    }

    password_from!(servers);

    /// Connects, logs in, and checks that this server is safe for leases.
    async fn connect(&self, attempt: &Attempt) -> Result<MultiplexedConnection, Failure> {
        let login = RedisConnectionInfo::default().set_skip_set_lib_name();
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let (mut connection, driver) =
            MultiplexedConnection::new_with_config(&login, attempt.connect().await?, config)
                .await
                .map_err(fail)?;
        tokio::spawn(driver);
        if let Some(password) = &attempt.password {
            let mut log_in = cmd("AUTH");
            log_in.arg(&self.user).arg(password).exec_async(&mut connection).await.map_err(fail)?;
        }
        if self.database != 0 {
            cmd("SELECT").arg(self.database).exec_async(&mut connection).await.map_err(fail)?;
        }
        // Hosted servers often forbid `CONFIG`, and `INFO` shows these settings too.
        let info: String = cmd("INFO").query_async(&mut connection).await.map_err(fail)?;
        check_settings(&info).map(|()| connection).map_err(Failure::NotSent)
    }

    /// Reads one field of the namespace's hash, or all of them.
    fn fetch(&self, name: &Name, field: Option<String>) -> Result<Entries, Error> {
        let (store, hash) = (self.clone(), hash_of(name));
        self.servers.call(Resend::Allowed, move |attempt| async move {
            let connection = &mut store.connect(&attempt).await?;
            let (seconds, micros): (u64, u64) =
                cmd("TIME").query_async(connection).await.map_err(fail)?;
            let values: BTreeMap<Vec<u8>, Vec<u8>> = match field {
                None => cmd("HGETALL").arg(hash).query_async(connection).await,
                Some(field) => (cmd("HGET").arg(hash).arg(&field).query_async(connection).await)
                    .map(|value: Option<_>| {
                        value.map(|it| (field.into(), it)).into_iter().collect()
                    }),
            }
            .map_err(fail)?;
            let text = String::from_utf8_lossy;
            let entries = values.iter().map(|(key, value)| Entry::new(text(key), text(value)));
            let now =
                Timestamp::from_unix_ms(seconds.saturating_mul(1000).saturating_add(micros / 1000));
            Ok(Entries::new(entries, Some(now)))
        })
    }
}

impl CompareAndSet for RedisStore {
    fn read(&self, name: &Name, key: &str) -> Result<Entries, Error> {
        self.fetch(name, Some(key.into()))
    }

    fn read_all(&self, name: &Name) -> Result<Entries, Error> {
        self.fetch(name, None)
    }

    fn write(
        &self,
        name: &Name,
        key: &str,
        value: &str,
        old: Option<&Entry>,
    ) -> Result<bool, Error> {
        let mut script = cmd("EVAL");
        script.arg(COMPARE_AND_SET).arg(1).arg(hash_of(name)).arg(key).arg(value);
        script.arg(old.map(|old| &old.value));
        let store = self.clone();
        self.servers.call(Resend::Never, move |attempt| async move {
            let connection = &mut store.connect(&attempt).await?;
            let is_written: bool = script.query_async(connection).await.map_err(fail)?;
            if is_written {
                // The wait ends before the request's time-out, so that its error can name the cause.
                wait_for_disk(connection, store.servers.timeout * 4 / 5).await?;
            }
            Ok(is_written)
        })
    }
}

/// Leaves out the user, because some tools read `redis://secret@host` as a password.
impl fmt::Debug for RedisStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RedisStore").field(&self.servers).finish()
    }
}

fn hash_of(name: &Name) -> String {
    format!("coreflake:{name}")
}

/// Waits until this connection's writes are synced to the server's own append-only file.
async fn wait_for_disk(
    connection: &mut MultiplexedConnection,
    limit: Duration,
) -> Result<(), Failure> {
    let mut wait = cmd("WAITAOF");
    wait.arg(1).arg(0).arg(limit.as_millis().max(1) as u64);
    match wait.query_async::<(u32, u32)>(connection).await {
        Ok((0, _)) => Err(unavailable(
            "the write did not reach its disk in time: appendfsync must be always or everysec",
        )
        .into()),
        Ok(_) => Ok(()),
        Err(error) if error.to_string().contains("unknown command") => Err(refused(
            "it has no WAITAOF to confirm a write on disk: use Redis 7.2 or later, or Valkey",
        )
        .into()),
        Err(error) => Err(fail(error)),
    }
}

fn check_settings(info: &str) -> Result<(), Error> {
    let value =
        |name: &str| info.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
    // While it loads its file, a server shows `appendonly` as off.
    if value("loading") == Some("1") {
        return Err(unavailable("it is still loading its data"));
    }
    if value("role") != Some("master") {
        return Err(unavailable("it is a read-only replica, and a lease needs the primary"));
    }
    if value("aof_enabled") != Some("1") {
        return Err(refused(
            "appendonly is off, so a restart could repeat IDs: set appendonly yes",
        ));
    }
    match value("maxmemory_policy") {
        // The `volatile` policies evict only keys that expire, and ours never do.
        Some(policy) if policy == "noeviction" || policy.starts_with("volatile-") => Ok(()),
        policy => Err(refused(format_args!(
            "maxmemory-policy is {}, so it may evict a mark and repeat IDs: set noeviction or a volatile policy",
            policy.unwrap_or("hidden")
        ))),
    }
}

fn fail(error: RedisError) -> Failure {
    const TEMPORARY: [&str; 8] =
        ["BUSY", "LOADING", "MASTERDOWN", "MISCONF", "NOREPLICAS", "OOM", "READONLY", "UNBLOCKED"];
    let detail = error.detail().unwrap_or_default();
    let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
    Failure::Sent(match (error.code(), cause) {
        (Some(code), _)
            if TEMPORARY.contains(&code) || detail.contains("max number of clients") =>
        {
            unavailable(format_args!("{code} {detail}"))
        }
        (Some("MOVED" | "ASK" | "CLUSTERDOWN"), _) => refused("Redis Cluster is not supported"),
        (Some(code), _) => refused(format_args!("{code} {detail}")),
        (None, Some(cause)) => from_io(cause),
        (None, None) if error.is_io_error() => unavailable(error),
        (None, None) => refused(format_args!("it does not answer as Redis does ({error})")),
    })
}
