//! The renewal thread, and what it shares with the generator's own threads.

use core::mem;
use core::time::Duration;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::PoisonError;

use super::events::event;
use super::retry::RetryDelay;
use super::state_machine::StateMachine;
use crate::error::{Error, ErrorKind};
use crate::snowflake::node_source::NodeControl;
use crate::sync::{Condvar, Mutex, MutexGuard};

/// How often the thread looks at the clock, which may jump. It calls the store far less often.
const SYSTEM_CLOCK_POLL: Duration = Duration::from_millis(250);
const CUSTOM_CLOCK_POLL: Duration = Duration::from_millis(5);

/// A forked child must not touch these locks: a thread that it lacks may have held them at the fork.
pub(super) struct Renewal {
    machine: Mutex<StateMachine>,
    /// This has its own lock, which is never held during a request. A health check therefore never
    /// waits for the store.
    last_error: Mutex<Option<Error>>,
    /// Ends the thread's pause early. It goes with the lock of `last_error`.
    wake_up: Condvar,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    // Only a panic in a user's store or clock poisons a lock, and that leaves a valid state behind.
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Renewal {
    pub(super) fn new(machine: StateMachine) -> Self {
        Self { machine: Mutex::new(machine), last_error: Mutex::new(None), wake_up: Condvar::new() }
    }

    pub(super) fn last_error(&self) -> Option<Error> {
        lock(&self.last_error).clone()
    }

    /// Renews the lease if that is due, and keeps the result for health checks.
    pub(super) fn renew(&self) -> Result<(), Error> {
        let mut machine = lock(&self.machine);
        // A user's store that panics once must not end renewal for good.
        let panicked = Error::fixed(ErrorKind::StoreUnavailable, "the store panicked");
        let result = catch_unwind(AssertUnwindSafe(|| machine.step())).unwrap_or(Err(panicked));
        if !machine.control().is_closed() {
            let before = mem::replace(&mut *lock(&self.last_error), result.clone().err());
            if let Some(_error) =
                result.as_ref().err().filter(|&error| Some(error) != before.as_ref())
            {
                event!(warn, error = %_error, "cannot renew the lease");
            }
        }
        result
    }

    /// The body of the renewal thread. It returns once the generator is closed.
    pub(super) fn run(&self, control: &NodeControl, interval: Duration) {
        let poll = if control.clock().is_system() { SYSTEM_CLOCK_POLL } else { CUSTOM_CLOCK_POLL };
        let poll = poll.min(interval / 4);
        let mut retry = RetryDelay::new(interval);
        while !control.is_closed() {
            let pause = match self.renew().map_err(|error| error.kind()) {
                // A lost node is not a failure of the store, and the claim for the next one must
                // not come late. So there is no reason to slow down.
                Ok(()) | Err(ErrorKind::LeaseExpired | ErrorKind::LeaseReleased) => {
                    retry = RetryDelay::new(interval);
                    poll
                }
                Err(_) => retry.pause(),
            };
            // `release` closes the generator and then takes this lock to wake us. So either we see
            // here that it is closed, or we are already waiting when the wake-up comes.
            let guard = lock(&self.last_error);
            if !control.is_closed() {
                drop(self.wake_up.wait_timeout(guard, pause));
            }
        }
    }

    pub(super) fn release(&self, control: &NodeControl) -> Result<(), Error> {
        // Calls stop now, even if a renewal keeps the state machine locked until its time-out.
        control.close();
        drop(lock(&self.last_error));
        self.wake_up.notify_all();
        lock(&self.machine).release()
    }
}
