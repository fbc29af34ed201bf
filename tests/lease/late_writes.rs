//! Writes that reach the store after their senders have given up.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use coreflake::lease::{CompareAndSet, Entries, Entry, Lease, Name};
use coreflake::{Error, ErrorKind};

use crate::support::*;
use crate::{SECOND, process};

#[derive(Default)]
struct Slow {
    values: BTreeMap<String, String>,
    /// How many of the next writes of a node's record get no reply. Only the first of them ever lands.
    unanswered: usize,
    delayed: Option<(String, String)>,
    /// How many more requests overtake the delayed write.
    overtakers: usize,
}

#[derive(Clone, Default)]
struct SlowStore(Arc<Mutex<Slow>>);

impl Slow {
    fn begin_request(&mut self) {
        if self.overtakers > 0 && self.delayed.is_some() {
            self.overtakers -= 1;
        } else if let Some((key, value)) = self.delayed.take() {
            self.values.entry(key).or_insert(value);
        }
    }
}

impl CompareAndSet for SlowStore {
    fn read(&self, name: &Name, _: &str) -> Result<Entries, Error> {
        self.read_all(name)
    }

    fn read_all(&self, _: &Name) -> Result<Entries, Error> {
        let mut store = self.0.lock().unwrap();
        store.begin_request();
        Ok(Entries::new(store.values.iter().map(|(key, value)| Entry::new(key, value)), None))
    }

    fn write(&self, _: &Name, key: &str, new: &str, old: Option<&Entry>) -> Result<bool, Error> {
        let mut store = self.0.lock().unwrap();
        store.begin_request();
        if key.starts_with("node") && old.is_none() && store.unanswered > 0 {
            store.unanswered -= 1;
            store.delayed.get_or_insert((key.into(), new.into()));
            return Err(Error::new(ErrorKind::StoreUnavailable, "no reply"));
        }
        let is_unchanged = store.values.get(key) == old.map(|old| &old.value);
        Ok(is_unchanged.then(|| store.values.insert(key.into(), new.into())).is_some())
    }
}

#[test]
fn after_a_wipe_a_holder_knows_its_own_write_whenever_it_lands() {
    for unanswered in 1..=3 {
        for overtakers in 0..25 {
            let store = SlowStore::default();
            let (clock, builder) = process(T, Lease::new(store.clone()).renew_manually());
            let ids = builder.build().unwrap();
            let node = ids.node();
            *store.0.lock().unwrap() = Slow { unanswered, overtakers, ..Slow::default() };
            clock.advance(10 * SECOND);

            let case = format!("{unanswered} unanswered, overtaken by {overtakers}");
            for _ in 0..30 {
                let _ = ids.renew();
                ids.try_next_id().expect(&case);
                clock.advance(SECOND);
            }
            let status = ids.lease_status().unwrap();
            assert_eq!((status.node, status.clashes, status.last_error), (node, 0, None), "{case}");
            assert!(status.failures > 0 && status.time_left >= 50 * SECOND, "{case}");
        }
    }
}

#[test]
fn a_claim_for_one_node_does_not_wait_behind_its_own_late_write() {
    for unanswered in 1..=2 {
        for overtakers in 0..12 {
            let store = SlowStore::default();
            *store.0.lock().unwrap() = Slow { unanswered, overtakers, ..Slow::default() };
            // The clock stands still, so no mark ever passes.
            let lease = Lease::new(store).claim_wait(10 * SECOND).renew_manually();
            process(T, lease).1.node(7).build().unwrap();
        }
    }
}
