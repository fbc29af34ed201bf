//! Reading and replacing files, so that a crash leaves either the old text or the new.
//!
//! Several users may share a store, and its own directory says which. What is created inside it is
//! opened up to the same users, whatever the umask, so that one user's run cannot lock the others out.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::Path;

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
            _ if is_out_of_descriptors(&cause) => {
                let message = format!(
                    "cannot {action} {path:?}: {cause}. Each leased node keeps two files open, so raise the limit on open files, as with `ulimit -n`, or lease fewer nodes"
                );
                return Error::new(ErrorKind::Os, message).with_source(cause);
            }
            // On Windows, this is also the answer while a virus scanner has the file open.
            PermissionDenied if cfg!(windows) => ErrorKind::StoreUnavailable,
            AlreadyExists | InvalidFilename | InvalidInput | IsADirectory | NotADirectory
            | PermissionDenied | ReadOnlyFilesystem | Unsupported => ErrorKind::StoreRefused,
            _ => ErrorKind::StoreUnavailable,
        };
        Error::caused_by(kind, format_args!("cannot {action} {path:?}"), cause)
    }
}

/// Whether this process has reached its own limit, which no wait cures.
#[cfg(unix)]
fn is_out_of_descriptors(cause: &io::Error) -> bool {
    cause.raw_os_error() == Some(libc::EMFILE)
}

#[cfg(not(unix))]
fn is_out_of_descriptors(_: &io::Error) -> bool {
    false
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

/// Opens a file, but refuses a symbolic link, which another user could point at any of our files,
/// and a named pipe, whose opening would block.
pub(super) fn open_regular_file(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(options, libc::O_NOFOLLOW | libc::O_NONBLOCK);
    let opened = options.open(path);
    // Systems differ in the error that they give for a link or a pipe, so we look for ourselves.
    let found = opened.as_ref().map_or_else(|_| path.symlink_metadata(), File::metadata);
    if found.is_ok_and(|found| !found.is_file()) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    opened
}

/// Lets everyone who can read the directory read a new file in it. They need no more, because a
/// record is replaced and not written to, and a read-only file can be locked.
pub(super) fn share_file(file: &File, path: &Path) {
    copy_permissions(file, path, 0o044);
}

/// Lets everyone who can use the store's directory use a new namespace in it.
fn share_directory(path: &Path) {
    #[cfg(unix)]
    if let Ok(directory) = std::os::unix::fs::OpenOptionsExt::custom_flags(
        File::options().read(true),
        libc::O_NOFOLLOW | libc::O_DIRECTORY,
    )
    .open(path)
    {
        copy_permissions(&directory, path, 0o077);
    }
    #[cfg(not(unix))]
    let _ = path;
}

/// Adds those of the permission `bits` that the directory above `path` has. A failure is ignored,
/// because some file systems have no permissions, and our own use of the store needs none of this.
#[cfg(unix)]
fn copy_permissions(file: &File, path: &Path, bits: u32) {
    use std::fs::Permissions;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    /// A directory with this bit, such as `/tmp`, is open to users who do not trust each other.
    const STICKY: u32 = 0o1000;
    const GROUP_BITS: u32 = 0o070;

    let above = path.parent().and_then(|above| above.metadata().ok());
    let (Some(above), Ok(own)) = (above, file.metadata()) else { return };
    // Without the setgid bit, the new file can have a group that the directory does not let in.
    let is_same_group_or_public = above.gid() == own.gid() || above.mode() & 0o007 == 0o007;
    let bits = if is_same_group_or_public { bits } else { bits & !GROUP_BITS };
    let missing = above.mode() & bits & !own.mode();
    if missing != 0 && above.mode() & STICKY == 0 {
        let _ = file.set_permissions(Permissions::from_mode(own.mode() | missing));
    }
}

#[cfg(not(unix))]
fn copy_permissions(_: &File, _: &Path, _: u32) {}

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
