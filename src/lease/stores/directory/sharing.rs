//! Safety in a directory that several users share.
//!
//! The store's own directory says who may use it. What is created inside it is opened up to the
//! same users, whatever the umask, so that one user's run cannot lock the others out.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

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
pub(super) fn share_directory(path: &Path) {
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
