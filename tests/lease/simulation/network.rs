//! A simulated network between the holders and their store, which drops and delays requests.

use std::sync::{Arc, Mutex};

use coreflake::lease::{
    Claim, Claimed, Hold, Lapse, MemoryStore, Name, Namespace, Record, Store, Survey,
};
use coreflake::{Error, ErrorKind, Timestamp};
use fastrand::Rng;

/// A bug that a test adds to the store on purpose, to prove that the simulation would catch it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Flaw {
    HidesThePreviousMark,
    ForgetsExtensions,
    ReleaseClearsTheMark,
    ForgetsFences,
}

type Request = Arc<dyn Fn(&MemoryStore) + Send + Sync>;

pub(crate) struct Wire {
    rng: Rng,
    /// The percentage of requests that are dropped, lose their reply or are delayed.
    pub(crate) fault_percent: u8,
    pub(crate) is_down: bool,
    delayed: Vec<Request>,
    /// Every request that has reached the store, from which an earlier state can be rebuilt.
    history: Vec<Request>,
}

pub(crate) struct Network {
    store: MemoryStore,
    flaw: Option<Flaw>,
    pub(crate) wire: Mutex<Wire>,
}

impl Network {
    pub(crate) fn new(rng: Rng, flaw: Option<Flaw>) -> Arc<Self> {
        let (delayed, history) = (Vec::new(), Vec::new());
        let wire = Mutex::new(Wire { rng, fault_percent: 0, is_down: false, delayed, history });
        Arc::new(Self { store: MemoryStore::new(), flaw, wire })
    }

    /// Delivers one delayed request, chosen at random. Returns `false` if there is none.
    pub(crate) fn deliver_one(&self) -> bool {
        let wire = &mut *self.wire.lock().unwrap();
        let Some(index) = wire.rng.choice(0..wire.delayed.len()) else { return false };
        let request = wire.delayed.swap_remove(index);
        request(&self.store);
        wire.history.push(request);
        true
    }

    /// Deletes everything. Requests that were under way are lost too, as their server is gone.
    pub(crate) fn lose_records(&self) {
        let wire = &mut *self.wire.lock().unwrap();
        self.store.lose_records();
        (wire.delayed, wire.history) = (Vec::new(), Vec::new());
    }

    /// Takes the store back to a random earlier state, and fences it as its operator must.
    pub(crate) fn restore_backup(&self, fence: Timestamp) {
        let wire = &mut *self.wire.lock().unwrap();
        self.store.lose_records();
        wire.history.truncate(wire.rng.usize(..=wire.history.len()));
        if self.flaw != Some(Flaw::ForgetsFences) {
            let name = "default".parse().unwrap();
            wire.history.push(Arc::new(move |store| store.fence(&name, fence).unwrap()));
        }
        wire.history.iter().for_each(|request| request(&self.store));
    }

    fn send<T>(
        &self,
        request: impl Fn(&MemoryStore) -> Result<T, Error> + Clone + Send + Sync + 'static,
    ) -> Result<T, Error> {
        let wire = &mut *self.wire.lock().unwrap();
        let copy = request.clone();
        let copy: Request = Arc::new(move |store| drop(copy(store)));
        if !wire.is_down {
            if wire.rng.u8(..100) >= wire.fault_percent {
                wire.history.push(copy);
                return request(&self.store);
            }
            match wire.rng.u8(..3) {
                0 => {
                    copy(&self.store);
                    wire.history.push(copy);
                }
                1 => wire.delayed.push(copy),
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

    fn survey(&self, name: &Name) -> Result<Option<Survey>, Error> {
        let name = name.clone();
        self.send(move |store| store.survey(&name))
    }

    fn fence(&self, name: &Name, until: Timestamp) -> Result<(), Error> {
        let name = name.clone();
        let until =
            if self.flaw == Some(Flaw::ForgetsFences) { Timestamp::UNIX_EPOCH } else { until };
        self.send(move |store| store.fence(&name, until))
    }

    fn has_lost(&self, lapse: &Lapse) -> Result<bool, Error> {
        let lapse = lapse.clone();
        self.send(move |store| store.has_lost(&lapse))
    }
}
