//! One input: a file, a pipe or standard input.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt::Display;
use std::fs;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::echo::{is_steering, without_secrets};
use crate::lines::BadLine;

/// Only these are extensions when another follows, since a collection may be called `fs.files`.
const INNER_EXTENSIONS: [&str; 7] = ["bson", "csv", "json", "jsonl", "ndjson", "tsv", "txt"];

pub(super) struct File {
    pub(super) path: PathBuf,
    /// An argument names it, and not only its directory.
    pub(super) is_named: bool,
    /// Its position among the files of the run.
    pub(super) index: u32,
    /// Files are compared only with those that have the same number here.
    pub(super) target: u32,
    /// MongoDB compares the strings of its collection by a language's rules.
    pub(super) has_collation: bool,
    /// `None` for a pipe.
    stamp: Option<Stamp>,
}

/// The size and the time of the last change.
type Stamp = (u64, Option<SystemTime>);

impl File {
    pub(super) fn new(path: PathBuf, is_named: bool) -> Self {
        Self { stamp: stamp_of(&path), path, is_named, index: 0, target: 0, has_collation: false }
    }

    /// `None` for a pipe, which can be read only once.
    pub(super) fn size(&self) -> Option<u64> {
        self.stamp.map(|(size, _)| size)
    }

    pub(super) fn has_changed(&self) -> bool {
        self.stamp.is_some() && self.stamp != stamp_of(&self.path)
    }

    pub(super) fn open_at(&self, offset: u64) -> Result<Box<dyn Read>, String> {
        if is_standard_input(&self.path) {
            return Ok(Box::new(io::stdin().lock()));
        }
        let mut file =
            fs::File::open(&self.path).map_err(|error| cannot_read(&self.path, error))?;
        if self.stamp.is_some() {
            // On some systems, `/dev/stdin` opens a file at the position where it was left.
            file.seek(SeekFrom::Start(offset)).map_err(|error| cannot_read(&self.path, error))?;
        }
        Ok(Box::new(file))
    }

    pub(super) fn name(&self) -> Cow<'_, str> {
        name(&self.path)
    }

    /// Its name without extensions, which is that of its table or collection.
    pub(super) fn stem(&self) -> &Path {
        let is_inner =
            |it: &OsStr| INNER_EXTENSIONS.iter().any(|known| it.eq_ignore_ascii_case(known));
        let mut stem = Path::new(self.path.file_stem().unwrap_or_default());
        while stem.extension().is_some_and(is_inner) {
            stem = Path::new(stem.file_stem().unwrap_or_default());
        }
        stem
    }

    /// The path with nothing escaped, for a format that has its own way to do that.
    pub(super) fn path_text(&self) -> Cow<'_, str> {
        if is_standard_input(&self.path) { self.name() } else { self.path.to_string_lossy() }
    }

    /// The message for a fault in this file.
    pub(super) fn at(&self, bad: &BadLine) -> String {
        format!("{}:{}: {bad}", self.name(), bad.number)
    }
}

fn stamp_of(path: &Path) -> Option<Stamp> {
    let found = path.metadata().ok().filter(|it| it.is_file() && !is_standard_input(path))?;
    Some((found.len(), found.modified().ok()))
}

pub(super) fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A path for printing. Control characters are escaped, because tabs and newlines separate the
/// fields of the output.
pub(super) fn name(path: &Path) -> Cow<'_, str> {
    match path.to_str() {
        _ if is_standard_input(path) => "(standard input)".into(),
        Some(plain) if !plain.contains(is_steering) => plain.into(),
        _ => format!("{path:?}").into(),
    }
}

pub(super) fn cannot_read(path: &Path, cause: impl Display) -> String {
    format!("cannot read {}: {cause}", without_secrets(&name(path)))
}
