//! The renewal thread, and what it shares with the generator's own threads.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use super::health::Health;
use super::holder::{Holder, Step};
use super::waiting::{RetryDelay, lock, with_jitter};
use crate::engine::Renewer;
use crate::error::{Error, ErrorKind};
use crate::os::Shared;
use crate::snowflake::node_source::{NodeControl, Status};
use crate::sync::{Condvar, Mutex, Ordering::Relaxed};

/// How often the thread looks at the clock, which may jump. It calls the store far less often.
const SYSTEM_CLOCK_POLL: Duration = Duration::from_millis(250);
const CUSTOM_CLOCK_POLL: Duration = Duration::from_millis(5);
/// How many attempts at least fit into the time for which calls wait after a jump of the clock.
const RETRIES_AFTER_A_JUMP: u32 = 10;

/// How a lease comes to its end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    /// The caller of `release` hands the node back.
    CallerReleases,
    /// The renewal thread hands the node back, so that a drop can stop waiting for it.
    ThreadReleases,
    /// A copy of this process may still use the node, so it comes free only at its mark.
    Abandoned,
}

#[derive(Default)]
struct Progress {
    last_error: Option<Error>,
    /// Whether the generator was past its mark when the renewal last looked.
    have_ids_stopped: bool,
    ending: Option<Ending>,
}

/// A forked child must not touch the locks: a thread that it lacks may have held them at the fork.
pub(super) struct Renewal {
    pub(super) control: NodeControl,
    holder: Mutex<Holder>,
    /// This has its own lock, which is never held during a request. A health check therefore never
    /// waits for the store.
    progress: Mutex<Progress>,
    /// Ends the thread's pause early. It goes with the lock of `progress`.
    wake_up: Condvar,
    health: Shared<Health>,
    lease_time: Duration,
    interval: Duration,
    has_thread: bool,
    #[cfg(feature = "metrics")]
    labels: super::metrics::Labels,
}

impl Renewal {
    pub(super) fn new(holder: Holder, health: Shared<Health>, has_thread: bool) -> Self {
        Self {
            control: holder.control().clone(),
            lease_time: holder.settings().time,
            interval: holder.settings().renewal_interval(),
            #[cfg(feature = "metrics")]
            labels: super::metrics::Labels::new(
                holder.control().node(),
                Some(&holder.settings().name),
            ),
            holder: Mutex::new(holder),
            progress: Mutex::new(Progress::default()),
            wake_up: Condvar::new(),
            health,
            has_thread,
        }
    }

    pub(super) fn status(&self) -> Status {
        // A renewal grants its time before it clears the error. Reading in the opposite order means
        // that a status never shows a recovery with the time left from before it.
        let last_error = if self.control.is_inherited() {
            self.health.last_error()
        } else {
            lock(&self.progress).last_error.clone()
        };
        let mark = self.control.mark();
        let position = self.control.position().filter(|_| !self.control.has_clock_jumped());
        let time_left = position.map_or(Duration::ZERO, |now| mark.saturating_duration_since(now));
        let now = self.control.clock().true_now();
        // A mark is normally one lease time after the position, rounded up to the end of a tick.
        let normal_mark = self.control.mark_at(now.saturating_add(self.lease_time));
        let ids_lead = position.map_or(Duration::ZERO, |it| it.saturating_duration_since(now));
        Status {
            node: self.control.node(),
            time_left,
            lead: ids_lead.max(mark.saturating_duration_since(normal_mark)),
            last_error,
            // Relaxed, here and where they are counted: these are only reported.
            renewals: self.health.renewals.load(Relaxed),
            failures: self.health.failures.load(Relaxed),
            node_changes: self.health.node_changes.load(Relaxed),
            clashes: self.health.clashes.load(Relaxed),
        }
    }

    #[cfg(feature = "metrics")]
    pub(super) fn report_metrics(&self) {
        self.labels.report(self.control.stats(), Some(self.status()));
    }

    /// Renews the lease if that is due, and keeps the result for health checks.
    pub(super) fn renew(&self) -> Result<(), Error> {
        let mut holder = lock(&self.holder);
        self.health.beat();
        self.health.note_clock(self.control.has_clock_jumped());
        self.note_whether_ids_flow();
        // A user's store that panics once must not end renewal for good.
        let panicked = Error::fixed(ErrorKind::StoreUnavailable, "the store panicked");
        let result = catch_unwind(AssertUnwindSafe(|| holder.step())).unwrap_or(Err(panicked));
        self.health.clashes.store(holder.clash_count(), Relaxed);
        self.health.has_clashed.store(holder.clash().is_some().into(), Relaxed);
        self.health.note_clock(self.control.has_clock_jumped());
        if !self.control.is_closed() {
            self.note(&result, holder.clash());
        }
        result.map(drop)
    }

    fn note(&self, result: &Result<Step, Error>, clash: Option<&Error>) {
        let counter = match result {
            Ok(Step::NothingDue) => None,
            Ok(Step::Confirmed) => Some(&self.health.renewals),
            Ok(Step::ChangedNode) => Some(&self.health.node_changes),
            Err(error) => is_failure(error.kind()).then_some(&self.health.failures),
        };
        if let Some(counter) = counter {
            counter.fetch_add(1, Relaxed);
        }
        let error = result.as_ref().err().or(clash);
        let before = mem::replace(&mut lock(&self.progress).last_error, error.cloned());
        if error != before.as_ref() {
            self.health.set_last_error(error);
            if let Err(_error) = result {
                event!(warn, error = %_error, "cannot renew the lease");
            }
        }
        self.note_whether_ids_flow();
    }

    fn note_whether_ids_flow(&self) {
        // Only events depend on this.
        if !cfg!(feature = "tracing") {
            return;
        }
        let Some(position) = self.control.position() else { return };
        let mark = self.control.mark();
        let have_stopped = position > mark;
        if mem::replace(&mut lock(&self.progress).have_ids_stopped, have_stopped) == have_stopped {
            return;
        }
        if have_stopped {
            event!(error, node = self.control.node(), %mark, "IDs have stopped, because the lease ran out");
        } else {
            event!(info, node = self.control.node(), "IDs have resumed");
        }
    }

    /// The body of the renewal thread. It returns once the lease has come to its end.
    pub(super) fn run(&self) {
        let is_system = self.control.clock().is_system();
        let poll = if is_system { SYSTEM_CLOCK_POLL } else { CUSTOM_CLOCK_POLL };
        let poll = poll.min(self.interval / 4);
        let mut retry = RetryDelay::new(self.interval);
        loop {
            // A user's clock, subscriber or recorder that panics must not end renewal for good.
            let turn = catch_unwind(AssertUnwindSafe(|| {
                let has_failed = self.renew().is_err_and(|error| is_failure(error.kind()));
                #[cfg(feature = "metrics")]
                self.report_metrics();
                has_failed
            }));
            let pause = if turn.is_ok_and(|has_failed| !has_failed) {
                retry = RetryDelay::new(self.interval);
                poll
            } else if self.is_just_after_a_jump() {
                with_jitter(poll.min(self.control.max_wait() / RETRIES_AFTER_A_JUMP))
            } else {
                retry.pause()
            };
            // `end` sets the ending under this lock. So either we see it here, or we are already
            // waiting when the wake-up comes.
            let progress = lock(&self.progress);
            match progress.ending {
                None => drop(self.wake_up.wait_timeout(progress, pause)),
                Some(Ending::ThreadReleases) => break,
                Some(Ending::CallerReleases) => return,
                Some(Ending::Abandoned) => {
                    drop(progress);
                    return self.abandon();
                }
            }
        }
        // The drop is waiting for this thread to end, so it must end even if the store panics.
        let _ = catch_unwind(AssertUnwindSafe(|| self.release_and_log()));
    }

    /// A step of the clock can reach a whole fleet at once, and the store may turn some of the renewals
    /// away. So for one `max_wait`, a failure brings a quick retry, and calls go on waiting.
    fn is_just_after_a_jump(&self) -> bool {
        self.health.time_since_jump().is_some_and(|time| time < self.control.max_wait())
    }

    /// Stops all issuing and all renewals. It returns the ending that now holds, since an earlier
    /// one stays.
    pub(super) fn end(&self, ending: Ending) -> Ending {
        // Calls stop now, even if a renewal keeps the holder locked until its time-out.
        self.control.close();
        let ending = *lock(&self.progress).ending.get_or_insert(ending);
        self.wake_up.notify_all();
        ending
    }

    pub(super) fn release(&self) -> Result<(), Error> {
        lock(&self.holder).release()
    }

    pub(super) fn abandon(&self) {
        // If the store fails or panics, this process only keeps its locks for longer.
        let _ = catch_unwind(AssertUnwindSafe(|| lock(&self.holder).abandon()));
    }

    pub(super) fn release_and_log(&self) {
        if let Err(_error) = self.release() {
            event!(warn, error = %_error, "cannot release the node; it comes free at its mark");
        }
    }
}

/// Whether the store has failed or refused, so that a call need not wait for a renewal.
fn is_failure(kind: ErrorKind) -> bool {
    !matches!(kind, ErrorKind::LeaseReleased | ErrorKind::NodeShared)
}

impl Renewer for Renewal {
    fn request_renewal(&self) -> bool {
        if !self.has_thread || self.control.is_closed() {
            return false;
        }
        if self.health.last_error_kind().is_some_and(is_failure) {
            // The thread is not woken, because its pause is what spreads a fleet's retries out.
            return self.is_just_after_a_jump();
        }
        if self.control.is_inherited() {
            return self.health.may_parent_answer();
        }
        // This takes no lock, so the thread can miss it. The caller then asks again after its pause.
        self.wake_up.notify_all();
        true
    }

    fn is_silent(&self) -> bool {
        // A child that was frozen with its parent wakes up to a long silence, so it asks first.
        self.control.is_inherited()
            && self.health.silence() >= self.lease_time
            && !self.health.may_parent_answer()
    }

    fn has_clashed(&self) -> bool {
        self.health.has_clashed.load(Relaxed) != 0
    }
}
