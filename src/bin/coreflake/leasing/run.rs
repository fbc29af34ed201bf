//! One run of the command on leased nodes, which are released however the run ends.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{mem, thread};

use coreflake::{Error, ErrorKind, PerCore};

use super::signals;
use super::supervised::SupervisedStore;
use crate::failure::Failure;

const RELEASE_RETRY_PAUSE: Duration = Duration::from_millis(100);

/// `build` must lease from `store`.
pub(super) fn with_leased_nodes(
    store: &Arc<SupervisedStore>,
    build: impl FnOnce() -> Result<PerCore, Error>,
    work: impl FnOnce(&PerCore) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let built = Arc::new(OnceLock::new());
    release_at_a_signal(Arc::clone(store), Arc::clone(&built))?;
    let outcome = match built.get_or_init(|| store.within_wait(build)) {
        Ok(set) => match (work(set), release(store, set)) {
            (Ok(()) | Err(Failure::ClosedPipe), Err(cause)) => Err(not_released(set, &cause)),
            (outcome, _) => outcome,
        },
        Err(error) => Err(error.clone().into()),
    };
    // A drop would repeat a release that has failed, and wait for the store again.
    mem::forget(built);
    // After a signal, any failure here is only its effect, and the signal will end the process.
    while store.is_called_off() {
        thread::park();
    }
    outcome
}

/// The main thread may be stuck in a write to a full pipe, so another thread does the release.
fn release_at_a_signal(
    store: Arc<SupervisedStore>,
    built: Arc<OnceLock<Result<PerCore, Error>>>,
) -> Result<(), Failure> {
    let clean_up = move || {
        // A build that is called off releases the nodes that it already has.
        if store.call_off()
            && let Ok(set) = built.wait()
            && let Err(cause) = release(&store, set)
        {
            not_released(set, &cause).report();
        }
    };
    signals::before_ending(clean_up)
        .map_err(|cause| Failure::Environment(format!("cannot watch for signals: {cause}")))
}

/// Retries a store that is unavailable, for as long as a claim would.
fn release(store: &SupervisedStore, set: &PerCore) -> Result<(), Error> {
    let started = Instant::now();
    store.within_wait(|| {
        loop {
            match set.release() {
                Err(error)
                    if error.kind() == ErrorKind::StoreUnavailable
                        && started.elapsed() + RELEASE_RETRY_PAUSE < store.wait => {}
                result => return result,
            }
            thread::sleep(RELEASE_RETRY_PAUSE);
        }
    })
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
