//! One run of the command on leased nodes, which are released however the run ends.

use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use coreflake::{Error, ErrorKind, PerCore};

use super::signals;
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
    signals::before_ending(|| run.clean_up())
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
