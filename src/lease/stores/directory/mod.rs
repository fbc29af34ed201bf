//! A store in a directory, for the processes of one host.
//!
//! Each node has three files. `N.record` holds its mark and its holder's token, and is replaced
//! atomically, so readers need no lock. `N.lock` is locked while the record is being changed.
//! `N.live` is locked for as long as the holder runs. The two locks are separate so that testing
//! whether a holder is alive never blocks a writer.

mod files;
mod format;
mod liveness;
mod lock;
mod node;
mod sharing;

use alloc::string::ToString;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;
use std::env;
use std::path::{self, Path, PathBuf};

use self::format::Entry;
use self::liveness::LivenessLocks;
use self::lock::Lock;
use self::node::{Availability, NodeFiles};
use crate::error::Error;
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::record_text;
use crate::lease::contract::recovery::{Lapse, Survey, apply_fence};
use crate::lease::contract::store::{Claim, Claimed, Hold, Record, Store};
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
/// The store gives each generator its own node (the number in a Snowflake that tells which
/// generator made it), and needs no server. A generator keeps its node for as long as its process
/// exists, even while that process is paused. After a crash, the node can be claimed again once the
/// clock has passed its mark, the last millisecond that the crashed process was allowed to use.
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
    liveness: Arc<LivenessLocks>,
}

impl DirectoryStore {
    /// Creates a store that keeps its files in `path`. The directory itself is created by the first
    /// lease. A relative path is resolved now, against the current working directory.
    ///
    /// # Errors
    /// If the path is empty, or relative to a working directory that cannot be found.
    pub fn new(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let root = path::absolute(path).map_err(|cause| {
            Error::setting(format_args!("store directory {path:?} is not allowed: {cause}"))
        })?;
        Ok(Self { root, liveness: Arc::new(LivenessLocks::new()) })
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

    fn read_fence(&self, name: &Name) -> Result<Timestamp, Error> {
        let fence =
            files::read(&self.directory_of(name).join(FENCE_FILE), record_text::decode_fence)?;
        Ok(fence.unwrap_or(Timestamp::UNIX_EPOCH))
    }

    fn claim_lowest(&self, claim: &Claim) -> Result<Claimed, Error> {
        let directory = &self.directory_of(&claim.namespace);
        let mut earliest_mark = Timestamp::from_unix_ms(u64::MAX);
        for node in claim.candidates.clone() {
            match self.try_claim(NodeFiles { directory, node }, claim)? {
                Availability::Free { previous_mark } => {
                    return Ok(Claimed::Granted { node, previous_mark });
                }
                Availability::Taken { mark } => earliest_mark = earliest_mark.min(mark),
            }
        }
        Ok(Claimed::Busy { earliest_mark })
    }

    /// Takes the node if it is free. Returns the node's availability before this call, so `Free`
    /// means that the claim succeeded.
    fn try_claim(&self, files: NodeFiles<'_>, claim: &Claim) -> Result<Availability, Error> {
        // Check before locking, so that claims only lock nodes that look free. If the lock is then
        // busy, another claim is about to take the node, and we can move on without waiting.
        let seen = files.availability(claim.now)?;
        let Availability::Free { .. } = seen else { return Ok(seen) };
        let Some(lock) = Lock::take_within(&files.lock_path(), Duration::ZERO)? else {
            return Ok(Availability::Taken { mark: claim.mark });
        };
        let availability = files.availability(claim.now)?;
        if let Availability::Free { .. } = availability {
            let (token, holder) = (Some(claim.token.to_string()), claim.holder.clone());
            files.write(&Entry { node: files.node, mark: claim.mark, token, holder }, &lock)?;
            self.liveness.acquire(claim.token, files.liveness_path())?;
        }
        Ok(availability)
    }
}

impl Store for DirectoryStore {
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error> {
        let directory = self.directory_of(name);
        let path = directory.join(NAMESPACE_FILE);
        if let Some(recorded) = files::read(&path, record_text::decode_namespace)? {
            return Ok(recorded);
        }
        files::create_directory(&directory)?;
        let _lock = Lock::take(&path.with_extension("lock"))?;
        if let Some(recorded) = files::read(&path, record_text::decode_namespace)? {
            return Ok(recorded);
        }
        files::replace(&path, &record_text::encode_namespace(proposed))?;
        Ok(proposed.clone())
    }

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        apply_fence(self, claim, self.claim_lowest(claim)?)
    }

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        let files = NodeFiles { directory: &self.directory_of(&hold.namespace), node: hold.node };
        let Some((entry, lock)) = files.lock_for(hold.token)? else {
            return self.liveness.release(hold.token, files.liveness_path()).map(|()| false);
        };
        // Write even if the mark is unchanged: the call that raised it may have failed to sync.
        files.write(&Entry { mark: entry.mark.max(mark), ..entry }, &lock)?;
        self.liveness.acquire(hold.token, files.liveness_path()).map(|()| true)
    }

    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        let files = NodeFiles { directory: &self.directory_of(&hold.namespace), node: hold.node };
        // Unlock first, so that even if the write fails, the node is free once its mark has passed.
        self.liveness.release(hold.token, files.liveness_path())?;
        let Some((entry, lock)) = files.lock_for(hold.token)? else { return Ok(()) };
        files.write(&Entry { mark, token: None, ..entry }, &lock)
    }

    fn list(&self, name: &Name) -> Result<Vec<Record>, Error> {
        let directory = &self.directory_of(name);
        // A damaged namespace record makes every claim fail. Report it here too, because listing is
        // how a user looks for the cause.
        files::read(&directory.join(NAMESPACE_FILE), record_text::decode_namespace)?;
        let mut records = Vec::new();
        for node in node::nodes_in(directory)? {
            let files = NodeFiles { directory, node };
            if let Some(entry) = files.read()? {
                let live = files.is_live(&entry)?;
                records.push(entry.into_record(live));
            }
        }
        Ok(records)
    }

    fn survey(&self, name: &Name) -> Result<Option<Survey>, Error> {
        let path = self.directory_of(name).join(NAMESPACE_FILE);
        let namespace = files::read(&path, record_text::decode_namespace)?;
        Ok(Some(Survey::new(namespace, self.read_fence(name)?, None)))
    }

    fn fence(&self, name: &Name, until: Timestamp) -> Result<(), Error> {
        let directory = self.directory_of(name);
        let path = directory.join(FENCE_FILE);
        files::create_directory(&directory)?;
        let _lock = Lock::take(&path.with_extension("lock"))?;
        files::replace(&path, &record_text::encode_fence(until.max(self.read_fence(name)?)))
    }

    fn has_lost(&self, lapse: &Lapse) -> Result<bool, Error> {
        let Hold { namespace, node, .. } = &lapse.hold;
        let entry = NodeFiles { directory: &self.directory_of(namespace), node: *node }.read()?;
        Ok(lapse.shows_loss(entry.map(|entry| entry.into_record(false)).as_ref()))
    }
}

impl fmt::Debug for DirectoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DirectoryStore").field(&self.root).finish()
    }
}
