//! Turns the path arguments into a list of files, in which no file appears twice.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;
use walkdir::{DirEntry, WalkDir};

use super::file::{File, cannot_read, is_standard_input, name};
use super::progress::Progress;
use super::tool_files;
use crate::notes::{Notes, counted};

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
        } else if !search.skips(path) {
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

/// Gives each file its index. All have the same target.
pub(super) fn number(files: &mut [File]) {
    files.iter_mut().zip(0..).for_each(|(file, index)| file.index = index);
}

/// Gives the files of each name a target of their own, for `--per-name`.
pub(super) fn group_by_name(files: &mut [File], notes: &mut Notes) -> Result<(), String> {
    let mut targets = HashMap::new();
    let mut sizes = vec![0_u32; files.len()];
    for file in files.iter_mut() {
        if file.size().is_none() && file.path.extension().is_none() {
            let name = file.name();
            return Err(format!("--per-name needs a name, and {name} has none: save it as a file"));
        }
        file.target = *targets.entry(file.stem().to_owned()).or_insert(file.index);
        sizes[file.target as usize] += 1;
    }
    let alone = Vec::from_iter(files.iter().filter(|file| sizes[file.target as usize] == 1));
    let Some(first) = alone.first() else { return Ok(()) };
    if alone.len() == files.len() {
        return Err("no two files have the same name, so --per-name would compare none with another: leave it out, or give each table's files one name, in a directory for each source".into());
    }
    let count = counted(alone.len() as u64, "file");
    notes.add(format!("{count} had no partner of the same name, starting"), || first.name().into());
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
            if entry.depth() > 0 && self.skips(path) {
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
                continue;
            }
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
        if (is_walked && tool_files::owner(&real).is_none()) || !self.reached.insert(real) {
            self.note_repeat(&file.path);
        } else {
            self.add(file);
        }
    }

    /// Whether `path` is a tool's own, which gets a note.
    fn skips(&mut self, path: &Path) -> bool {
        let Some(tool) = tool_files::owner(path) else { return false };
        self.notes.add(format!("skipped what {tool} keeps for itself"), || name(path).into());
        true
    }

    fn add(&mut self, file: File) {
        self.files.push(file);
        self.progress.add(1);
    }

    fn note_repeat(&mut self, path: &Path) {
        self.notes.add("skipped a second path to the same input".into(), || name(path).into());
    }
}
