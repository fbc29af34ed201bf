//! The files of one node.

use alloc::collections::BTreeSet;
use alloc::format;
use std::fs;
use std::path::{Path, PathBuf};

use super::files::{self, cannot, if_present};
use super::format::Entry;
use super::lock::Lock;
use crate::error::Error;
use crate::lease::contract::store::Token;
use crate::timestamp::Timestamp;

/// Lists the nodes that have a file of any kind. Looking only for `.record` files is not enough,
/// because a directory listing can miss a file while it is being replaced. Lock files stay in
/// place.
pub(super) fn nodes_in(directory: &Path) -> Result<BTreeSet<u32>, Error> {
    let (failed, mut nodes) = (cannot("list", directory), BTreeSet::new());
    for file in if_present(fs::read_dir(directory)).map_err(&failed)?.into_iter().flatten() {
        let name = file.map_err(&failed)?.file_name();
        nodes.extend(name.to_str().and_then(|name| name.split_once('.')?.0.parse::<u32>().ok()));
    }
    Ok(nodes)
}

#[derive(Clone, Copy)]
pub(super) struct NodeFiles<'a> {
    pub(super) directory: &'a Path,
    pub(super) node: u32,
}

/// Whether a node can be claimed.
pub(super) enum Availability {
    Free { previous_mark: Timestamp },
    Taken { mark: Timestamp },
}

impl NodeFiles<'_> {
    fn path(self, extension: &str) -> PathBuf {
        self.directory.join(format!("{}.{extension}", self.node))
    }

    /// The file that is locked while the record is being changed.
    pub(super) fn lock_path(self) -> PathBuf {
        self.path("lock")
    }

    /// The file that stays locked for as long as the node's holder runs.
    pub(super) fn liveness_path(self) -> PathBuf {
        self.path("live")
    }

    pub(super) fn read(self) -> Result<Option<Entry>, Error> {
        files::read(&self.path("record"), |bytes| Entry::decode(bytes, self.node))
    }

    pub(super) fn write(self, entry: &Entry, _held: &Lock) -> Result<(), Error> {
        files::replace(&self.path("record"), &entry.encode())
    }

    pub(super) fn is_live(self, entry: &Entry) -> Result<bool, Error> {
        Ok(entry.token.is_some() && Lock::is_held(&self.liveness_path())?)
    }

    pub(super) fn availability(self, now: Timestamp) -> Result<Availability, Error> {
        Ok(match self.read()? {
            None => Availability::Free { previous_mark: Timestamp::UNIX_EPOCH },
            Some(entry) if entry.mark >= now || self.is_live(&entry)? => {
                Availability::Taken { mark: entry.mark }
            }
            Some(entry) => Availability::Free { previous_mark: entry.mark },
        })
    }

    /// Locks the record for writing and returns it with the lock, or `None` if the record does not
    /// have this token.
    pub(super) fn lock_for(self, token: Token) -> Result<Option<(Entry, Lock)>, Error> {
        let read = || self.read().map(|found| found.filter(|entry| entry.has(token)));
        // Check the token before locking. A claim skips a locked node, so a request from an earlier
        // holder must not take the lock.
        if read()?.is_none() {
            return Ok(None);
        }
        let lock = Lock::take(&self.lock_path())?;
        Ok(read()?.map(|entry| (entry, lock)))
    }
}
