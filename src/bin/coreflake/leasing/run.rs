//! One run of the command on leased nodes, which are released however the run ends.

use std::io;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use coreflake::{Error, ErrorKind, PerCore};

use super::supervised::SupervisedStore;
use crate::failure::Failure;

const RELEASE_RETRY_PAUSE: Duration = Duration::from_millis(100);

/// What the main thread shares with the one that handles a signal.
struct Run {
    store: Arc<SupervisedStore>,
    built: OnceLock<Result<PerCore, Error>>,
    released: OnceLock<Result<(), Error>>,
}

/// `build` must lease from `store`.
pub(super) fn with_leased_nodes(
    store: Arc<SupervisedStore>,
    build: impl FnOnce() -> Result<PerCore, Error>,
    work: impl FnOnce(&PerCore) -> Result<(), Failure>,
) -> Result<(), Failure> {
    // It is never dropped, because a drop would repeat a release that has failed, and wait again.
    let run: &Run =
        Box::leak(Box::new(Run { store, built: OnceLock::new(), released: OnceLock::new() }));
    // The main thread may be stuck in a write to a full pipe, so another thread does that release.
    before_a_signal_ends_it(|| run.clean_up())
        .map_err(|cause| Failure::Environment(format!("cannot watch for signals: {cause}")))?;

    let outcome = match run.built.get_or_init(|| run.store.within_wait(build)) {
        Ok(set) => match (work(set), run.release(set)) {
            (Ok(()) | Err(Failure::ClosedPipe), Err(cause)) => Err(not_released(set, cause)),
            (outcome, _) => outcome,
        },
        Err(error) => Err(error.clone().into()),
    };
    // After a signal, any failure here is only its effect, and the signal will end the process.
    while run.store.is_called_off() {
        thread::park();
    }
    outcome
}

impl Run {
    fn clean_up(&self) {
        // A build that is called off releases the nodes that it already has.
        if self.store.call_off()
            && let Ok(set) = self.built.wait()
            && let Err(cause) = self.release(set)
        {
            not_released(set, cause).report();
        }
    }

    /// Retries a store that is unavailable, for as long as a claim would.
    fn release(&self, set: &PerCore) -> &Result<(), Error> {
        let started = Instant::now();
        let release = || loop {
            match set.release() {
                Err(error)
                    if error.kind() == ErrorKind::StoreUnavailable
                        && started.elapsed() + RELEASE_RETRY_PAUSE < self.store.wait => {}
                result => return result,
            }
            thread::sleep(RELEASE_RETRY_PAUSE);
        };
        self.released.get_or_init(|| self.store.within_wait(release))
    }
}

fn not_released(set: &PerCore, cause: &Error) -> Failure {
    let node = match set.generators() {
        [only] => format!("node {}", only.node()),
        _ => "at least one node".into(),
    };
    Failure::Environment(format!(
        "the IDs are good, but {node} was not released and stays out of use until its mark: {cause}"
    ))
}

/// At Ctrl-C, `SIGTERM` or `SIGHUP`, runs `clean_up` on another thread, and then lets the signal end
/// the process. A second signal ends it at once.
#[cfg(unix)]
fn before_a_signal_ends_it(clean_up: impl FnOnce() + Send + 'static) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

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
fn before_a_signal_ends_it(_clean_up: impl FnOnce() + Send + 'static) -> io::Result<()> {
    Ok(())
}
