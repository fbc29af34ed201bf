//! Reading and replacing files, so that a crash leaves either the old text or the new.

use alloc::vec::Vec;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use super::sharing::{open_regular_file, share_directory, share_file};
use crate::error::{Error, ErrorKind};
use crate::lease::contract::record_text::Unreadable;

/// The most bytes to read from a file. No valid record is this long, and a longer file fails its
/// checksum because it is cut off.
const LONGEST_FILE: usize = 1024;

/// Turns an I/O error into one that names the file, and says whether a retry may help.
pub(super) fn cannot<'a>(action: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + 'a {
    use io::ErrorKind::*;
    move |cause| {
        let kind = match cause.kind() {
            AlreadyExists | InvalidFilename | InvalidInput | IsADirectory | NotADirectory
            | PermissionDenied | ReadOnlyFilesystem | Unsupported => ErrorKind::StoreRefused,
            _ => ErrorKind::StoreUnavailable,
        };
        Error::new(kind, format_args!("cannot {action} {path:?}: {cause}"))
    }
}

/// Turns a "not found" error into `Ok(None)`.
pub(super) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Reads and decodes a record. Returns `None` only if nothing exists at `path`.
pub(super) fn read<T>(
    path: &Path,
    decode: impl FnOnce(&[u8]) -> Result<T, Unreadable>,
) -> Result<Option<T>, Error> {
    let failed = cannot("read", path);
    let Some(found) = if_present(fs::symlink_metadata(path)).map_err(&failed)? else {
        return Ok(None);
    };
    // Accept only regular files. A broken symlink would look like a node that was never used, and
    // opening a named pipe would block.
    let decoded = if found.is_file() {
        let mut bytes = Vec::with_capacity(LONGEST_FILE);
        let file = open_regular_file(File::options().read(true), path).map_err(&failed)?;
        file.take(LONGEST_FILE as u64).read_to_end(&mut bytes).map_err(&failed)?;
        decode(&bytes)
    } else {
        Err(Unreadable::Damaged("it is not a regular file"))
    };
    let refuse = |why| Error::new(ErrorKind::StoreRefused, format_args!("record {path:?} {why}"));
    decoded.map(Some).map_err(refuse)
}

/// Replaces a file atomically and durably, by writing a `.draft` file and renaming it. The caller
/// must hold the record's lock, so that no other process writes the same draft.
pub(super) fn replace(path: &Path, text: &str) -> Result<(), Error> {
    let draft = path.with_extension("draft");
    let write = || {
        // A draft left by a crash may belong to another user, so remove it instead of overwriting.
        if_present(fs::remove_file(&draft))?;
        let mut file = File::create_new(&draft)?;
        share_file(&file, &draft);
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        // Only on Unix can a directory be opened as a file.
        let directory = path.parent().filter(|_| cfg!(unix)).map(File::open).transpose()?;
        fs::rename(&draft, path)?;
        directory.map_or_else(|| file.sync_all(), |directory| sync_directory(&directory))
    };
    write().map_err(cannot("write", path))
}

/// Some file systems cannot sync a directory, and say so with `EINVAL`. A rename is then as durable
/// as it can be made.
fn sync_directory(directory: &File) -> io::Result<()> {
    use io::ErrorKind::*;
    match directory.sync_all() {
        Err(cause) if matches!(cause.kind(), InvalidInput | Unsupported) => Ok(()),
        result => result,
    }
}

/// Creates a directory and its parents, and syncs them so that they survive a power cut.
pub(super) fn create_directory(path: &Path) -> Result<(), Error> {
    use io::ErrorKind::*;
    let is_new = !path.exists();
    fs::create_dir_all(path).map_err(cannot("create", path))?;
    if is_new {
        share_directory(path);
    }
    // Sync every ancestor, because another process may have created some and not synced them yet.
    for above in path.ancestors().skip(1).filter(|_| cfg!(unix)) {
        let synced = File::open(above).and_then(|directory| sync_directory(&directory));
        match synced.as_ref().map_err(io::Error::kind) {
            // These errors mean a directory that no store can have changed, so it needs no sync.
            Err(PermissionDenied | ReadOnlyFilesystem) => {}
            _ => synced.map_err(cannot("sync", above))?,
        }
    }
    Ok(())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_file_system_that_cannot_sync_a_directory_is_no_error() {
        let directory = File::open("/proc").unwrap();
        assert_eq!(directory.sync_all().unwrap_err().raw_os_error(), Some(libc::EINVAL));
        sync_directory(&directory).unwrap();
    }
}
