//! A temporary directory for one test's store.

use std::fs;
use std::path::{Path, PathBuf};

use coreflake::lease::{DirectoryStore, Record, Store};
use coreflake::{Error, ObjectId};

/// The directory starts empty, and is removed when this is dropped.
pub(crate) struct Scratch(PathBuf);

impl Scratch {
    pub(crate) fn new() -> Self {
        let path = std::env::temp_dir().join(format!("coreflake-test-{}", ObjectId::new()));
        fs::create_dir(&path).unwrap();
        Self(path)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn address(&self) -> &str {
        self.0.to_str().unwrap()
    }

    pub(crate) fn store(&self) -> DirectoryStore {
        DirectoryStore::new(&self.0).unwrap()
    }

    /// The path of a file in the default namespace.
    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.0.join("default").join(name)
    }

    pub(crate) fn list(&self) -> Result<Vec<Record>, Error> {
        self.store().list(&"default".parse()?)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // A directory that cannot be removed is no reason to fail a test.
        let _ = fs::remove_dir_all(&self.0);
    }
}
