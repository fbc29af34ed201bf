//! A store in a directory, for the processes of one host.
//!
//! Each node has three files. `N.record` holds its mark and its holder's token, and is replaced
//! atomically, so readers need no lock. `N.lock` is locked while the record is being changed.
//! `N.live` is locked for as long as the holder runs. The two locks are separate so that testing
//! whether a holder is alive never blocks a writer.

mod files;
mod holds;
mod lock;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::{self, Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt, fs};

use self::files::{cannot, if_present};
use self::holds::Holds;
use self::lock::Lock;
use crate::error::{Error, ErrorKind};
use crate::lease::contract::backend::{
    Backend, Change, Found, Header, Liveness, NodeRecord, NodeWrite, Nodes, Reserved, Sharing,
    Stored, Versioned,
};
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::record_text::{self, Unreadable};
use crate::lease::contract::requests::{Claim, Hold};
use crate::lease::contract::rules::Rules;
use crate::lease::contract::store::{Store, pass_every_call_on};
use crate::timestamp::Timestamp;

const NAMESPACE_FILE: &str = "namespace.record";
const FENCE_FILE: &str = "fence.record";

/// The environment variables that can lead to the user's state directory, in order of preference.
/// Each comes with the path to append to its value.
const STATE_HOMES: &[(&str, &str)] = if cfg!(windows) {
    &[("XDG_STATE_HOME", ""), ("LOCALAPPDATA", "")]
} else if cfg!(target_os = "macos") {
    &[("XDG_STATE_HOME", ""), ("HOME", "Library/Application Support")]
} else {
    &[("XDG_STATE_HOME", ""), ("HOME", ".local/state")]
};

/// A [`Store`] that keeps its records in a directory on a local disk. Use it when all the processes
/// that generate IDs run on one host.
///
/// The store needs no server. A generator keeps its node for as long as its process exists, even while
/// that process is paused. After a crash, the node can be claimed again once the clock has passed its
/// mark. On Linux, a claim never takes a node that one of this user's processes has as a fixed node.
/// It also passes over those that they have leased from another directory, while others are free.
///
/// Choose a directory that survives a reboot, and do not delete its files: they are what stops IDs
/// from repeating after a restart. Do not share it between hosts. One `DirectoryStore` can serve
/// any number of leases, and a forked child can use the one it inherited. The [stores
/// guide](crate::manual::stores#directory) describes the files.
///
/// ```
/// use coreflake::Generator;
/// use coreflake::lease::{DirectoryStore, Lease};
///
/// # let path = std::env::temp_dir().join(coreflake::ObjectId::new().to_string());
/// let store = DirectoryStore::new(&path)?; // such as /var/lib/orders/ids
/// let ids = Generator::builder().lease(Lease::new(store)).build()?;
/// let id = ids.next_id()?;
/// # ids.release()?;
/// # std::fs::remove_dir_all(path).unwrap();
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone)]
pub struct DirectoryStore {
    root: PathBuf,
    holds: Arc<Holds>,
}

impl DirectoryStore {
    /// Creates a store that keeps its files in `path`. The directory itself is created by the first
    /// lease. A relative path is resolved now, against the current working directory.
    ///
    /// # Errors
    /// If the path is empty, or relative to a working directory that cannot be found. A new store's
    /// path must begin with `/`, `./` or `../`, or be a Windows path, so a bare name such as `ids` opens
    /// only a directory that is a store already. Otherwise a variable that was not set or not expanded
    /// would give each process a store of its own, and their IDs would clash.
    pub fn new(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if matches!(path.components().next(), Some(Component::Normal(_))) && !has_a_namespace(path)
        {
            // The path stays out of the message, because it may be a secret in the wrong variable.
            return Err(Error::setting(format_args!(
                "the store's address is neither a URL nor a store that exists. Check that a variable or ~ in it was expanded, and begin a new directory with /, ./ or ../"
            )));
        }
        let root = path::absolute(path).map_err(|cause| {
            let context = format_args!("store directory {path:?} is not allowed");
            Error::caused_by(ErrorKind::InvalidSetting, context, cause)
        })?;
        Ok(Self { root, holds: Arc::new(Holds::new()) })
    }

    /// Creates a store in the current user's state directory, `$XDG_STATE_HOME/coreflake`.
    ///
    /// If that variable is not set, the `coreflake` directory is in `~/.local/state`, on macOS in
    /// `~/Library/Application Support`, and on Windows in `%LOCALAPPDATA%`.
    ///
    /// Each user, host and container has a separate local store, and IDs from separate stores can
    /// be equal.
    ///
    /// # Errors
    /// If no environment variable gives the state directory, or the one that does is a relative
    /// path.
    pub fn local() -> Result<Self, Error> {
        for (variable, below) in STATE_HOMES {
            let Some(home) = env::var_os(variable).filter(|home| !home.is_empty()) else {
                continue;
            };
            if Path::new(&home).is_relative() {
                return Err(Error::setting(format_args!(
                    "{variable} {home:?} is not allowed: the local store needs an absolute path"
                )));
            }
            return Self::new(Path::new(&home).join(below).join("coreflake"));
        }
        let variables: Vec<_> = STATE_HOMES.iter().map(|(variable, _)| *variable).collect();
        Err(Error::setting(format_args!(
            "there is no directory for the local store: set {}",
            variables.join(" or ")
        )))
    }

    /// Returns the store's directory, as an absolute path.
    pub fn path(&self) -> &Path {
        &self.root
    }

    fn directory_of(&self, name: &Name) -> PathBuf {
        self.root.join(name.as_str())
    }

    fn node_file(&self, name: &Name, node: u32, extension: &str) -> PathBuf {
        self.directory_of(name).join(format!("{node}.{extension}"))
    }

    fn read_record(&self, name: &Name, node: u32) -> Result<Option<NodeRecord>, Error> {
        files::read(&self.node_file(name, node, "record"), |bytes| decode_node(bytes, node))
    }

    fn find(&self, name: &Name, node: u32) -> Result<Option<Found<()>>, Error> {
        let is_locked = || Lock::is_held(&self.node_file(name, node, "live"));
        let Some(record) = self.read_record(name, node)? else {
            return Ok(is_locked()?.then_some(Found::OnlyHolder));
        };
        let liveness = Liveness::known(record.token.is_some() && is_locked()?);
        Ok(Some(Found::Stored(Stored::new(record, liveness, ()))))
    }

    /// Writes the namespace's or the fence's file, if `decode` still finds the `old` value there.
    fn write_header<T: PartialEq>(
        &self,
        path: &Path,
        text: &str,
        old: Option<&Versioned<T, ()>>,
        decode: fn(&[u8]) -> Result<T, Unreadable>,
    ) -> Result<bool, Error> {
        path.parent().map_or(Ok(()), files::create_directory)?;
        let _lock = Lock::take(&path.with_extension("lock"))?;
        let is_unchanged = files::read(path, decode)?.as_ref() == old.map(|old| &old.value);
        is_unchanged.then(|| files::replace(path, text)).transpose().map(|done| done.is_some())
    }
}

impl Store for DirectoryStore {
    pass_every_call_on!(this => Rules(this));
}

impl Backend for DirectoryStore {
    type Version = ();

    fn read_header(&self, name: &Name) -> Result<Header<()>, Error> {
        let directory = self.directory_of(name);
        let namespace =
            files::read(&directory.join(NAMESPACE_FILE), record_text::decode_namespace)?;
        let fence = files::read(&directory.join(FENCE_FILE), record_text::decode_fence)?;
        Ok(Header {
            namespace: namespace.map(Versioned::by_value),
            fence: fence.map(Versioned::by_value),
            now: None,
        })
    }

    fn write_namespace(
        &self,
        name: &Name,
        new: &Namespace,
        old: Option<&Versioned<Namespace, ()>>,
    ) -> Result<bool, Error> {
        let path = self.directory_of(name).join(NAMESPACE_FILE);
        let text = record_text::encode_namespace(new);
        self.write_header(&path, &text, old, record_text::decode_namespace)
    }

    fn write_fence(
        &self,
        name: &Name,
        new: Timestamp,
        old: Option<&Versioned<Timestamp, ()>>,
    ) -> Result<bool, Error> {
        let path = self.directory_of(name).join(FENCE_FILE);
        self.write_header(&path, &record_text::encode_fence(new), old, record_text::decode_fence)
    }

    fn read_nodes(&self, name: &Name, nodes: &RangeInclusive<u32>) -> Result<Nodes<()>, Error> {
        let known = match nodes.start() == nodes.end() {
            true => BTreeSet::from([*nodes.start()]),
            false => nodes_in(&self.directory_of(name))?,
        };
        let found = |node| {
            Some((
                node,
                self.find(name, node).unwrap_or_else(|error| Some(Found::Unreadable(error)))?,
            ))
        };
        let wanted = known.into_iter().filter(|node| nodes.contains(node));
        Ok(Nodes { found: wanted.filter_map(found).collect(), now: None })
    }

    /// A damaged namespace record makes every claim fail. This reports it too, because listing is
    /// how a user looks for the cause.
    fn list_nodes(&self, name: &Name) -> Result<Nodes<()>, Error> {
        self.read_header(name)?;
        self.read_nodes(name, &(0..=u32::MAX))
    }

    fn write_node(&self, write: &NodeWrite<'_, ()>) -> Result<bool, Error> {
        let NodeWrite { hold, change, old, new, .. } = write;
        let file = |extension| self.node_file(&hold.namespace, hold.node, extension);
        let lock = match change {
            // If the lock is busy, another claim is about to take the node, so there is no need to wait.
            Change::Claim => Lock::take_within(&file("lock"), Duration::ZERO)?,
            _ => Some(Lock::take(&file("lock"))?),
        };
        let old = old.map(|old| &old.record);
        if lock.is_none() || self.read_record(&hold.namespace, hold.node)?.as_ref() != old {
            return Ok(false);
        }
        files::replace(&file("record"), &encode_node(new, hold.node))?;
        if matches!(change, Change::Claim | Change::Renewal) {
            self.holds.keep_alive(hold, &file("live"))?;
        }
        Ok(true)
    }

    fn reserve(&self, claim: &Claim, node: u32, sharing: Sharing) -> Result<Reserved, Error> {
        self.holds.reserve(claim, node, sharing)
    }

    fn extend_reservation(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        self.holds.extend_reservation(hold, mark)
    }

    fn forget(&self, hold: &Hold, used: Option<Timestamp>) -> Result<(), Error> {
        self.holds.forget(hold, used)
    }
}

impl fmt::Debug for DirectoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DirectoryStore").field(&self.root).finish()
    }
}

fn has_a_namespace(directory: &Path) -> bool {
    let is_namespace =
        |it: PathBuf| [NAMESPACE_FILE, FENCE_FILE].iter().any(|record| it.join(record).is_file());
    directory.read_dir().is_ok_and(|all| all.flatten().any(|entry| is_namespace(entry.path())))
}

/// Lists the nodes that have a file of any kind. Looking only for `.record` files is not enough,
/// because a directory listing can miss a file while it is being replaced. Lock files stay in
/// place.
fn nodes_in(directory: &Path) -> Result<BTreeSet<u32>, Error> {
    let failed = cannot("list", directory);
    let mut nodes = BTreeSet::new();
    for file in if_present(fs::read_dir(directory)).map_err(&failed)?.into_iter().flatten() {
        let name = file.map_err(&failed)?.file_name();
        nodes.extend(name.to_str().and_then(|name| name.split_once('.')?.0.parse::<u32>().ok()));
    }
    Ok(nodes)
}

fn encode_node(NodeRecord { mark, token, holder }: &NodeRecord, node: u32) -> String {
    let mark = mark.unix_ms();
    let token = record_text::encode_token(token.as_deref());
    record_text::encode(
        "node",
        format_args!("node={node}\nmark={mark}\ntoken={token}\nholder={holder}\n"),
    )
}

fn decode_node(bytes: &[u8], node: u32) -> Result<NodeRecord, Unreadable> {
    let [found, mark, token, holder] =
        record_text::decode(bytes, "node", ["node", "mark", "token", "holder"])?;
    if record_text::parse::<u32>(found)? != node {
        return Err(Unreadable::Damaged("it is the record of another node"));
    }
    record_text::decode_node_fields(mark, token, holder)
}
