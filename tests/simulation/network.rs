//! A simulated network between the holders and their store, which drops and delays requests.

use std::sync::{Arc, Mutex};

use coreflake::lease::{Claim, Claimed, Hold, MemoryStore, Name, Namespace, Record, Store};
use coreflake::{Error, ErrorKind, Timestamp};
use fastrand::Rng;

/// A bug that a test adds to the store on purpose, to prove that the simulation would catch it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Flaw {
    HidesThePreviousMark,
    ForgetsExtensions,
    ReleaseClearsTheMark,
}

type Request = Box<dyn FnOnce(&MemoryStore) + Send>;

pub(crate) struct Wire {
    rng: Rng,
    /// The percentage of requests that are dropped, lose their reply or are delayed.
    pub(crate) fault_percent: u8,
    pub(crate) is_down: bool,
    delayed: Vec<Request>,
}

pub(crate) struct Network {
    store: MemoryStore,
    flaw: Option<Flaw>,
    pub(crate) wire: Mutex<Wire>,
}

impl Network {
    pub(crate) fn new(rng: Rng, flaw: Option<Flaw>) -> Arc<Self> {
        let wire = Mutex::new(Wire { rng, fault_percent: 0, is_down: false, delayed: Vec::new() });
        Arc::new(Self { store: MemoryStore::new(), flaw, wire })
    }

    /// Delivers one delayed request, chosen at random. Returns `false` if there is none.
    pub(crate) fn deliver_one(&self) -> bool {
        let wire = &mut *self.wire.lock().unwrap();
        let Some(index) = wire.rng.choice(0..wire.delayed.len()) else { return false };
        wire.delayed.swap_remove(index)(&self.store);
        true
    }

    fn send<T>(
        &self,
        request: impl FnOnce(&MemoryStore) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let wire = &mut *self.wire.lock().unwrap();
        if !wire.is_down {
            if wire.rng.u8(..100) >= wire.fault_percent {
                return request(&self.store);
            }
            match wire.rng.u8(..3) {
                0 => drop(request(&self.store)),
                1 => wire.delayed.push(Box::new(|store| drop(request(store)))),
                _ => {}
            }
        }
        Err(Error::new(ErrorKind::StoreUnavailable, "no reply"))
    }
}

impl Store for Network {
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error> {
        let (name, proposed) = (name.clone(), proposed.clone());
        self.send(move |store| store.open(&name, &proposed))
    }

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        let claim = claim.clone();
        Ok(match self.send(move |store| store.claim(&claim))? {
            Claimed::Granted { node, .. } if self.flaw == Some(Flaw::HidesThePreviousMark) => {
                Claimed::Granted { node, previous_mark: Timestamp::UNIX_EPOCH }
            }
            answer => answer,
        })
    }

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        let mark =
            if self.flaw == Some(Flaw::ForgetsExtensions) { Timestamp::UNIX_EPOCH } else { mark };
        let hold = hold.clone();
        self.send(move |store| store.extend(&hold, mark))
    }

    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        let mark = if self.flaw == Some(Flaw::ReleaseClearsTheMark) {
            Timestamp::UNIX_EPOCH
        } else {
            mark
        };
        let hold = hold.clone();
        self.send(move |store| store.release(&hold, mark))
    }

    fn list(&self, name: &Name) -> Result<Vec<Record>, Error> {
        self.store.list(name)
    }
}
