//! Keeping this code in memory, where it is part of a shared library that its host may unload.
//!
//! A thread that is still running when its code is unloaded crashes the host. Stopping our threads
//! first cannot be relied on: the cached clock's has no owner, and one that waits for a name lookup
//! cannot be interrupted. So a library that has started a thread stays until the process ends.

use super::once::OnceBox;

static PINNED: OnceBox<()> = OnceBox::new();

/// Call this before the system is given code of ours to run later. In an executable it has no effect.
pub(super) fn keep_loaded() {
    if PINNED.get().is_none() && !cfg!(miri) {
        pin_library_at((&raw const PINNED).cast());
        // Only now may another thread skip the work. Racing first calls pin twice, which is harmless.
        let _ = PINNED.set(());
    }
}

fn pin_library_at(_address: *const std::ffi::c_void) {
    // A program with a static C library has no loader to ask.
    #[cfg(not(target_feature = "crt-static"))]
    #[cfg(any(
        target_os = "linux",
        target_os = "android",
        target_os = "freebsd",
        target_vendor = "apple"
    ))]
    // SAFETY: `dladdr` fills `library` if it succeeds, with a name that lasts while we are loaded. With
    // `RTLD_NOLOAD`, `dlopen` loads nothing, and so runs no foreign code.
    unsafe {
        let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
        let mut library = std::mem::MaybeUninit::uninit();
        if libc::dladdr(_address, library.as_mut_ptr()) != 0
            && libc::dlopen(library.assume_init().dli_fname, flags).is_null()
        {
            // The name was an executable's. The host must not take this error for its own.
            libc::dlerror();
        }
    }

    #[cfg(windows)]
    {
        use std::ffi::c_void;

        const PIN: u32 = 1;
        const FROM_ADDRESS: u32 = 4;

        #[link(name = "kernel32")]
        unsafe extern "system" {
            fn GetModuleHandleExW(flags: u32, name: *const c_void, module: *mut *mut c_void)
            -> i32;
        }
        let mut module = std::ptr::null_mut();
        // SAFETY: with `FROM_ADDRESS`, the address is only looked up. `module` is valid for a write.
        unsafe { GetModuleHandleExW(PIN | FROM_ADDRESS, _address, &mut module) };
    }
}
