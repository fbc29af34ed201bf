//! Turns the path arguments into a list of files, in which no file appears twice.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use same_file::Handle;
use walkdir::{DirEntry, WalkDir};

use super::file::{File, cannot_read, is_standard_input, name};
use super::input::{self, Options, Risk};
use super::progress::Progress;
use crate::notes::Notes;

/// Files that Finder and Windows Explorer create in the directories that they show.
const FILE_MANAGER_FILES: [&str; 3] = [".DS_Store", "Thumbs.db", "desktop.ini"];
/// Only these are extensions when another follows, since a collection may be called `fs.files`.
const INNER_EXTENSIONS: [&str; 7] = ["bson", "csv", "json", "jsonl", "ndjson", "tsv", "txt"];

/// Lists the files in the order of `paths`, and sorted by name within each directory.
pub(super) fn find(
    paths: &[PathBuf],
    notes: &mut Notes,
    progress: &Progress,
) -> Result<Vec<File>, String> {
    progress.start("Finding files", None);
    let mut search = Search { files: Vec::new(), reached: HashSet::new(), notes, progress };
    for path in paths {
        if is_standard_input(path) {
            search.add_once(File::new(path.clone(), true), path.clone());
        } else if fs::metadata(path).map_err(|error| cannot_read(path, error))?.is_dir() {
            search.walk(path)?;
        } else {
            // A pipe, such as the shell's `<(…)`, has no canonical path, so use its path as it is.
            let real = fs::canonicalize(path).unwrap_or_else(|_| path.clone());
            search.add_once(File::new(path.clone(), true), real);
        }
    }
    Ok(search.files)
}

/// Fails if `output` is one of the files, by any path.
pub(super) fn refuse_as_output(output: &Path, files: &[File]) -> io::Result<()> {
    // Opening a pipe could block.
    let Some(output) = output.is_file().then(|| Handle::from_path(output)).transpose()? else {
        return Ok(());
    };
    let handle_of = |file: &File| match is_standard_input(&file.path) {
        true => Handle::stdin().ok(),
        false => file.size().and_then(|_| Handle::from_path(&file.path).ok()),
    };
    match files.iter().filter_map(handle_of).any(|input| input == output) {
        true => Err(io::Error::other("it is one of the inputs, so name a file outside them")),
        false => Ok(()),
    }
}

/// Beside the collections, mongodump writes files about them, in which there is no `_id`.
pub(super) fn leave_out_dump_records(
    files: &mut Vec<File>,
    options: &Options,
    notes: &mut Notes,
) -> Result<(), String> {
    fn unzipped_name(file: &File) -> &str {
        let name = file.path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        name.strip_suffix(".gz").unwrap_or(name)
    }
    let has = |end| files.iter().any(|file| unzipped_name(file).ends_with(end));
    if !(has(".bson") && has(".metadata.json")) {
        return Ok(());
    }
    let is_record = |file: &mut File| match unzipped_name(file) {
        // A collection may have that name too, and then has its metadata beside it.
        "oplog.bson" => !["oplog.metadata.json", "oplog.metadata.json.gz"]
            .iter()
            .any(|name| file.path.with_file_name(name).exists()),
        other => other == "prelude.json" || other.ends_with(".metadata.json"),
    };
    for record in files.extract_if(.., is_record) {
        if unzipped_name(&record) == "oplog.bson"
            && !options.allows(Risk::Oplog)
            && !is_empty(&record)?
        {
            let cause = "the oplog holds writes from during the dump, which are not checked: dump again while nothing writes and without --oplog, or give --allow oplog";
            return Err(format!("{}: {cause}", record.name()));
        }
        notes.add("skipped one of mongodump's own files".into(), || record.name().into());
    }
    Ok(())
}

fn is_empty(file: &File) -> Result<bool, String> {
    let first_byte = input::open(file.open_at(0)?).and_then(|mut it| it.bytes.read(&mut [0]));
    first_byte.map(|count| count == 0).map_err(|error| cannot_read(&file.path, error))
}

/// Gives each file its index and its target. Without `--per-name`, all have the same target.
pub(super) fn number(files: &mut [File], is_per_name: bool) -> Result<(), String> {
    let mut targets = HashMap::new();
    for (file, index) in files.iter_mut().zip(0..) {
        file.index = index;
        if !is_per_name {
            continue;
        } else if file.size().is_none() && file.path.extension().is_none() {
            return Err(format!(
                "--per-name needs a name, and {} has none: save it as a file",
                file.name()
            ));
        }
        let mut stem = Path::new(file.path.file_stem().unwrap_or_default());
        while stem
            .extension()
            .is_some_and(|it| INNER_EXTENSIONS.iter().any(|known| it.eq_ignore_ascii_case(known)))
        {
            stem = Path::new(stem.file_stem().unwrap_or_default());
        }
        file.target = *targets.entry(stem.to_owned()).or_insert(index);
    }
    Ok(())
}

/// Collects files and skips repeats, because every ID in a file that was read twice would be
/// reported as a duplicate.
///
/// Two paths are the same file if their canonical paths are equal. Hard links therefore count as
/// separate files, which is intended: backup tools hard-link separate files that have equal
/// contents.
struct Search<'a> {
    files: Vec<File>,
    /// The canonical paths seen so far. Files found by walking a directory are not added, because
    /// the directory's entry covers them. That saves memory when there are millions.
    reached: HashSet<PathBuf>,
    notes: &'a mut Notes,
    progress: &'a Progress,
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
                self.notes.add("skipped a file manager's own file".into(), || name(path).into());
            } else if entry.path_is_symlink() {
                self.add_once(File::new(entry.into_path(), false), real);
            } else if self.reached.contains(&real) {
                self.note_repeat(path);
            } else {
                self.add(File::new(entry.into_path(), false));
            }
        }
        Ok(())
    }

    /// Adds a file that an argument or a symlink names, unless it was already found by another
    /// path.
    fn add_once(&mut self, file: File, real: PathBuf) {
        let is_walked = real.parent().is_some_and(|parent| self.reached.contains(parent));
        if (is_walked && !is_file_manager_file(&real)) || !self.reached.insert(real) {
            self.note_repeat(&file.path);
        } else {
            self.add(file);
        }
    }

    fn add(&mut self, file: File) {
        self.files.push(file);
        self.progress.add(1);
    }

    fn note_repeat(&mut self, path: &Path) {
        self.notes.add("skipped a second path to the same input".into(), || name(path).into());
    }
}

fn is_file_manager_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| FILE_MANAGER_FILES.iter().any(|known| name == *known))
}
