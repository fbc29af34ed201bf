//! Waiting for things that happen in real time, without blocking the runtime.
//!
//! A test can pause Tokio's clock, which then jumps to the next timer whenever no task is ready.
//! But neither the system's clock nor a store goes any faster for that. A sleep would end too
//! early, and the test's own time-outs would elapse at once.

use std::time::Duration;

use tokio::sync::oneshot;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout};

use crate::error::{Error, ErrorKind};
use crate::os;

/// The resolution of Tokio's timer, which rounds each deadline up by less than this.
const TIMER_STEP: Duration = Duration::from_millis(1);
/// A clock that runs has moved after this long, on every platform.
const CLOCK_STEP: Duration = Duration::from_micros(1);

pub(super) async fn sleep(pause: Duration) -> Result<(), Error> {
    if !is_clock_paused() {
        tokio::time::sleep(pause).await;
        return Ok(());
    }
    on_own_thread(move || {
        os::sleep(pause);
        Ok(())
    })
    .await
}

/// Runs `work`, which blocks. The runtime's blocking pool would not do, because it may be full,
/// and because the runtime's shutdown would wait for a store that hangs.
pub(super) async fn on_own_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let (sender, receiver) = oneshot::channel();
    let (running, ended) = oneshot::channel();
    let run = move || {
        drop(sender.send(work()));
        drop(running);
    };
    os::spawn(c"coreflake-lease", run)
        .map_err(|cause| Error::caused_by(ErrorKind::Os, "cannot start a thread", cause))?;
    if is_clock_paused() {
        pace_paused_clock(ended).await;
    }
    let panicked = Error::fixed(ErrorKind::StoreUnavailable, "the store panicked");
    receiver.await.unwrap_or(Err(panicked))
}

/// Lets a paused clock advance no faster than real time, until the sender of `ended` is dropped.
///
/// The clock is not simply held still, because the work may wait for a task that is asleep, such as
/// one that releases a node or advances a `ManualClock`.
async fn pace_paused_clock(ended: oneshot::Receiver<()>) {
    // A thread that is preempted while it wakes a task leaves that task out of the runtime's sight.
    // So it wakes a task of its own, and this one goes on setting its timers meanwhile.
    let mut ended = tokio::spawn(ended);
    while is_clock_paused() {
        let before = Instant::now();
        let has_ended = timeout(TIMER_STEP, &mut ended).await.is_ok();
        // Any more than this comes from the test's own call of `advance`.
        let skipped = before.elapsed().min(2 * TIMER_STEP);
        if !skipped.is_zero() {
            // Tokio holds a paused clock still while a blocking task runs.
            let holding = spawn_blocking(move || os::sleep(skipped));
            // Tokio can miss a wake-up from our thread just as that task ends, and then jumps to the
            // next timer. This one keeps that jump short, so its own outcome does not matter.
            let _ = timeout(TIMER_STEP, holding).await;
        }
        if has_ended {
            return;
        }
    }
}

/// Tokio has no call that tells, so this looks whether its clock moves.
fn is_clock_paused() -> bool {
    let before = Instant::now();
    if Instant::now() != before {
        return false;
    }
    os::spin_for(CLOCK_STEP);
    Instant::now() == before
}
