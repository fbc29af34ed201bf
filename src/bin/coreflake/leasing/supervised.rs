//! A store whose requests the command can stop waiting for, and whose claims it can call off.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use coreflake::lease::{Claim, Claimed, Hold, Lapse, Name, Namespace, Record, Store, Survey};
use coreflake::{Error, ErrorKind, Timestamp};

/// A request that begins just before the deadline may still take this long.
const GRACE: Duration = Duration::from_secs(1);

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
        let Some(deadline) = self.state().deadline else { return request(&*self.store) };
        let (store, (sender, receiver)) = (Arc::clone(&self.store), mpsc::channel());
        thread::Builder::new().spawn(move || sender.send(request(&*store))).map_err(|cause| {
            Error::new(ErrorKind::Os, format_args!("cannot start a thread: {cause}"))
        })?;
        let now = Instant::now();
        let limit = deadline.max(deadline.min(now) + GRACE).saturating_duration_since(now);
        receiver.recv_timeout(limit).unwrap_or_else(|_| {
            let cause = format_args!("the store timed out: it gave no answer within --wait");
            Err(Error::new(ErrorKind::StoreUnavailable, cause))
        })
    }
}

impl Store for SupervisedStore {
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error> {
        let (name, proposed) = (name.clone(), proposed.clone());
        self.call(move |store| store.open(&name, &proposed))
    }

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        match &mut *self.state() {
            State { is_called_off: true, .. } => {
                return Err(Error::new(ErrorKind::StoreRefused, "the command is ending"));
            }
            State { claims, .. } => *claims += 1,
        }
        let claim = claim.clone();
        let answer = self.call(move |store| store.claim(&claim));
        match answer {
            Ok(Claimed::Granted { .. }) => self.restart_wait(),
            _ => self.state().claims -= 1,
        }
        answer
    }

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        self.store.extend(hold, mark)
    }

    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        let hold = hold.clone();
        self.call(move |store| store.release(&hold, mark)).inspect(|()| self.restart_wait())
    }

    fn list(&self, name: &Name) -> Result<Vec<Record>, Error> {
        self.store.list(name)
    }

    fn survey(&self, name: &Name) -> Result<Option<Survey>, Error> {
        let name = name.clone();
        self.call(move |store| store.survey(&name))
    }

    fn fence(&self, name: &Name, until: Timestamp) -> Result<(), Error> {
        self.store.fence(name, until)
    }

    fn has_lost(&self, lapse: &Lapse) -> Result<bool, Error> {
        self.store.has_lost(lapse)
    }
}
