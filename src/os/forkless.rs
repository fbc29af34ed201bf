//! Platforms without `fork`: Windows, WebAssembly, bare metal and Miri.

use alloc::sync::Arc;
use core::ops::Deref;

use crate::error::Error;
use crate::os::fork::ProcessWords;

pub(crate) use time::{HAS_CLOCK, monotonic, monotonic as coarse_monotonic, sleep, wall};

pub(crate) struct Shared<T>(Arc<T>);

impl<T> Shared<T> {
    pub(crate) fn new(value: T) -> Result<Self, Error> {
        Ok(Self(Arc::new(value)))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

#[inline]
pub(crate) fn coarse_second(_limit_ns: u32) -> Option<u32> {
    None
}

/// Empty if the system has none.
#[cfg(feature = "std")]
pub(crate) fn host_name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

/// Starts a thread that nobody joins.
#[cfg(feature = "std")]
pub(crate) fn spawn(
    name: &'static core::ffi::CStr,
    work: impl FnOnce() + Send + 'static,
) -> std::io::Result<()> {
    super::library::keep_loaded();
    std::thread::Builder::new().name(name.to_string_lossy().into()).spawn(work).map(drop)
}

pub(crate) fn process_words() -> Result<&'static ProcessWords, Error> {
    static WORDS: ProcessWords = ProcessWords::new();
    // The first reading may wait for another thread, so it is taken here and not in a call.
    monotonic();
    Ok(&WORDS)
}

/// A file that a forked child does not inherit, which here is any file.
#[cfg(feature = "std")]
pub(crate) struct ParentOnlyFile(std::fs::File);

#[cfg(feature = "std")]
impl ParentOnlyFile {
    pub(crate) fn new(file: std::fs::File) -> Result<Self, Error> {
        Ok(Self(file))
    }

    pub(crate) fn is_inherited(&self) -> bool {
        false
    }
}

#[cfg(feature = "std")]
impl core::ops::Deref for ParentOnlyFile {
    type Target = std::fs::File;

    fn deref(&self) -> &std::fs::File {
        &self.0
    }
}

#[cfg(all(feature = "std", not(target_os = "unknown")))]
mod time {
    use std::time::{Duration, Instant, SystemTime};

    pub(crate) use std::thread::sleep;

    pub(crate) const HAS_CLOCK: bool = true;

    #[inline]
    pub(crate) fn wall() -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    pub(crate) fn monotonic() -> Duration {
        static ORIGIN: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
        ORIGIN.elapsed()
    }
}

#[cfg(all(feature = "js", target_arch = "wasm32", target_os = "unknown"))]
#[path = "js_time.rs"]
mod time;

/// No operating system. `HAS_CLOCK` makes `build` ask for the caller's clock, so the two
/// readings are never taken.
#[cfg(not(any(
    all(feature = "std", not(target_os = "unknown")),
    all(feature = "js", target_arch = "wasm32", target_os = "unknown")
)))]
mod time {
    use core::time::Duration;

    pub(crate) const HAS_CLOCK: bool = false;

    pub(crate) fn wall() -> Duration {
        Duration::ZERO
    }

    pub(crate) fn monotonic() -> Duration {
        Duration::ZERO
    }

    /// Spins for roughly that long, at a guess of 25 ns a hint.
    pub(crate) fn sleep(span: Duration) {
        for _ in 0..span.as_nanos() / 25 {
            crate::sync::spin_loop();
        }
    }
}
