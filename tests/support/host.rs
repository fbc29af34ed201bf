//! A fixed node outlives its process, and other tests and test runs share it. A test that needs to
//! know a node's past, or leaves it ahead of the clock, takes a layout that nobody else has.

use std::fs;
use std::path::PathBuf;

use coreflake::{Builder, Generator, Layout};

/// The files of its nodes are removed when it is dropped.
pub(crate) struct OwnLayout(pub(crate) Layout);

impl OwnLayout {
    /// A layout of these fields, with a random epoch in 2023.
    pub(crate) fn new(fields: &str) -> Self {
        let epoch = super::T - fastrand::u64(..30_000_000_000);
        Self(format!("{fields},epoch={epoch}").parse().unwrap())
    }

    pub(crate) fn node(&self, node: u32) -> Builder {
        Generator::builder().layout(self.0).node(node)
    }

    /// The files through which processes share its nodes. There are none off Linux.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let mark = format!("-epoch{}-", self.0.epoch().unix_ms());
        let paths =
            fs::read_dir("/dev/shm").into_iter().flatten().flatten().map(|file| file.path());
        paths.filter(|path| path.to_string_lossy().contains(&mark)).collect()
    }
}

impl Drop for OwnLayout {
    fn drop(&mut self) {
        for path in self.files() {
            // A file that cannot be removed is no reason to fail a test.
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir(&path));
        }
    }
}
