//! Turns the path arguments into a list of files, in which no file appears twice.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use walkdir::{DirEntry, WalkDir};

use crate::echo::{is_steering, without_secrets};
use crate::notes::Notes;

const STANDARD_INPUT: &str = "-";
/// Files that Finder and Windows Explorer create in the directories that they show.
const FILE_MANAGER_FILES: [&str; 3] = [".DS_Store", "Thumbs.db", "desktop.ini"];

/// Lists the files in the order of `paths`, and sorted by name within each directory.
pub(super) fn find(
    paths: &[PathBuf],
    notes: &mut Notes,
    progress: &ProgressBar,
) -> Result<Vec<PathBuf>, String> {
    let mut search = Search { files: Vec::new(), reached: HashSet::new(), notes, progress };
    for path in paths {
        if path.as_os_str() == STANDARD_INPUT {
            search.add_once(path.clone(), path.clone());
        } else if fs::metadata(path).map_err(|error| cannot_read(path, error))?.is_dir() {
            search.walk(path)?;
        } else {
            // A pipe, such as the shell's `<(…)`, has no canonical path, so use its path as it is.
            search.add_once(path.clone(), fs::canonicalize(path).unwrap_or_else(|_| path.clone()));
        }
    }
    let mut files = search.files;
    leave_out_dump_records(&mut files, notes);
    Ok(files)
}

/// Beside the collections, mongodump writes files about them, in which there is no `_id`.
fn leave_out_dump_records(files: &mut Vec<PathBuf>, notes: &mut Notes) {
    fn unzipped_name(path: &Path) -> &str {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        name.strip_suffix(".gz").unwrap_or(name)
    }
    let has = |end| files.iter().any(|path| unzipped_name(path).ends_with(end));
    if !(has(".bson") && has(".metadata.json")) {
        return;
    }
    let has_oplog_collection = has("oplog.metadata.json");
    files.retain(|path| {
        let is_record = match unzipped_name(path) {
            "oplog.bson" => !has_oplog_collection,
            other => other == "prelude.json" || other.ends_with(".metadata.json"),
        };
        if is_record {
            notes.add("skipped one of mongodump's own files".into(), || name(path));
        }
        !is_record
    });
}

pub(super) fn open(path: &Path) -> Result<Box<dyn Read>, String> {
    if path.as_os_str() == STANDARD_INPUT {
        return Ok(Box::new(io::stdin().lock()));
    }
    Ok(Box::new(File::open(path).map_err(|error| cannot_read(path, error))?))
}

/// The total size in bytes, or `None` if an input has no known size, as a pipe does not.
pub(super) fn total_size(files: &[PathBuf]) -> Option<u64> {
    let size = |path: &PathBuf| {
        let metadata = fs::metadata(path).ok().filter(|_| path.as_os_str() != STANDARD_INPUT)?;
        metadata.is_file().then_some(metadata.len())
    };
    files.iter().map(size).sum()
}

/// A path for printing. Control characters are escaped, because tabs and newlines separate the
/// fields of the output.
pub(super) fn name(path: &Path) -> String {
    match path.to_str() {
        Some(STANDARD_INPUT) => "(standard input)".into(),
        Some(plain) if !plain.contains(is_steering) => plain.into(),
        _ => format!("{path:?}"),
    }
}

fn cannot_read(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("cannot read {}: {cause}", without_secrets(&name(path)))
}

/// Collects files and skips repeats, because every ID in a file that was read twice would be
/// reported as a duplicate.
///
/// Two paths are the same file if their canonical paths are equal. Hard links therefore count as
/// separate files, which is intended: backup tools hard-link separate files that have equal
/// contents.
struct Search<'a> {
    files: Vec<PathBuf>,
    /// The canonical paths seen so far. Files found by walking a directory are not added, because
    /// the directory's entry covers them. That saves memory when there are millions.
    reached: HashSet<PathBuf>,
    notes: &'a mut Notes,
    progress: &'a ProgressBar,
}

impl Search<'_> {
    fn walk(&mut self, root: &Path) -> Result<(), String> {
        let by_name = |a: &DirEntry, b: &DirEntry| a.path().as_os_str().cmp(b.path().as_os_str());
        let mut entries = WalkDir::new(root).follow_links(true).sort_by(by_name).into_iter();
        let mut real_ancestors: Vec<PathBuf> = Vec::new();

        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(root);
                    match error.io_error() {
                        Some(cause) => return Err(cannot_read(path, cause)),
                        // A symlink that points back to one of its own parent directories.
                        None => self.note_repeat(path),
                    }
                    continue;
                }
            };
            let path = entry.path();
            real_ancestors.truncate(entry.depth());
            let real = match real_ancestors.last().filter(|_| !entry.path_is_symlink()) {
                Some(parent) => parent.join(entry.file_name()),
                None => fs::canonicalize(path).map_err(|error| cannot_read(path, error))?,
            };

            if entry.file_type().is_dir() {
                if self.reached.insert(real.clone()) {
                    real_ancestors.push(real);
                } else {
                    self.note_repeat(path);
                    entries.skip_current_dir();
                }
            } else if !entry.file_type().is_file() {
                return Err(cannot_read(path, "it is neither a file nor a directory"));
            } else if is_file_manager_file(&real) {
                self.notes.add("skipped a file manager's own file".into(), || name(path));
            } else if entry.path_is_symlink() {
                self.add_once(entry.into_path(), real);
            } else if self.reached.contains(&real) {
                self.note_repeat(path);
            } else {
                self.add(entry.into_path());
            }
        }
        Ok(())
    }

    /// Adds a file that an argument or a symlink names, unless it was already found by another
    /// path.
    fn add_once(&mut self, path: PathBuf, real: PathBuf) {
        let is_walked = real.parent().is_some_and(|parent| self.reached.contains(parent));
        if (is_walked && !is_file_manager_file(&real)) || !self.reached.insert(real) {
            self.note_repeat(&path);
        } else {
            self.add(path);
        }
    }

    fn add(&mut self, path: PathBuf) {
        self.files.push(path);
        self.progress.inc(1);
    }

    fn note_repeat(&mut self, path: &Path) {
        self.notes.add("skipped a second path to the same input".into(), || name(path));
    }
}

fn is_file_manager_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| FILE_MANAGER_FILES.iter().any(|known| name == *known))
}
