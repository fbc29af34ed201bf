//! A simulated store behind a network that drops and delays requests.
//!
//! It is a compare-and-set store, so the rules that run on it are the ones that Redis, MySQL and
//! Kubernetes use, and a fault can fall between any read and the write that follows it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use coreflake::lease::{Claim, Claimed, CompareAndSet, Entries, Entry, Hold, Name, Store};
use coreflake::{Error, ErrorKind, Timestamp};
use fastrand::Rng;

use crate::wrappers::pass_on;

/// The values of the one namespace, by key.
type Values = BTreeMap<String, String>;

struct Write {
    key: String,
    new: String,
    old: Option<String>,
}

#[derive(Default)]
pub(crate) struct Wire {
    rng: Rng,
    /// The percentage of requests that are dropped, lose their reply or are delayed.
    pub(crate) fault_percent: u8,
    pub(crate) is_down: bool,
    /// The store's own clock, if it has one.
    pub(crate) now: Option<Timestamp>,
    /// How many writes have arrived after their senders gave up.
    pub(crate) late: u64,
    delayed: Vec<Write>,
    values: Values,
    backups: Vec<Values>,
}

impl Wire {
    /// Delivers one delayed write, chosen at random. Returns `false` if there is none.
    pub(crate) fn deliver_one(&mut self) -> bool {
        let Some(index) = self.rng.choice(0..self.delayed.len()) else { return false };
        let write = self.delayed.swap_remove(index);
        self.apply(write);
        self.late += 1;
        true
    }

    /// Deletes everything. Requests that were under way are lost too, as their server is gone.
    pub(crate) fn lose_records(&mut self) {
        (self.values, self.delayed, self.backups) = Default::default();
    }

    pub(crate) fn make_backup(&mut self) {
        self.backups.push(self.values.clone());
    }

    /// Takes the store back to one of its backups, or to nothing if it has none.
    pub(crate) fn restore_backup(&mut self) {
        let index = self.rng.choice(0..self.backups.len());
        self.values = index.map(|index| self.backups[index].clone()).unwrap_or_default();
    }

    fn apply(&mut self, Write { key, new, old }: Write) -> bool {
        (self.values.get(&key) == old.as_ref()).then(|| self.values.insert(key, new)).is_some()
    }

    fn fails(&mut self) -> bool {
        self.is_down || self.rng.u8(..100) < self.fault_percent
    }
}

pub(crate) struct Network(pub(crate) Mutex<Wire>);

impl Network {
    pub(crate) fn new(rng: Rng) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Wire { rng, ..Wire::default() })))
    }

    pub(crate) fn wire(&self) -> std::sync::MutexGuard<'_, Wire> {
        self.0.lock().unwrap()
    }

    fn fetch(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Entries, Error> {
        let mut wire = self.wire();
        if wire.fails() {
            return Err(no_reply());
        }
        let wanted = wire.values.iter().filter(|(key, _)| is_wanted(key));
        Ok(Entries::new(wanted.map(|(key, value)| Entry::new(key, value)), wire.now))
    }
}

fn no_reply() -> Error {
    Error::new(ErrorKind::StoreUnavailable, "no reply")
}

impl CompareAndSet for Network {
    fn read(&self, _: &Name, key: &str) -> Result<Entries, Error> {
        self.fetch(|found| found == key)
    }

    fn read_all(&self, _: &Name) -> Result<Entries, Error> {
        self.fetch(|_| true)
    }

    fn write(&self, _: &Name, key: &str, new: &str, old: Option<&Entry>) -> Result<bool, Error> {
        let (mut wire, old) = (self.wire(), old.map(|old| old.value.clone()));
        let write = Write { key: key.into(), new: new.into(), old };
        if wire.rng.u8(..20) == 0 {
            wire.deliver_one();
        }
        if !wire.fails() {
            return Ok(wire.apply(write));
        }
        match wire.rng.u8(..3) {
            _ if wire.is_down => {}
            0 => drop(wire.apply(write)),
            1 => wire.delayed.push(write),
            _ => {}
        }
        Err(no_reply())
    }
}

/// A bug that a test adds to the store on purpose, to prove that the simulation would catch it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Flaw {
    HidesThePreviousMark,
    ForgetsExtensions,
    ReleaseClearsTheMark,
    ForgetsFences,
}

/// The store as the holders have it. Their claims draw from the network's seed, so a run replays.
#[derive(Clone)]
pub(crate) struct Connection(pub(crate) Arc<Network>, pub(crate) Option<Flaw>);

impl Connection {
    fn unless(&self, flaw: Flaw, time: Timestamp) -> Timestamp {
        if self.1 == Some(flaw) { Timestamp::UNIX_EPOCH } else { time }
    }
}

impl Store for Connection {
    pass_on!(0: open, list, survey, has_lost);

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        let mut claim = claim.clone();
        claim.seed = self.0.wire().rng.u64(..);
        Ok(match self.0.claim(&claim)? {
            Claimed::Granted { node, previous_mark } => {
                let previous_mark = self.unless(Flaw::HidesThePreviousMark, previous_mark);
                Claimed::Granted { node, previous_mark }
            }
            busy => busy,
        })
    }

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        self.0.extend(hold, self.unless(Flaw::ForgetsExtensions, mark))
    }

    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        self.0.release(hold, self.unless(Flaw::ReleaseClearsTheMark, mark))
    }

    fn fence(&self, name: &Name, until: Timestamp) -> Result<(), Error> {
        self.0.fence(name, self.unless(Flaw::ForgetsFences, until))
    }
}
