//! File locks with a time-out. A forked child neither shares its parent's locks nor can end them.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::Duration;

use super::files::{cannot, if_present, open_regular_file, share_file};
use crate::error::{Error, ErrorKind};
use crate::os::{self, ParentOnlyFile};

/// How long `take` waits. A writer holds the lock during two syncs, which a busy disk slows down.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(1);

/// A lock that is held until it is dropped, or its process dies.
pub(super) struct Lock(ParentOnlyFile);

impl Lock {
    /// Takes the lock, or returns `None` if someone else still holds it after `wait`.
    pub(super) fn take_within(path: &Path, wait: Duration) -> Result<Option<Self>, Error> {
        let failed = cannot("lock", path);
        let file = ParentOnlyFile::new(open_or_create(path).map_err(&failed)?)?;
        let started = os::monotonic();
        while !was_taken(file.try_lock()).map_err(&failed)? {
            if os::monotonic().saturating_sub(started) >= wait {
                return Ok(None);
            }
            os::sleep(PAUSE);
        }
        Ok(Some(Self(file)))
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
        let failed = cannot("test the lock", path);
        let file = if_present(open_regular_file(File::options().read(true), path));
        let Some(file) = file.map_err(&failed)? else { return Ok(false) };
        let file = ParentOnlyFile::new(file)?;
        let was_free = was_taken(file.try_lock_shared()).map_err(failed)?;
        drop(was_free.then(|| Self(file)));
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
        // Closing is not enough: a child that is being spawned has a copy of the descriptor for a
        // moment, and all copies share one lock.
        if !self.0.is_inherited() {
            // If unlocking fails, all we can do is close the file, which happens next.
            let _ = self.0.unlock();
        }
    }
}
