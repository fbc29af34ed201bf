//! Open files that a forked child does not inherit.
//!
//! A file lock lasts until every copy of its descriptor is closed. So a child that kept its copies
//! would keep its parent's locks held after the parent has died.

use std::cell::Cell;
use std::fs::File;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::os::fd::{AsRawFd, RawFd};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::memory::{add_fork_handlers, process_words};
use crate::error::Error;
use crate::os::fork::Generation;
use crate::os::once::OnceBox;

type Descriptors = MutexGuard<'static, Vec<RawFd>>;

static DESCRIPTORS: Mutex<Vec<RawFd>> = Mutex::new(Vec::new());
static HANDLERS: OnceBox<()> = OnceBox::new();

std::thread_local! {
    /// The forking thread holds the lock across the fork, so that the child finds the list whole.
    static ACROSS_FORK: Cell<Option<ManuallyDrop<Descriptors>>> = const { Cell::new(None) };
}

fn descriptors() -> Descriptors {
    DESCRIPTORS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file that a forked child closes before `fork` returns. There it may only be dropped.
pub(crate) struct ParentOnlyFile {
    file: ManuallyDrop<File>,
    owner: Generation,
}

impl ParentOnlyFile {
    pub(crate) fn new(file: File) -> Result<Self, Error> {
        HANDLERS.get_or_make(|| add_fork_handlers(Some(lock), Some(unlock), close_all))?;
        let owner = process_words()?.generation();
        descriptors().push(file.as_raw_fd());
        Ok(Self { file: ManuallyDrop::new(file), owner })
    }

    /// Whether this is a forked child of the process that opened the file.
    pub(crate) fn is_inherited(&self) -> bool {
        !process_words().is_ok_and(|words| words.generation() == self.owner)
    }
}

impl Deref for ParentOnlyFile {
    type Target = File;

    fn deref(&self) -> &File {
        &self.file
    }
}

impl Drop for ParentOnlyFile {
    fn drop(&mut self) {
        // In a child, the descriptor's number may belong to another file by now.
        if !self.is_inherited() {
            descriptors().retain(|descriptor| *descriptor != self.file.as_raw_fd());
            // SAFETY: the file is not used again.
            unsafe { ManuallyDrop::drop(&mut self.file) };
        }
    }
}

// Racing first calls add these handlers twice, so each does nothing when it runs a second time.

extern "C" fn lock() {
    ACROSS_FORK.set(ACROSS_FORK.take().or_else(|| Some(ManuallyDrop::new(descriptors()))));
}

extern "C" fn unlock() {
    drop(ACROSS_FORK.take().map(ManuallyDrop::into_inner));
}

extern "C" fn close_all() {
    let Some(mut descriptors) = ACROSS_FORK.take().map(ManuallyDrop::into_inner) else { return };
    for descriptor in descriptors.drain(..) {
        // SAFETY: the descriptor belongs to a `ParentOnlyFile`, which never uses or closes it here.
        unsafe { libc::close(descriptor) };
    }
}
