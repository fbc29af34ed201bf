//! The rules that every compare-and-set store shares, and what a lease does with a store's clock.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use coreflake::ErrorKind::{NoFreeNode, StoreRefused, StoreUnavailable};
use coreflake::lease::{
    Claim, Claimed, CompareAndSet, Entries, Entry, Hold, Lease, Name, Store, conformance,
};
use coreflake::{Error, Generator, Layout, Timestamp};

use crate::support::*;
use crate::wrappers::InOrder;
use crate::{SECOND, process};

const HOUR_MS: u64 = 3_600_000;

type Values = BTreeMap<(Name, String), String>;

/// A store in memory, whose clock the test sets.
#[derive(Clone, Default)]
struct Map {
    values: Arc<Mutex<Values>>,
    now: Arc<Mutex<Option<Timestamp>>>,
    /// The key whose next write gets no reply.
    unanswered: Arc<Mutex<Option<&'static str>>>,
}

impl CompareAndSet for Map {
    fn read(&self, name: &Name, _: &str) -> Result<Entries, Error> {
        self.read_all(name)
    }

    fn read_all(&self, name: &Name) -> Result<Entries, Error> {
        let values = self.backup().into_iter().filter(|((owner, _), _)| owner == name);
        let entries = values.map(|((_, key), value)| Entry::new(key, &value).with_version(value));
        Ok(Entries::new(entries, *self.now.lock().unwrap()))
    }

    fn write(&self, name: &Name, key: &str, new: &str, old: Option<&Entry>) -> Result<bool, Error> {
        let is_unanswered = self.unanswered.lock().unwrap().take_if(|it| *it == key).is_some();
        let (mut values, key) = (self.values.lock().unwrap(), (name.clone(), key.into()));
        let is_unchanged = values.get(&key) == old.map(|old| &old.version);
        let is_written = is_unchanged.then(|| values.insert(key, new.into())).is_some();
        match is_unanswered {
            true => Err(Error::new(StoreUnavailable, "the reply was lost")),
            false => Ok(is_written),
        }
    }
}

impl Map {
    fn showing(unix_ms: u64) -> Self {
        let store = Self::default();
        store.show(unix_ms);
        store
    }

    fn show(&self, unix_ms: u64) {
        *self.now.lock().unwrap() = Some(at(unix_ms));
    }

    fn loses_reply_to(&self, key: &'static str) {
        *self.unanswered.lock().unwrap() = Some(key);
    }

    fn lease(&self) -> Lease {
        Lease::new(InOrder(self.clone())).renew_manually()
    }

    fn backup(&self) -> Values {
        self.values.lock().unwrap().clone()
    }

    fn restore(&self, backup: Values) {
        *self.values.lock().unwrap() = backup;
    }

    fn fence_ms(&self) -> u64 {
        self.survey(&name()).unwrap().unwrap().fence.unix_ms()
    }
}

fn name() -> Name {
    "default".parse().unwrap()
}

#[test]
fn a_store_without_a_clock_conforms() {
    let store = Map::default();
    conformance::check(|| Ok(store.clone())).unwrap();
}

#[test]
fn a_holder_is_live_by_the_stores_clock_whatever_the_claimants_shows() {
    let store = Map::showing(T);
    let _holder = process(T, store.lease().time(1500 * MS)).1.build().unwrap();
    let far_ahead = || process(T + HOUR_MS, store.lease().within(0..=0)).1.build();
    store.show(T + 2000);
    assert_fails(far_ahead(), NoFreeNode, &[]);
    store.show(T + 2001);
    assert!(!store.list(&name()).unwrap()[0].live);
    far_ahead().unwrap();
}

#[test]
fn a_claim_obeys_the_fence_and_needs_the_namespace() {
    let store = Map::default();
    let claim = |time| Claim::new(name(), 0..=0, at(time), SECOND).unwrap();
    assert!(store.claim(&claim(T)).unwrap_err().to_string().contains("lost namespace"));

    store.restore(Values::new());
    store.lease().create_namespace(Layout::TWITTER).unwrap();
    store.fence(&name(), at(T)).unwrap();
    assert_eq!(store.claim(&claim(T)), Ok(Claimed::Busy { earliest_mark: at(T) }));
    let (later, granted) = (claim(T + 1), Claimed::Granted { node: 0, previous_mark: at(T) });
    assert_eq!(store.claim(&later), Ok(granted));
    assert_eq!(store.extend(&Hold::new(&later, 0), at(T + 5000)), Ok(true));
}

#[test]
fn a_damaged_record_is_passed_over_until_no_other_node_is_free() {
    let store = Map::default();
    let stray = |key: &str| ((name(), key.into()), "junk".into());
    store.restore([stray("node-1"), stray("node-00")].into());
    let build = || process(T, Lease::new(store.clone()).within(0..=2)).1.build();
    let holders = [(); 2].map(|()| build().unwrap());
    assert_eq!(holders.each_ref().map(Generator::node), [0, 2]);
    assert_fails(build(), StoreRefused, &["record node-1 of namespace default is damaged"]);
}

#[test]
fn another_holder_on_a_recent_lease_is_a_clash_with_or_without_a_clock() {
    for store in [Map::showing(T), Map::default()] {
        let (clock, builder) = process(T, store.lease());
        let ids = builder.build().unwrap();
        store.restore(Values::new());
        let _newcomer = process(T + 5000, store.lease()).1.build().unwrap();
        clock.advance(10 * SECOND);
        assert_fails(ids.renew(), NoFreeNode, &["IDs may have been repeated", "fenced"]);
        assert_eq!(ids.lease_status().unwrap().failures, 1);
        assert!(ids.try_next_id().is_err());
    }
}

/// The store cannot tell this from a wipe, after which a newcomer with a longer lease took the node.
#[test]
fn a_holder_that_a_fast_clock_has_overtaken_sets_no_fence_and_stops_if_no_other_node_is_free() {
    let store = Map::default();
    let (clock, builder) = process(T, store.lease().within(0..=0));
    let ids = builder.build().unwrap();
    let _successor = process(T + 60_001, store.lease()).1.build().unwrap();
    clock.advance(10 * SECOND);
    assert_fails(ids.renew(), NoFreeNode, &[]);
    clock.advance(MS);
    assert!(ids.try_next_id().is_err());
    assert_eq!((store.fence_ms(), ids.lease_status().unwrap().clashes), (0, 0));
}

#[test]
fn a_holder_whose_lease_ran_out_sets_no_fence_when_it_finds_a_live_successor() {
    let store = Map::showing(T);
    let (clock, builder) = process(T, store.lease());
    let ids = builder.build().unwrap();
    store.show(T + 62_000);
    let _successor = process(T + 62_000, store.lease()).1.build().unwrap();
    clock.advance(62 * SECOND);
    ids.renew().unwrap();
    assert_eq!((ids.node(), store.fence_ms()), (1, 0));
}

#[test]
fn a_clash_that_is_reported_on_an_unanswered_record_is_counted() {
    let store = Map::default();
    let (clock, builder) = process(T, store.lease());
    let ids = builder.build().unwrap();
    let mut records = store.backup();
    records.retain(|(_, key), _| key == "namespace");
    store.restore(records);
    clock.advance(10 * SECOND);
    store.loses_reply_to("node-0");
    ids.renew().unwrap_err();

    let mut rival = Claim::new(name(), 0..=0, at(T + 10_000), SECOND).unwrap();
    rival.is_exempt_from_fence = true;
    assert!(matches!(store.claim(&rival), Ok(Claimed::Busy { .. })));
    ids.renew().unwrap();
    assert_eq!((ids.node(), ids.lease_status().unwrap().clashes), (0, 1));
}

#[test]
fn a_holder_fences_a_backup_with_its_own_record_and_goes_on_if_its_lease_lasts() {
    for (pause, goes_on) in [(10 * SECOND, true), (61 * SECOND, false)] {
        let store = Map::default();
        let (clock, builder) = process(T, store.lease());
        let ids = builder.build().unwrap();
        let backup = store.backup();
        clock.advance(10 * SECOND);
        ids.renew().unwrap();

        store.restore(backup);
        clock.advance(pause);
        assert_eq!((ids.renew().is_ok(), store.fence_ms() > 0), (goes_on, true));
        assert_eq!(ids.try_next_id().ok().map(|id| slot(id).0), goes_on.then_some(T + 20_000));
        assert_eq!(ids.lease_status().unwrap().clashes, 0);
    }
}

#[test]
fn a_backup_is_no_copy_even_if_no_renewal_since_has_moved_the_mark() {
    let store = Map::default();
    let (clock, builder) = process(T, store.lease());
    let ids = builder.build().unwrap();
    let backup = store.backup();
    clock.set_wall(at(T - 300_000));
    clock.advance(10 * SECOND);
    ids.renew().unwrap();

    store.restore(backup);
    clock.advance(10 * SECOND);
    ids.renew().unwrap();
    let status = ids.lease_status().unwrap();
    assert_eq!((store.fence_ms(), status.node, status.clashes), (T + 60_000, 0, 0));
}

#[test]
fn a_backup_of_a_renewal_whose_reply_was_lost_is_no_copy() {
    let store = Map::default();
    let (clock, builder) = process(T, store.lease());
    let ids = builder.build().unwrap();
    clock.advance(10 * SECOND);
    store.loses_reply_to("node-0");
    ids.renew().unwrap_err();
    let backup = store.backup();
    ids.renew().unwrap();

    store.restore(backup);
    clock.advance(10 * SECOND);
    ids.renew().unwrap();
    let status = ids.lease_status().unwrap();
    assert_eq!((store.fence_ms(), status.node, status.clashes), (T + 81_000, 0, 0));
}

#[test]
fn a_system_clock_that_is_over_an_hour_ahead_of_the_stores_is_refused() {
    let build = |lease| Generator::builder().lease(lease).build();
    build(Map::showing(now() - HOUR_MS + 60_000).lease()).unwrap();

    let store = Map::showing(now() - HOUR_MS - 1);
    assert_fails(build(store.lease()), StoreRefused, &["more than an hour ahead"]);
    assert_fails(store.lease().fence(), StoreRefused, &["more than an hour ahead"]);
    build(store.lease().trust_clock()).unwrap();
    process(now(), store.lease()).1.build().unwrap();

    let (before, fence) = (now(), store.lease().trust_clock().fence().unwrap().unix_ms());
    assert!((before..=now()).contains(&(fence - 60_000)) && fence == store.fence_ms());
}

#[cfg(target_os = "linux")]
#[test]
fn a_renewal_on_a_clock_that_has_jumped_a_year_moves_no_mark() {
    let child = fork::fork(|| {
        let (store, year) = (Map::showing(now()), 365 * 24 * 3600 * SECOND);
        let ids = Generator::builder().lease(store.lease()).build().unwrap();
        let before = store.backup();
        snapshot::set_wall_forward(year);
        assert_fails(ids.renew(), StoreRefused, &["more than an hour ahead"]);
        assert!(ids.try_next_id().is_err() && store.backup() == before);

        snapshot::set_wall_back(year);
        ids.renew().unwrap();
        assert!(slot(ids.next_id().unwrap()).0 <= now());
        vec![]
    });
    child.join();
}

#[test]
fn a_holders_fence_counts_from_the_later_clock_unless_its_own_is_far_ahead() {
    let day_ms = 24 * HOUR_MS as i64;
    for (store_ahead_ms, is_trusted, counts_from_the_store) in [
        (day_ms, false, true),
        (-60_000, false, false),
        (-day_ms, false, true),
        (-day_ms, true, false),
    ] {
        let store = Map::showing(now());
        let lease = store.lease().time(100 * MS);
        let lease = if is_trusted { lease.trust_clock() } else { lease };
        let ids = Generator::builder().lease(lease).build().unwrap();
        let (before, store_now) = (now(), now().saturating_add_signed(store_ahead_ms));
        store.restore(Values::new());
        store.show(store_now);
        eventually(|| {
            let _ = ids.renew();
            (store.fence_ms() > 0).then_some(())
        });
        let from = if counts_from_the_store { store_now } else { before };
        let reach = Duration::from_millis(store.fence_ms() - from);
        assert!((100 * MS..40 * SECOND).contains(&reach), "{store_ahead_ms}: {reach:?}");
    }
}
