//! File locks with a time-out. A forked child can neither release its parent's lock by accident nor
//! keep it held after the parent has dropped it.

use core::time::Duration;
use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use super::files::{cannot, if_present};
use super::sharing::{open_regular_file, share_file};
use crate::error::{Error, ErrorKind};
use crate::os::{self, Generation};

/// How long `take` waits. A writer holds the lock during two syncs, which a busy disk slows down.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(1);

/// Identifies the current process. The value changes in a forked child.
pub(super) fn this_process() -> Result<Generation, Error> {
    Ok(os::process_words()?.generation())
}

/// A lock that is held until it is dropped, or its process dies.
pub(super) struct Lock {
    file: File,
    owner: Generation,
}

impl Lock {
    /// Takes the lock, or returns `None` if someone else still holds it after `wait`.
    pub(super) fn take_within(path: &Path, wait: Duration) -> Result<Option<Self>, Error> {
        let (failed, owner) = (cannot("lock", path), this_process()?);
        let file = open_or_create(path).map_err(&failed)?;
        let started = os::monotonic();
        while !was_taken(file.try_lock()).map_err(&failed)? {
            if os::monotonic().saturating_sub(started) >= wait {
                return Ok(None);
            }
            os::sleep(PAUSE);
        }
        Ok(Some(Self { file, owner }))
    }

    pub(super) fn take(path: &Path) -> Result<Self, Error> {
        Self::take_within(path, LONGEST_WAIT)?.ok_or_else(|| {
            Error::new(
                ErrorKind::StoreUnavailable,
                format_args!("cannot lock {path:?}: it is still in use after {LONGEST_WAIT:?}"),
            )
        })
    }

    /// Tests whether someone holds the lock, by briefly taking it in shared mode. Two processes
    /// that test at the same time therefore do not mistake each other for a holder.
    pub(super) fn is_held(path: &Path) -> Result<bool, Error> {
        let (failed, owner) = (cannot("test the lock", path), this_process()?);
        let file = if_present(open_regular_file(File::options().read(true), path));
        let Some(file) = file.map_err(&failed)? else { return Ok(false) };
        let was_free = was_taken(file.try_lock_shared()).map_err(failed)?;
        drop(was_free.then(|| Self { file, owner }));
        Ok(!was_free)
    }
}

fn open_or_create(path: &Path) -> io::Result<File> {
    match File::create_new(path) {
        Ok(file) => {
            share_file(&file, path);
            Ok(file)
        }
        // We may not be allowed to write another user's file, but a read-only one can be locked too.
        Err(cause) => {
            let existing = open_regular_file(File::options().write(true), path)
                .or_else(|_| open_regular_file(File::options().read(true), path));
            match if_present(existing)? {
                Some(file) => Ok(file),
                // Someone deleted the file just now, which a retry mends.
                None if cause.kind() == io::ErrorKind::AlreadyExists => {
                    Err(io::ErrorKind::NotFound.into())
                }
                None => Err(cause),
            }
        }
    }
}

fn was_taken(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => Err(cause),
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A fork copies the descriptor, and all copies share one lock. The parent must unlock
        // explicitly, because closing its copy leaves the lock held by the child's. The child must
        // not unlock, because that would release the parent's lock.
        if this_process() == Ok(self.owner) {
            // If unlocking fails, all we can do is close the file, which happens next.
            let _ = self.file.unlock();
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use alloc::string::ToString;
    use std::{env, fs};

    use super::*;
    use crate::object_id::ObjectId;

    /// A cloned descriptor shares its lock just as a forked one does.
    #[test]
    fn only_the_process_that_took_a_lock_ends_it() {
        let path = env::temp_dir().join(ObjectId::new().to_string());
        let lock = Lock::take(&path).unwrap();
        let (in_child, _lingering) =
            (lock.file.try_clone().unwrap(), lock.file.try_clone().unwrap());

        drop(Lock { file: in_child, owner: Generation(lock.owner.0 + 1) });
        assert_eq!(Lock::is_held(&path), Ok(true));
        drop(lock);
        assert_eq!(Lock::is_held(&path), Ok(false));
        fs::remove_file(path).unwrap();
    }
}
