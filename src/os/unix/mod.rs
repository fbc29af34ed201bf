//! Unix, where a process can fork. Its clocks are read directly, because `SystemTime` adds two calls
//! that cannot be inlined.

#[cfg(target_os = "linux")]
pub(super) mod host_file;
mod memory;
mod parent_only;
mod thread;

use std::ffi::CStr;
use std::mem::MaybeUninit;
pub(crate) use std::thread::sleep;
use std::time::Duration;

pub(crate) use memory::{Shared, process_words};
pub(crate) use parent_only::ParentOnlyFile;
pub(crate) use thread::spawn;

pub(crate) const HAS_CLOCK: bool = true;

/// Time since the Unix epoch, or zero before it.
#[inline]
pub(crate) fn wall() -> Duration {
    read(libc::CLOCK_REALTIME)
}

/// The Unix second as of the kernel's last timer interrupt, in 32 bits. That clock is far cheaper to
/// read than the exact one. `None` where there is no such clock, or if it is `limit_ns` or more
/// into its second.
#[inline(always)]
pub(crate) fn coarse_second(limit_ns: u32) -> Option<u32> {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    let time = Some(read_raw(libc::CLOCK_REALTIME_COARSE));
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    let time: Option<libc::timespec> = None;
    let time = time.filter(|time| time.tv_sec >= 0 && (time.tv_nsec as u32) < limit_ns)?;
    Some(time.tv_sec as u32)
}

/// This clock has the same origin in a forked child, so the child and its parent can share a deadline.
pub(crate) fn monotonic() -> Duration {
    read(libc::CLOCK_MONOTONIC)
}

/// [`monotonic`], as of the kernel's last timer interrupt where that is cheaper to read.
#[inline]
pub(crate) fn coarse_monotonic() -> Duration {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    return read(libc::CLOCK_MONOTONIC_COARSE);
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    monotonic()
}

#[inline(always)]
fn read_raw(clock: libc::clockid_t) -> libc::timespec {
    let mut time = MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: the pointer is valid for one `timespec`, and a failed call leaves valid zeroes.
    unsafe {
        libc::clock_gettime(clock, time.as_mut_ptr());
        time.assume_init()
    }
}

#[inline]
fn read(clock: libc::clockid_t) -> Duration {
    let time = read_raw(clock);
    // The `min` changes nothing, but spares `Duration::new` its carry.
    u64::try_from(time.tv_sec).map_or(Duration::ZERO, |seconds| {
        Duration::new(seconds, (time.tv_nsec as u32).min(999_999_999))
    })
}

/// Empty if the system has none.
pub(crate) fn host_name() -> String {
    let mut name = [0_u8; 256];
    // SAFETY: the buffer is valid for the length given. A failed call leaves it empty.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into()
}
