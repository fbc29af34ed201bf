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

/// The nodes that have any file. A listing may miss a record that is being replaced, but never the
/// lock file beside it.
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

/// What a claimant finds.
pub(super) enum Standing {
    Free { previous_mark: Timestamp },
    Taken { mark: Timestamp },
}

impl NodeFiles<'_> {
    fn path(self, extension: &str) -> PathBuf {
        self.directory.join(format!("{}.{extension}", self.node))
    }

    /// Locked for the moment of each change to the record.
    pub(super) fn lock(self) -> PathBuf {
        self.path("lock")
    }

    /// Locked for as long as the holder lives.
    pub(super) fn beacon(self) -> PathBuf {
        self.path("live")
    }

    pub(super) fn read(self) -> Result<Option<Entry>, Error> {
        files::read(&self.path("record"), |bytes| Entry::decode(bytes, self.node))
    }

    pub(super) fn write(self, entry: &Entry, _held: &Lock) -> Result<(), Error> {
        files::replace(&self.path("record"), &entry.encode())
    }

    pub(super) fn is_live(self, entry: &Entry) -> Result<bool, Error> {
        Ok(entry.token.is_some() && Lock::is_held(&self.beacon())?)
    }

    pub(super) fn standing(self, now: Timestamp) -> Result<Standing, Error> {
        Ok(match self.read()? {
            None => Standing::Free { previous_mark: Timestamp::UNIX_EPOCH },
            Some(entry) if entry.mark >= now || self.is_live(&entry)? => {
                Standing::Taken { mark: entry.mark }
            }
            Some(entry) => Standing::Free { previous_mark: entry.mark },
        })
    }

    /// The record and the right to change it, if it has this token.
    pub(super) fn lock_for(self, token: Token) -> Result<Option<(Entry, Lock)>, Error> {
        let read = || self.read().map(|found| found.filter(|entry| entry.has(token)));
        // A late request must not get in a claimant's way.
        if read()?.is_none() {
            return Ok(None);
        }
        let lock = Lock::take(&self.lock())?;
        Ok(read()?.map(|entry| (entry, lock)))
    }
}
