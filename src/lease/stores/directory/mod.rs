//! A store in a directory, for the processes of one host.
//!
//! A record changes only under its `.lock` file, and is replaced whole, so reading needs no lock.
//! Its token decides who may change it. A second lock, the beacon, only says whether the holder is
//! alive; looking at that one therefore cannot get in a writer's way.

mod beacons;
mod files;
mod format;
mod lock;
mod node;

use alloc::string::ToString;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;
use std::env;
use std::path::{self, Path, PathBuf};

use self::beacons::Beacons;
use self::format::Entry;
use self::lock::Lock;
use self::node::{NodeFiles, Standing};
use crate::error::Error;
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::store::{Claim, Claimed, Hold, Record, Store};
use crate::timestamp::Timestamp;

const NAMESPACE_FILE: &str = "namespace.record";

/// The variables that may name the user's state directory, each with the path from there.
const STATE_HOMES: &[(&str, &str)] = if cfg!(windows) {
    &[("XDG_STATE_HOME", ""), ("LOCALAPPDATA", "")]
} else if cfg!(target_os = "macos") {
    &[("XDG_STATE_HOME", ""), ("HOME", "Library/Application Support")]
} else {
    &[("XDG_STATE_HOME", ""), ("HOME", ".local/state")]
};

/// A store in a directory on a local disk, for all the processes of one host.
///
/// A holder is live while its process is, even a paused one. After a crash its node comes free once
/// its mark has passed. One value serves any number of leases, also in a forked child.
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
    beacons: Arc<Beacons>,
}

impl DirectoryStore {
    /// A store in `path`, which the first lease creates. A relative path is resolved now.
    ///
    /// # Errors
    /// If the path is empty, or relative to a working directory that cannot be found.
    pub fn new(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let root = path::absolute(path).map_err(|cause| {
            Error::setting(format_args!("store directory {path:?} is not allowed: {cause}"))
        })?;
        Ok(Self { root, beacons: Arc::new(Beacons::new()) })
    }

    /// The user's own store: `coreflake` in `$XDG_STATE_HOME`.
    ///
    /// Without that variable it is in `~/.local/state`, on macOS in `~/Library/Application Support`,
    /// and on Windows in `%LOCALAPPDATA%`. Another user, host or container has another store, whose
    /// IDs clash with this one's.
    ///
    /// # Errors
    /// If the environment names no such directory, or a relative one.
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

    /// The directory, as an absolute path.
    pub fn path(&self) -> &Path {
        &self.root
    }

    fn directory_of(&self, name: &Name) -> PathBuf {
        self.root.join(name.as_str())
    }

    /// Takes the node if it is free, and says how it stood before.
    fn try_claim(&self, files: NodeFiles<'_>, claim: &Claim) -> Result<Standing, Error> {
        // Looking first keeps claimants off the locks of held nodes, so whoever has the lock of a
        // free one is about to take it.
        let seen = files.standing(claim.now)?;
        let Standing::Free { .. } = seen else { return Ok(seen) };
        let Some(lock) = Lock::take_within(&files.lock(), Duration::ZERO)? else {
            return Ok(Standing::Taken { mark: claim.mark });
        };
        let standing = files.standing(claim.now)?;
        if let Standing::Free { .. } = standing {
            let (token, holder) = (Some(claim.token.to_string()), claim.holder.clone());
            files.write(&Entry { node: files.node, mark: claim.mark, token, holder }, &lock)?;
            self.beacons.light(claim.token, files.beacon())?;
        }
        Ok(standing)
    }
}

impl Store for DirectoryStore {
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error> {
        let directory = self.directory_of(name);
        let path = directory.join(NAMESPACE_FILE);
        if let Some(recorded) = files::read(&path, format::decode_namespace)? {
            return Ok(recorded);
        }
        files::create_directory(&directory)?;
        let _lock = Lock::take(&path.with_extension("lock"))?;
        if let Some(recorded) = files::read(&path, format::decode_namespace)? {
            return Ok(recorded);
        }
        files::replace(&path, &format::encode_namespace(proposed))?;
        Ok(proposed.clone())
    }

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        let directory = &self.directory_of(&claim.namespace);
        let mut earliest_mark = Timestamp::from_unix_ms(u64::MAX);
        for node in claim.candidates.clone() {
            match self.try_claim(NodeFiles { directory, node }, claim)? {
                Standing::Free { previous_mark } => {
                    return Ok(Claimed::Granted { node, previous_mark });
                }
                Standing::Taken { mark } => earliest_mark = earliest_mark.min(mark),
            }
        }
        Ok(Claimed::Busy { earliest_mark })
    }

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        let files = NodeFiles { directory: &self.directory_of(&hold.namespace), node: hold.node };
        let Some((entry, lock)) = files.lock_for(hold.token)? else {
            return self.beacons.put_out(hold.token, files.beacon()).map(|()| false);
        };
        // Even a mark that stays is written, since the call that raised it may have failed to sync.
        files.write(&Entry { mark: entry.mark.max(mark), ..entry }, &lock)?;
        self.beacons.light(hold.token, files.beacon()).map(|()| true)
    }

    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        let files = NodeFiles { directory: &self.directory_of(&hold.namespace), node: hold.node };
        // First, so that the node comes free at its mark even if the write fails.
        self.beacons.put_out(hold.token, files.beacon())?;
        let Some((entry, lock)) = files.lock_for(hold.token)? else { return Ok(()) };
        files.write(&Entry { mark, token: None, ..entry }, &lock)
    }

    fn list(&self, name: &Name) -> Result<Vec<Record>, Error> {
        let directory = &self.directory_of(name);
        // A damaged namespace stops every claim, so whoever looks for the cause must see it too.
        files::read(&directory.join(NAMESPACE_FILE), format::decode_namespace)?;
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
}

impl fmt::Debug for DirectoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DirectoryStore").field(&self.root).finish()
    }
}
