//! Redis and Valkey as a compare-and-set store: one hash for each namespace.

use std::collections::BTreeMap;
use std::error::Error as StdError;
use std::fmt;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, RedisConnectionInfo, RedisError, cmd};

use super::net::attempt::{Attempt, from_io};
use super::net::durability::Durability;
use super::net::link::Connection;
use super::net::password::password_from;
use super::net::session::{Protocol, Servers, Session};
use super::net::tls::{Mode, Tls};
use super::net::url::{Dialect, Url};
use super::net::{
    Call, Failure, Resend, one_session_for_each_call, refused, unavailable, with_cause,
};
use crate::error::Error;
use crate::lease::contract::compare_and_set::{CompareAndSet, Entries, Entry};
use crate::lease::contract::namespace::Name;
use crate::timestamp::Timestamp;

const DIALECT: Dialect = Dialect {
    server: "Redis",
    schemes: &["redis", "rediss", "valkey", "valkeys"],
    default_port: 6379,
    parameters: &["db", "throwaway"],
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
/// Redis can forget a write that it has acknowledged, and that could repeat IDs. So the store waits
/// until each write is on disk, and refuses a server that has `appendonly` off or that may evict
/// its keys.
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
    login: Login,
}

#[derive(Clone)]
struct Login {
    user: Option<String>,
    database: u32,
    durability: Durability,
}

impl RedisStore {
    /// Creates a store from a URL of the form
    /// `redis://[[user]:password@]host[:port][/database][?parameters]`. With `rediss://` it uses
    /// TLS, and verifies the server's certificate. `valkey://` and `valkeys://` mean the same. The
    /// store does not connect until it is first used.
    ///
    /// # Errors
    /// If the URL is malformed, or a file that it names cannot be used.
    pub fn new(url: &str) -> Result<Self, Error> {
        let needs_tls = url.starts_with("rediss") || url.starts_with("valkeys");
        let url = Url::parse(url, &DIALECT)?;
        let mode = Mode::of(&url, if needs_tls { Mode::VerifyFull } else { Mode::Disable })?;
        if mode == Mode::Prefer || needs_tls && mode == Mode::Disable {
            return Err(url.invalid("sslmode cannot be prefer, nor disable with rediss://"));
        }
        let database = match (&*url.path, url.get("db")) {
            ("", db) => db.unwrap_or("0"),
            (path, db) if db.is_none_or(|db| db == path) => path,
            _ => return Err(url.invalid("its path and db give different databases")),
        };
        let database = database
            .parse()
            .map_err(|_| url.invalid("its path or db must be a database's number"))?;
        let user = url.get("user").map(String::from);
        let login = Login { user, database, durability: url.durability()? };
        Ok(Self { servers: Servers::new(&url, Tls::new(&url, mode)?)?, login })
    }

    password_from!(servers);

    fn session(&self, call: Call) -> Result<Hashes, Error> {
        self.servers.session(self.login.clone(), call).map(Hashes)
    }
}

one_session_for_each_call!(RedisStore);

struct Redis {
    connection: MultiplexedConnection,
    /// The random name that the server's process gave itself.
    run_id: String,
    durability: Durability,
}

impl Connection for Redis {}

impl Protocol for Redis {
    type Login = Login;

    async fn open(login: Login, attempt: Attempt) -> Result<Self, Failure> {
        let Login { user, database, durability } = login;
        let settings = RedisConnectionInfo::default().set_skip_set_lib_name();
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let (mut connection, driver) =
            MultiplexedConnection::new_with_config(&settings, attempt.connect().await?, config)
                .await
                .map_err(fail)?;
        tokio::spawn(driver);
        let login = match &attempt.password {
            Some(password) => cmd("AUTH").arg(user).arg(password).exec_async(&mut connection).await,
            None => Ok(()),
        };
        let login = match login {
            Err(error) if error.code().is_none() => return Err(fail(error)),
            login => login,
        };
        // Hosted servers often forbid `CONFIG`, and `INFO` shows these settings too.
        let info = cmd("INFO").query_async(&mut connection).await.map(Info);
        // A Sentinel seldom has the primary's password, so that is not the error to report.
        if let Ok(info) = &info {
            info.check_kind(durability).map_err(Failure::NotSent)?;
        }
        let info = login.and(info).map_err(fail)?;
        info.check_settings(durability).map_err(Failure::NotSent)?;
        if database != 0 {
            cmd("SELECT").arg(database).exec_async(&mut connection).await.map_err(fail)?;
        }
        let run_id = info.get("run_id").map_or_else(|| attempt.endpoint.to_string(), String::from);
        Ok(Self { connection, run_id, durability })
    }

    async fn identity(&mut self) -> Result<Option<String>, Failure> {
        Ok(Some(self.run_id.clone()))
    }
}

/// The namespaces' hashes, for one call.
struct Hashes(Session<Redis>);

impl Hashes {
    /// Reads one field of the namespace's hash, or all of them.
    fn fetch(&self, name: &Name, field: Option<String>) -> Result<Entries, Error> {
        let hash = hash_of(name);
        self.0.call(Resend::Allowed, async move |Redis { connection, .. }| {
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

impl CompareAndSet for Hashes {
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
        // The wait ends before the request's time-out, so that its error can name the cause.
        let longest_wait = self.0.timeout() * 4 / 5;
        self.0.call(Resend::Never, async move |Redis { connection, durability, .. }| {
            let is_written: bool = script.query_async(connection).await.map_err(fail)?;
            if is_written && durability.is_required() {
                wait_for_disk(connection, longest_wait, *durability).await?;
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
    durability: Durability,
) -> Result<(), Failure> {
    let mut wait = cmd("WAITAOF");
    wait.arg(1).arg(0).arg(limit.as_millis().max(1) as u64);
    match wait.query_async::<(u32, u32)>(connection).await {
        Ok((0, _)) => Err(unavailable(
            "the write did not reach its disk in time: appendfsync must be always or everysec",
        )
        .into()),
        Ok(_) => Ok(()),
        // Redis gives this the same code as most of its errors.
        Err(error) if error.detail().is_some_and(|it| it.starts_with("unknown command")) => {
            Ok(durability.object(
                "it has no WAITAOF to confirm a write on disk: use Redis 7.2 or later, or Valkey",
            )?)
        }
        Err(error) => Err(fail(error)),
    }
}

/// The reply to `INFO`.
struct Info(String);

impl Info {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))
    }

    /// Refuses a server that no setting could make safe.
    fn check_kind(&self, durability: Durability) -> Result<(), Error> {
        if self.get("redis_mode").or(self.get("server_mode")) == Some("sentinel") {
            return Err(refused(
                "it is a Sentinel, which keeps no data: list the primary and its replicas in the URL, with commas between them",
            ));
        }
        if self.get("upstash_version").is_some() {
            return Err(refused(
                "Upstash is only eventually consistent, so it could grant one node twice: use another store",
            ));
        }
        match self.get("os") {
            Some(service @ ("Amazon ElastiCache" | "Amazon MemoryDB"))
                if self.get("aof_enabled") != Some("1") =>
            {
                durability.object(format_args!(
                    "{service} has no append-only file, so it cannot confirm that a mark is on disk: use another store"
                ))
            }
            _ => Ok(()),
        }
    }

    fn check_settings(&self, durability: Durability) -> Result<(), Error> {
        // While it loads its file, a server shows `appendonly` as off.
        if self.get("loading") == Some("1") {
            return Err(unavailable("it is still loading its data"));
        }
        if self.get("role") != Some("master") {
            return Err(unavailable("it is a read-only replica, and a lease needs the primary"));
        }
        if self.get("aof_enabled") != Some("1") {
            durability.object(
                "appendonly is off, so a restart could repeat IDs. Do not turn it on by editing the configuration and restarting, because the server would then start empty. Run `CONFIG SET appendonly yes`, wait until `INFO persistence` shows aof_rewrite_in_progress:0, aof_rewrite_scheduled:0 and aof_last_bgrewrite_status:ok, and then run `CONFIG REWRITE`",
            )?;
        }
        match self.get("maxmemory_policy") {
            // The `volatile` policies evict only keys that expire, and ours never do.
            Some(policy) if policy == "noeviction" || policy.starts_with("volatile-") => Ok(()),
            policy => durability.object(format_args!(
                "maxmemory-policy is {}, so it may evict a mark and repeat IDs. If the server is a cache that relies on that, use another store. Otherwise run `CONFIG SET maxmemory-policy noeviction`, and then `CONFIG REWRITE`",
                policy.unwrap_or("hidden")
            )),
        }
    }
}

fn fail(cause: RedisError) -> Failure {
    Failure::Sent(with_cause(classify(&cause), cause))
}

/// The driver shares an I/O error between its requests, so the source is an `Arc` that holds it.
fn io_error(error: &RedisError) -> Option<&io::Error> {
    error.source()?.downcast_ref::<Arc<dyn StdError + Send + Sync>>()?.downcast_ref()
}

fn classify(error: &RedisError) -> Error {
    const TEMPORARY: [&str; 8] =
        ["BUSY", "LOADING", "MASTERDOWN", "MISCONF", "NOREPLICAS", "OOM", "READONLY", "UNBLOCKED"];
    let detail = error.detail().unwrap_or_default();
    match (error.code(), io_error(error)) {
        // A server with too many clients has no code of its own for that.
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
    }
}
