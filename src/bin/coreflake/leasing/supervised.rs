//! A store whose requests the command can stop waiting for, and whose claims it can call off.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use coreflake::lease::{Claim, Claimed, Hold, Lapse, Name, Namespace, Record, Store, Survey};
use coreflake::{Error, ErrorKind, Timestamp};

/// A request that begins just before the deadline may still take this long.
const GRACE: Duration = Duration::from_secs(1);
/// A deadline can be set while a renewal is under way, so each wait looks for one this often.
const POLL: Duration = Duration::from_millis(50);

pub(super) struct SupervisedStore {
    store: Arc<dyn Store>,
    /// The value of `--wait`. Zero means one attempt, which only the store's own time-out limits.
    pub(super) wait: Duration,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    deadline: Option<Instant>,
    is_called_off: bool,
    /// The claims that were granted or are still under way.
    claims: u32,
}

impl State {
    /// The error is one that a build does not retry.
    fn allow_claims(&mut self) -> Result<&mut Self, Error> {
        if self.is_called_off {
            return Err(Error::new(ErrorKind::StoreRefused, "the command is ending"));
        }
        Ok(self)
    }
}

impl SupervisedStore {
    pub(super) fn new(store: Arc<dyn Store>, wait: Duration) -> Self {
        Self { store, wait, state: Mutex::default() }
    }

    /// Runs `work`, in which each node must be claimed or released within `--wait` of the last.
    pub(super) fn within_wait<T>(&self, work: impl FnOnce() -> T) -> T {
        self.state().deadline = (!self.wait.is_zero()).then(|| Instant::now() + self.wait);
        let result = work();
        self.state().deadline = None;
        result
    }

    /// Makes every later claim fail. Returns whether an earlier one can have taken a node.
    pub(super) fn call_off(&self) -> bool {
        let mut state = self.state();
        state.is_called_off = true;
        state.claims > 0
    }

    pub(super) fn is_called_off(&self) -> bool {
        self.state().is_called_off
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn restart_wait(&self) {
        if let Some(deadline) = &mut self.state().deadline {
            *deadline = Instant::now() + self.wait;
        }
    }

    /// A request that outlasts the deadline is left to its thread, which ends with the command.
    fn call<T: Send + 'static>(
        &self,
        request: impl FnOnce(&dyn Store) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let store = Arc::clone(&self.store);
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new().spawn(move || sender.send(request(&*store))).map_err(|cause| {
            Error::new(ErrorKind::Os, format_args!("cannot start a thread: {cause}"))
                .with_source(cause)
        })?;
        let began = Instant::now();
        let is_overdue =
            |deadline: Instant| Instant::now() > deadline.max(deadline.min(began) + GRACE);
        let cause = loop {
            match receiver.recv_timeout(POLL) {
                Ok(answer) => return answer,
                Err(RecvTimeoutError::Disconnected) => break "the store panicked",
                Err(_) if self.state().deadline.is_some_and(is_overdue) => {
                    break "the store timed out: it gave no answer within --wait";
                }
                Err(_) => {}
            }
        };
        Err(Error::new(ErrorKind::StoreUnavailable, cause))
    }
}

impl Store for SupervisedStore {
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error> {
        let name = name.clone();
        let proposed = proposed.clone();
        self.call(move |store| store.open(&name, &proposed))
    }

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        self.state().allow_claims()?.claims += 1;
        let claim = claim.clone();
        let answer = self.call(move |store| store.claim(&claim));
        match answer {
            Ok(Claimed::Granted { .. }) => self.restart_wait(),
            _ => self.state().claims -= 1,
        }
        answer
    }

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        let hold = hold.clone();
        self.call(move |store| store.extend(&hold, mark))
    }

    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        let hold = hold.clone();
        self.call(move |store| store.release(&hold, mark)).inspect(|()| self.restart_wait())
    }

    fn list(&self, name: &Name) -> Result<Vec<Record>, Error> {
        self.store.list(name)
    }

    fn survey(&self, name: &Name) -> Result<Option<Survey>, Error> {
        // Each attempt to claim begins with this call.
        self.state().allow_claims()?;
        let name = name.clone();
        self.call(move |store| store.survey(&name))
    }

    fn fence(&self, name: &Name, until: Timestamp) -> Result<(), Error> {
        let name = name.clone();
        self.call(move |store| store.fence(&name, until))
    }

    fn replace(&self, name: &Name, settings: &Namespace) -> Result<bool, Error> {
        let name = name.clone();
        let settings = settings.clone();
        self.call(move |store| store.replace(&name, &settings))
    }

    fn has_lost(&self, lapse: &Lapse) -> Result<bool, Error> {
        let lapse = lapse.clone();
        self.call(move |store| store.has_lost(&lapse))
    }
}
