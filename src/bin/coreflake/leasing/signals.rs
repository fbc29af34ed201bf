//! Cleaning up before a signal ends the command.

use std::io;

/// At Ctrl-C, `SIGTERM` or `SIGHUP`, runs `clean_up` on another thread, and then lets the signal end
/// the process. A second signal ends it at once.
#[cfg(unix)]
pub(super) fn before_ending(clean_up: impl FnOnce() + Send + 'static) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;
    use std::thread;
    use std::time::{Duration, Instant};

    // `nohup` and a shell's background jobs start with some of these ignored, and that must stay.
    let mut signals =
        Signals::new([SIGHUP, SIGINT, SIGTERM].iter().filter(|it| !is_ignored(**it)))?;
    let watch = move || {
        let mut arrivals = signals.forever();
        let Some(first) = arrivals.next() else { return };
        let cleaner = thread::Builder::new().spawn(move || {
            clean_up();
            emulate_default_handler(first)
        });
        // A closing terminal or `timeout` can deliver one signal twice in quick succession.
        let arrived = Instant::now();
        let is_another = |_: &libc::c_int| arrived.elapsed() > Duration::from_millis(250);
        let last = cleaner.ok().and_then(|_| arrivals.find(is_another));
        // This returns only for a signal that it does not know.
        let _ = emulate_default_handler(last.unwrap_or(first));
    };
    thread::Builder::new().spawn(watch).map(drop)
}

#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and without a new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Only Unix has these signals.
#[cfg(not(unix))]
pub(super) fn before_ending(_clean_up: impl FnOnce() + Send + 'static) -> io::Result<()> {
    Ok(())
}
