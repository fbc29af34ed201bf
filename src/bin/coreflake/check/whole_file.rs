//! Writes a file that appears whole or not at all, and leaves nothing behind after Ctrl-C.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// Fails if `path` could not be written, so that a long check does not find that out at its end.
pub(super) fn check(path: &Path) -> io::Result<()> {
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    tempfile::tempfile_in(directory_of(path)).map(drop)
}

pub(super) fn write(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let signals = HeldSignals::new()?;
    // `File::create_new` gives the usual permissions, where a temporary file's would be private.
    let mut draft =
        tempfile::Builder::new().make_in(directory_of(path), |it| File::create_new(it))?;
    fill(&mut UntilSignal(&mut draft, &signals))?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(path).map(drop)?)
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Puts off the signals that end the process, until it is dropped.
#[derive(Default)]
struct HeldSignals {
    /// The signal that came, or 0.
    held: Arc<AtomicUsize>,
    is_over: Arc<AtomicBool>,
}

impl HeldSignals {
    fn new() -> io::Result<Self> {
        let signals = Self::default();
        #[cfg(unix)]
        for signal in [libc::SIGINT, libc::SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&signals.is_over))?;
            signal_hook::flag::register_usize(signal, Arc::clone(&signals.held), signal as usize)?;
        }
        Ok(signals)
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        self.is_over.store(true, SeqCst);
        #[cfg(unix)]
        if let signal @ 1.. = self.held.load(SeqCst) {
            let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
        }
    }
}

struct UntilSignal<'a, W>(W, &'a HeldSignals);

impl<W: Write> Write for UntilSignal<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.1.held.load(SeqCst) {
            0 => self.0.write(bytes),
            _ => Err(io::Error::other("a signal came")),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
