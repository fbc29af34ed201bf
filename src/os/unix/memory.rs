//! Memory that `fork` treats specially: shared with the child, or wiped in it.

use std::io;
use std::ops::Deref;
use std::os::fd::RawFd;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use crate::error::{Error, ErrorKind};
use crate::os::fork::ProcessWords;
use crate::os::library;
use crate::os::once::OnceBox;

/// One value in a mapping of its own. The value is never dropped.
struct Mapping<T>(NonNull<T>);

// SAFETY: a mapping hands out only `&T`, and may be unmapped from any thread.
unsafe impl<T: Sync> Send for Mapping<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Mapping<T> {}

impl<T> Mapping<T> {
    fn new(value: T, sharing: libc::c_int) -> Result<Self, Error> {
        // SAFETY: the value is written before anything reads it.
        let mapping = unsafe { Self::map(sharing | libc::MAP_ANON, -1) }?;
        // SAFETY: the mapping is writable, large enough, and aligned to a page.
        unsafe { mapping.0.write(value) };
        Ok(mapping)
    }

    /// # Safety
    /// The memory must hold a valid `T` whenever it is read.
    unsafe fn map(flags: libc::c_int, file: RawFd) -> Result<Self, Error> {
        const { assert!(align_of::<T>() <= 4096 && !std::mem::needs_drop::<T>()) };
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping at an address of the kernel's choice replaces nothing.
        let address =
            unsafe { libc::mmap(ptr::null_mut(), size_of::<T>(), access, flags, file, 0) };
        let place = NonNull::new(address.cast::<T>()).filter(|_| address != libc::MAP_FAILED);
        place.map(Self).ok_or_else(|| refused("map a page of memory", io::Error::last_os_error()))
    }
}

impl<T> Drop for Mapping<T> {
    fn drop(&mut self) {
        // SAFETY: this is the range that `map` mapped, and no borrow of it is left.
        unsafe { libc::munmap(self.0.as_ptr().cast(), size_of::<T>()) };
    }
}

/// Like an `Arc`, but forked children go on sharing the value, which must be made of atomics.
pub(crate) struct Shared<T> {
    /// The mapping's pointer again, which saves the hot path a load.
    value: NonNull<T>,
    mapping: Arc<Mapping<T>>,
}

// SAFETY: it hands out only `&T`.
unsafe impl<T: Sync> Send for Shared<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Shared<T> {}

impl<T> Shared<T> {
    pub(crate) fn new(value: T) -> Result<Self, Error> {
        Mapping::new(value, libc::MAP_SHARED).map(Self::of)
    }

    /// The start of `file`, shared with every process that maps it.
    ///
    /// # Safety
    /// The file must hold a valid `T`, and be changed only through the atomics of one.
    #[cfg(target_os = "linux")]
    pub(super) unsafe fn from_file(file: &impl std::os::fd::AsRawFd) -> Result<Self, Error> {
        // SAFETY: the caller has promised a valid `T`.
        unsafe { Mapping::map(libc::MAP_SHARED, file.as_raw_fd()) }.map(Self::of)
    }

    fn of(mapping: Mapping<T>) -> Self {
        Self { value: mapping.0, mapping: Arc::new(mapping) }
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self { value: self.value, mapping: Arc::clone(&self.mapping) }
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: `self.mapping` keeps the value mapped, and nobody has `&mut` to it.
        unsafe { self.value.as_ref() }
    }
}

static PROCESS_WORDS: OnceBox<Mapping<ProcessWords>> = OnceBox::new();

/// This process's words, which read zero in a forked child.
pub(crate) fn process_words() -> Result<&'static ProcessWords, Error> {
    let mapping = PROCESS_WORDS.get_or_make(map_process_words)?;
    // SAFETY: a static is never dropped, so the words stay mapped.
    Ok(unsafe { mapping.0.as_ref() })
}

/// Two mechanisms wipe the words in a child. Both are set up before any thread can see the words, so
/// no fork can come in between.
fn map_process_words() -> Result<Mapping<ProcessWords>, Error> {
    let mapping = Mapping::new(ProcessWords::new(), libc::MAP_PRIVATE)?;

    // This one also covers a raw `clone`, which runs no handlers. Kernels before 4.14 refuse it
    // and emulators may ignore it, so its result proves nothing and the handler is always added.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    // SAFETY: the range is our own private mapping, and all zeroes is a valid `ProcessWords`.
    unsafe {
        libc::madvise(mapping.0.as_ptr().cast(), size_of::<ProcessWords>(), libc::MADV_WIPEONFORK);
    }

    // Racing first calls add the handler twice, and wiping twice is harmless.
    add_fork_handlers(None, None, wipe_in_child).map(|()| mapping)
}

type ForkHandler = extern "C" fn();

pub(super) fn add_fork_handlers(
    before: Option<ForkHandler>,
    in_parent: Option<ForkHandler>,
    in_child: ForkHandler,
) -> Result<(), Error> {
    // glibc removes a library's handlers as it unloads it, but POSIX does not promise that.
    if !cfg!(target_env = "gnu") {
        library::keep_loaded();
    }
    let [before, in_parent, in_child] = [before, in_parent, Some(in_child)]
        .map(|handler| handler.map(|handler| handler as unsafe extern "C" fn()));
    // SAFETY: the handlers are safe functions, whose code stays loaded while they are registered.
    match unsafe { libc::pthread_atfork(before, in_parent, in_child) } {
        0 => Ok(()),
        code => Err(refused("add a fork handler", io::Error::from_raw_os_error(code))),
    }
}

extern "C" fn wipe_in_child() {
    if let Some(mapping) = PROCESS_WORDS.get() {
        // SAFETY: a static is never dropped, so the words stay mapped.
        unsafe { mapping.0.as_ref() }.wipe();
    }
}

fn refused(action: &str, cause: io::Error) -> Error {
    Error::caused_by(ErrorKind::Os, format_args!("cannot {action}"), cause)
}
