//! The system's clocks, read directly: `SystemTime` adds two calls that cannot be inlined.

use core::mem::MaybeUninit;
use core::time::Duration;

/// Time since the Unix epoch, or zero before it.
#[inline]
pub(crate) fn wall() -> Duration {
    read(libc::CLOCK_REALTIME)
}

/// The wall time as of the kernel's last tick, where there is such a clock. It costs a fraction.
#[inline]
pub(crate) fn coarse_wall() -> Option<Duration> {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    return Some(read(libc::CLOCK_REALTIME_COARSE));
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    return None;
}

/// Its origin is the same in a forked child, which may share a deadline with its parent.
pub(crate) fn monotonic() -> Duration {
    read(libc::CLOCK_MONOTONIC)
}

#[inline]
fn read(clock: libc::clockid_t) -> Duration {
    let mut time = MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: the pointer is valid for one `timespec`, and a failed call leaves valid zeroes.
    let time = unsafe {
        libc::clock_gettime(clock, time.as_mut_ptr());
        time.assume_init()
    };
    // The `min` changes nothing, but spares `Duration::new` its carry.
    u64::try_from(time.tv_sec).map_or(Duration::ZERO, |seconds| {
        Duration::new(seconds, (time.tv_nsec as u32).min(999_999_999))
    })
}
