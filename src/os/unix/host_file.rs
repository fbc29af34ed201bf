//! A small file in memory, through which one user's processes on a Linux host share a node's words.
//!
//! Anyone may create files in its directory, so nothing that is found there is trusted. Nothing here
//! ever waits, so a process that is frozen holds up no other.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::memory::Shared;
use crate::os::fork::{NodeUse, NodeWords};

/// It is in memory, so a write to a mapping never waits for a disk.
const DIRECTORY: &str = "/dev/shm";
const SIZE: usize = size_of::<NodeWords>();

/// Its locks belong to this opening of the file, so two openings in one process see each other's.
/// They last until `unlock`, or until no process has this opening's descriptor or mapping any more.
pub(crate) struct HostFile {
    file: File,
    words: Shared<NodeWords>,
}

impl HostFile {
    /// Opens or creates this user's file of that name. `None` if it cannot be had, for any reason.
    pub(crate) fn open(name: &str) -> Option<Self> {
        Self::open_at(&path_of(name), own_user())
    }

    pub(crate) fn remove(name: &str) {
        // A file that stays only takes up its memory until the next reboot.
        let _ = fs::remove_file(path_of(name));
    }

    fn open_at(path: &Path, user: libc::uid_t) -> Option<Self> {
        let mut options = OpenOptions::new();
        options.read(true).write(true).create(true).truncate(false).mode(0o600);
        // Without O_NONBLOCK, another user's pipe or file lease could make `open` wait.
        options.custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY);
        let file = options.open(path).ok()?;
        let found = file.metadata().ok()?;
        // Even a reader could take locks. A second link may be someone's way to make this process
        // write to another of its user's files.
        let is_private = found.uid() == user && found.mode() & 0o077 == 0 && found.nlink() == 1;
        if !found.is_file() || !is_private || !(has_its_memory(&found) || allocate(&file)) {
            return None;
        }
        // SAFETY: the file is long enough, any bytes are valid `NodeWords`, and only this user's
        // processes can write to it, which they do through the same atomics.
        let words = unsafe { Shared::from_file(&file) }.ok()?;
        Some(Self { file, words })
    }

    pub(crate) fn words(&self) -> &Shared<NodeWords> {
        &self.words
    }

    /// Takes the lock for `usage`, and returns `false` if another opening prevents that. Only one
    /// opening can hold the lock `Leased`, and any number can hold the others.
    pub(crate) fn try_lock(&self, usage: NodeUse) -> bool {
        let kind = if usage == NodeUse::Leased { libc::F_WRLCK } else { libc::F_RDLCK };
        let taken = self.request(libc::F_OFD_SETLK, kind, usage);
        !taken.is_err_and(|cause| cause.kind() == io::ErrorKind::WouldBlock)
    }

    pub(crate) fn unlock(&self, usage: NodeUse) {
        // If this fails, the lock still ends with the file.
        let _ = self.request(libc::F_OFD_SETLK, libc::F_UNLCK, usage);
    }

    /// Whether another opening holds the lock for `usage`. On a kernel without such locks, none does.
    pub(crate) fn is_locked(&self, usage: NodeUse) -> bool {
        let found = self.request(libc::F_OFD_GETLK, libc::F_WRLCK, usage);
        found.is_ok_and(|kind| kind != libc::F_UNLCK)
    }

    /// Each use of a node locks a byte of its own. This returns the kind of lock that the kernel
    /// leaves in the request.
    fn request(&self, command: i32, kind: i32, usage: NodeUse) -> io::Result<i32> {
        // SAFETY: all zeroes is a valid `Flock`.
        let mut lock: kernel::Flock = unsafe { std::mem::zeroed() };
        lock.l_type = kind as _;
        lock.l_start = usage as _;
        lock.l_len = 1;
        // SAFETY: these commands read and write one `Flock`, and the descriptor is open.
        match unsafe { kernel::fcntl(self.file.as_raw_fd(), command, &raw mut lock) } {
            0 => Ok(lock.l_type.into()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

/// These locks always have 64-bit offsets, while `flock` has short ones in a 32-bit glibc. Only newer
/// versions of its `fcntl` convert them, so there the kernel is called directly.
#[cfg(all(
    target_env = "gnu",
    any(target_arch = "x86", target_arch = "arm", target_arch = "powerpc")
))]
mod kernel {
    pub(super) use libc::flock64 as Flock;

    /// # Safety
    /// As for `libc::fcntl`.
    pub(super) unsafe fn fcntl(descriptor: i32, command: i32, lock: *mut Flock) -> libc::c_long {
        // SAFETY: the caller's promise.
        unsafe { libc::syscall(libc::SYS_fcntl64, descriptor, command, lock) }
    }
}

#[cfg(not(all(
    target_env = "gnu",
    any(target_arch = "x86", target_arch = "arm", target_arch = "powerpc")
)))]
mod kernel {
    pub(super) use libc::{fcntl, flock as Flock};
}

fn own_user() -> libc::uid_t {
    // SAFETY: the call has no arguments, and cannot fail.
    unsafe { libc::geteuid() }
}

fn path_of(name: &str) -> PathBuf {
    Path::new(DIRECTORY).join(format!("{name}.user{}", own_user()))
}

fn has_its_memory(found: &Metadata) -> bool {
    found.len() >= SIZE as u64 && found.blocks() > 0
}

/// Makes the file long enough, and gives it its memory now: on a full file system, the first write
/// to a hole would end the process with SIGBUS. It writes only the last byte, which is padding, so
/// racing creators need no order.
fn allocate(file: &File) -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is valid for one `rlimit`.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    // Writing past this limit would end the process with SIGXFSZ.
    limit.rlim_cur >= SIZE as _ && file.write_all_at(&[0], SIZE as u64 - 1).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sync::Ordering::Relaxed;

    fn scratch() -> (tempfile::TempDir, libc::uid_t) {
        let directory = tempfile::tempdir_in(DIRECTORY).unwrap();
        let user = directory.path().metadata().unwrap().uid();
        (directory, user)
    }

    #[test]
    fn another_users_file_and_a_missing_directory_are_passed_over() {
        let (directory, user) = scratch();
        let path = directory.path().join("node");
        assert!(HostFile::open_at(&path, user).is_some());
        assert!(HostFile::open_at(&path, user + 1).is_none());
        assert!(HostFile::open_at(&directory.path().join("missing/node"), user).is_none());
    }

    #[test]
    fn a_lock_lasts_as_long_as_the_mapping() {
        let (directory, user) = scratch();
        let open = || HostFile::open_at(&directory.path().join("node"), user).unwrap();
        let (first, second) = (open(), open());
        assert!(first.try_lock(NodeUse::Fixed) && !first.is_locked(NodeUse::Fixed));
        let words = first.words().clone();
        drop(first);
        assert!(second.is_locked(NodeUse::Fixed) && !second.is_locked(NodeUse::Leased));
        words.last.store(7, Relaxed);
        drop(words);
        assert!(!second.is_locked(NodeUse::Fixed));
        assert_eq!(second.words().last.load(Relaxed), 7);
    }
}
