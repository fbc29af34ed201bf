//! Background threads that also start in a forked child.
//!
//! A thread of `std` takes a process-wide lock as it starts and as it ends. If some other thread held
//! that lock during a `fork`, it stays held in the child, and every new `std` thread there hangs
//! before it runs. The C library resets its own locks in a child, so these threads are made with it.

use std::ffi::{CStr, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use crate::os::library;

/// This is what `std` gives a thread. Some C libraries' default is too small for a TLS handshake.
const STACK_BYTES: usize = 2 << 20;

struct Start {
    name: &'static CStr,
    work: Box<dyn FnOnce() + Send>,
}

/// Starts a thread that nobody joins. `name` may have up to 15 bytes.
pub(crate) fn spawn(name: &'static CStr, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    library::keep_loaded();
    let start = Box::into_raw(Box::new(Start { name, work: Box::new(work) }));
    let mut thread = MaybeUninit::uninit();
    let mut attributes = MaybeUninit::uninit();
    // SAFETY: the attributes are used only between their initialisation and their destruction. The
    // new thread takes over `start`, whose contents are `Send` and `'static`.
    let code = unsafe {
        let attributes = attributes.as_mut_ptr();
        match libc::pthread_attr_init(attributes) {
            0 => {
                libc::pthread_attr_setstacksize(attributes, STACK_BYTES);
                libc::pthread_attr_setdetachstate(attributes, libc::PTHREAD_CREATE_DETACHED);
                let code = libc::pthread_create(thread.as_mut_ptr(), attributes, run, start.cast());
                libc::pthread_attr_destroy(attributes);
                code
            }
            code => code,
        }
    };
    if code == 0 {
        return Ok(());
    }
    // SAFETY: no thread was started, so the box is still ours.
    drop(unsafe { Box::from_raw(start) });
    Err(io::Error::from_raw_os_error(code))
}

extern "C" fn run(start: *mut c_void) -> *mut c_void {
    // SAFETY: `spawn` made this pointer from a box, and gave it to this thread alone.
    let Start { name, work } = *unsafe { Box::from_raw(start.cast::<Start>()) };
    set_name(name);
    // A panic must not unwind into C. The panic hook has already reported it.
    let _ = catch_unwind(AssertUnwindSafe(work));
    ptr::null_mut()
}

/// The name shows in debuggers and in `top`. Failing to set it does no harm.
fn set_name(_name: &CStr) {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    // SAFETY: the string is valid, and the thread names only itself.
    unsafe {
        libc::pthread_setname_np(libc::pthread_self(), _name.as_ptr());
    }
    #[cfg(target_os = "macos")]
    // SAFETY: the string is valid.
    unsafe {
        libc::pthread_setname_np(_name.as_ptr());
    }
}
