//! Unix, where a process can fork.

mod memory;
mod parent_only;
mod thread;
mod time;

pub(crate) use memory::{Shared, process_words};
pub(crate) use parent_only::ParentOnlyFile;
pub(crate) use std::thread::sleep;
pub(crate) use thread::spawn;
pub(crate) use time::{coarse_second, monotonic, wall};

pub(crate) const HAS_CLOCK: bool = true;

/// Empty if the system has none.
pub(crate) fn host_name() -> alloc::string::String {
    let mut name = [0_u8; 256];
    // SAFETY: the buffer is valid for the length given. A failed call leaves it empty.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    core::ffi::CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into()
}
