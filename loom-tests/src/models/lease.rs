//! The grant against issuing. A lease lasts 100 ticks.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::{
    IS_SEARCH_SHORT, builder, explore, has_duplicate, layout, race, sabotaged, slot, with,
};
use crate::clock::Clock;
use crate::error::{Error, ErrorKind};
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::requests::{Claim, Claimed, Hold, Lapse, Record, Survey};
use crate::lease::contract::store::Store;
use crate::lease::health::Health;
use crate::lease::settings::Lease;
use crate::lease::stores::memory::{Fault, MemoryStore};
use crate::os;
use crate::snowflake::{Generator, Snowflake};
use crate::sync::Sabotage;
use crate::timestamp::Timestamp;

/// With 17 sequence bits, a handle's block holds two IDs.
fn claim(store: impl Store, at: u64) -> Generator {
    os::set_wall(at);
    let lease = Lease::new(store).time(Duration::from_millis(100)).renew_manually();
    builder(17).node(0).lease(lease).build().unwrap()
}

fn mark(store: &MemoryStore, node: usize) -> u64 {
    store.list(&"default".parse().unwrap()).unwrap()[node].mark.unix_ms()
}

/// The tick, node and sequence.
type Id = (u64, u32, u32);

/// Two IDs from a block or from a handle, less those refused with `refusal`.
fn take_two(ids: &Generator, through_a_handle: bool, refusal: ErrorKind) -> Vec<Id> {
    let check = |error: &Error| assert_eq!(error.kind(), refusal, "{error}");
    let taken: Vec<Snowflake> = if through_a_handle {
        let mut local = ids.handle();
        (0..2).map_while(|_| local.try_next_id().inspect_err(check).ok()).collect()
    } else {
        ids.try_reserve(2).inspect_err(check).into_iter().flatten().collect()
    };
    let parts = taken.into_iter().map(|id| ids.layout().decode(id));
    parts.map(|parts| (parts.unix_ms(), parts.node(), parts.sequence())).collect()
}

/// Acknowledges an extension before it is durable, as if the grant were published first.
struct Forgetful(MemoryStore);

impl Store for Forgetful {
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error> {
        self.0.open(name, proposed)
    }
    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        self.0.claim(claim)
    }
    fn extend(&self, _: &Hold, _: Timestamp) -> Result<bool, Error> {
        Ok(true)
    }
    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        self.0.release(hold, mark)
    }
    fn list(&self, name: &Name) -> Result<Vec<Record>, Error> {
        self.0.list(name)
    }
    fn survey(&self, name: &Name) -> Result<Option<Survey>, Error> {
        self.0.survey(name)
    }
    fn fence(&self, name: &Name, until: Timestamp) -> Result<(), Error> {
        self.0.fence(name, until)
    }
    fn has_lost(&self, lapse: &Lapse) -> Result<bool, Error> {
        self.0.has_lost(lapse)
    }
}

/// What a thread does while the mark is extended.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Renews,
    RenewsAndThenReserves,
    Reserves,
    UsesAHandle,
}

/// The mark is 110, and all threads read 111. Gives each thread's IDs, and whether the store's
/// mark covered them when the thread had them.
fn extension<S: Store, const THREADS: usize>(
    wrap: fn(MemoryStore) -> S,
    roles: [Role; THREADS],
) -> BTreeSet<Vec<(Vec<Id>, bool)>> {
    explore(move || {
        let store = MemoryStore::new();
        let ids = claim(wrap(store.clone()), 10);
        let shared = ids.clone();
        race(THREADS, move |thread| {
            os::set_wall(111);
            let role = roles[thread];
            if matches!(role, Role::Renews | Role::RenewsAndThenReserves) {
                shared.renew().unwrap();
            }
            if role == Role::Renews {
                return (vec![], true);
            }
            let taken = take_two(&shared, role == Role::UsesAHandle, ErrorKind::LeaseExpired);
            let covered = taken.iter().all(|id| id.0 <= mark(&store, 0));
            (taken, covered)
        })
    })
}

const NONE: &[Id] = &[];
const LOW: &[Id] = &[(111, 0, 0), (111, 0, 1)];
const HIGH: &[Id] = &[(111, 0, 2), (111, 0, 3)];
/// A new handle reserves four IDs.
const AFTER_A_HANDLE: &[Id] = &[(111, 0, 4), (111, 0, 5)];

fn all_covered<const THREADS: usize>(
    outcomes: &[[&[Id]; THREADS]],
) -> BTreeSet<Vec<(Vec<Id>, bool)>> {
    outcomes.iter().map(|threads| threads.map(|ids| (ids.to_vec(), true)).to_vec()).collect()
}

#[test]
fn no_id_passes_the_mark_until_the_extension_is_recorded() {
    for (caller, later) in [(Role::UsesAHandle, AFTER_A_HANDLE), (Role::Reserves, HIGH)] {
        let outcomes = extension(|store| store, [Role::RenewsAndThenReserves, caller]);
        assert_eq!(outcomes, all_covered(&[[LOW, NONE], [LOW, HIGH], [later, LOW]]));
    }
}

/// A full search takes far too long. The model above has one, with one of the callers renewing.
#[test]
#[ignore = "it is slow, so only .ci/extras runs it"]
fn no_id_of_two_callers_passes_the_mark_until_the_extension_is_recorded() {
    let roles = [Role::Renews, Role::UsesAHandle, Role::Reserves];
    let outcomes = with(&IS_SEARCH_SHORT, || extension(|store| store, roles));
    let expected = [[NONE, NONE], [LOW, NONE], [NONE, LOW], [LOW, AFTER_A_HANDLE], [HIGH, LOW]];
    assert_eq!(outcomes, all_covered(&expected.map(|[handle, block]| [NONE, handle, block])));
}

/// The other models have a clock of their own, which keeps a single call off its fast path.
#[test]
fn a_single_call_on_the_system_clock_waits_for_the_extension_too() {
    let outcomes = explore(|| {
        os::set_wall(10);
        let store = MemoryStore::new();
        let lease = Lease::new(store.clone()).time(Duration::from_millis(100)).renew_manually();
        let ids = Generator::builder().layout(layout(17)).node(0).lease(lease).build().unwrap();
        let shared = ids.clone();
        race(2, move |thread| {
            os::set_wall(111);
            if thread == 0 {
                shared.renew().unwrap();
            }
            let taken = shared.try_next_id().ok().map(|id| slot(&shared, id));
            assert!(taken.is_none_or(|(tick, _)| tick <= mark(&store, 0)));
            taken.map(|(_, sequence)| sequence)
        })
    });
    let expected = [[Some(0), None], [Some(0), Some(1)], [Some(1), Some(0)]];
    assert_eq!(outcomes, expected.map(Vec::from).into());
}

#[test]
fn control_a_grant_before_the_record_passes_the_mark() {
    let outcomes = extension(Forgetful, [Role::Renews, Role::UsesAHandle]);
    assert!(outcomes.iter().flatten().any(|(_, covered)| !covered));
}

/// Gives whether the status shows an error, and whether it shows the lease as run out.
#[test]
fn a_status_never_shows_a_recovery_without_its_time() {
    let outcomes = explore(|| {
        let store = MemoryStore::new();
        let ids = claim(store.clone(), 10);
        os::set_wall(111);
        store.set_fault(Some(Fault::Unreachable));
        ids.renew().unwrap_err();
        store.set_fault(None);

        let shared = ids.clone();
        let threads = race(2, move |thread| {
            os::set_wall(111);
            if thread == 0 {
                shared.renew().unwrap();
            }
            let status = shared.lease_status().unwrap();
            (status.last_error.is_some(), status.time_left.is_zero())
        });
        threads[1]
    });
    assert_eq!(outcomes, [(true, true), (true, false), (false, false)].into());
}

/// A release beside a handle at 20 and, on a third thread, a block at 30. Gives the ticks issued,
/// and the mark left.
fn release(thread_count: usize) -> BTreeSet<(Vec<u64>, u64)> {
    explore(move || {
        let store = MemoryStore::new();
        let ids = claim(store.clone(), 10);
        let shared = ids.clone();
        let threads = race(thread_count, move |thread| {
            os::set_wall([10, 20, 30][thread]);
            if thread == 0 {
                shared.release().unwrap();
                return vec![];
            }
            take_two(&shared, thread == 1, ErrorKind::LeaseReleased)
        });
        assert!(!has_duplicate(threads.concat()));
        (threads.concat().iter().map(|id| id.0).collect(), mark(&store, 0))
    })
}

#[test]
fn a_release_leaves_the_mark_at_the_last_id() {
    assert_eq!(release(2), [(vec![], 0), (vec![20, 20], 20)].into());
}

#[test]
#[ignore = "it takes half a minute, so only .ci/extras runs it"]
fn a_release_leaves_the_mark_at_the_last_id_of_two_callers() {
    let expected = [
        (vec![], 0),
        (vec![20, 20], 20),
        (vec![30, 30], 30),
        (vec![20, 20, 30, 30], 30),
        (vec![30, 30, 30, 30], 30),
    ];
    assert_eq!(release(3), expected.into());
}

#[test]
fn control_a_release_without_closing_leaves_ids_above_the_mark() {
    let outcomes = sabotaged(Sabotage::FetchOrOnlyLoads, || release(2));
    assert!(outcomes.iter().any(|(ticks, mark)| ticks.iter().any(|tick| tick > mark)));
}

/// The renewal thread extends the mark from 110 to 150, while another thread makes a call at 120
/// and then releases. Gives the tick issued, the mark left, and whether the store still counts the holder as live.
///
/// Loom's condition variable never times out. So if the release failed to wake the thread, loom
/// would report that the last drop waits for ever.
fn renewal_beside_a_release() -> BTreeSet<(Option<u64>, u64, bool)> {
    explore(|| {
        os::FIRST_WALL.set(Duration::from_millis(50));
        os::set_wall(10);
        let store = MemoryStore::new();
        let lease = Lease::new(store.clone()).time(Duration::from_millis(100));
        let ids = builder(17).node(0).lease(lease).build().unwrap();

        os::set_wall(120);
        let tick = ids.try_next_id().ok().map(|id| ids.layout().decode(id).unix_ms());
        ids.release().unwrap();
        // The drop only waits for the thread, so its timing is not worth exploring.
        loom::stop_exploring();
        drop(ids);
        let record = &store.list(&"default".parse().unwrap()).unwrap()[0];
        (tick, record.mark.unix_ms(), record.live)
    })
}

#[test]
fn a_renewal_never_outlasts_a_release() {
    assert_eq!(renewal_beside_a_release(), [(None, 0, false), (Some(120), 120, false)].into());
}

/// One clock for all the threads of a model.
struct CommonClock(Arc<AtomicU64>);

impl Clock for CommonClock {
    fn wall(&self) -> Duration {
        Duration::from_millis(self.0.load(Relaxed))
    }

    fn monotonic(&self) -> Duration {
        os::monotonic()
    }
}

/// The clock passes the mark of 110, at any point of the renewal thread's first turn or after it.
/// Loom's condition variable never times out, so only the waiting call can wake that thread again.
#[test]
fn a_waiting_call_wakes_the_renewal_thread_and_gets_its_id() {
    let model = || {
        let time = Arc::new(AtomicU64::new(10));
        let store = MemoryStore::new();
        let lease = Lease::new(store.clone()).time(Duration::from_millis(100));
        let builder = builder(17).clock(CommonClock(Arc::clone(&time))).lease(lease);
        let ids = builder.max_wait(Duration::from_millis(20)).build().unwrap();

        loom::thread::yield_now();
        time.store(111, Relaxed);
        let tick = slot(&ids, ids.next_id().unwrap()).0;
        let outcome = (tick, mark(&store, 0), ids.stats().waits > 0);
        // The drop only waits for the thread, so its timing is not worth exploring.
        loom::stop_exploring();
        outcome
    };
    let outcomes = with(&os::DOES_SLEEP_YIELD, || with(&IS_SEARCH_SHORT, || explore(model)));
    assert!(outcomes.contains(&(111, 211, true)), "{outcomes:?}");
    assert!(outcomes.iter().all(|&(tick, mark, _)| (tick, mark) == (111, 211)), "{outcomes:?}");
}

/// The store loses the record of node 0, and a newcomer takes the node. Its holder notices at 30,
/// while a thread whose clock reads 31 makes two calls. Gives whether each call got IDs.
#[test]
fn calls_stop_for_good_once_a_newcomer_is_found_on_the_node() {
    let outcomes = explore(|| {
        let store = MemoryStore::new();
        let ids = claim(store.clone(), 10);
        store.lose_records();
        let _newcomer = claim(store, 20);

        let shared = ids.clone();
        let mut threads = race(2, move |thread| {
            os::set_wall([30, 31][thread]);
            if thread == 0 {
                assert_eq!(shared.renew().unwrap_err().kind(), ErrorKind::NoFreeNode);
                return vec![];
            }
            [true, false].map(|handle| take_two(&shared, handle, ErrorKind::LeaseExpired)).to_vec()
        });
        os::set_wall(32);
        assert_eq!(take_two(&ids, false, ErrorKind::LeaseExpired), []);
        Vec::from_iter(threads.remove(1).iter().map(|taken| !taken.is_empty()))
    });
    assert_eq!(outcomes, [vec![false, false], vec![true, false], vec![true, true]].into());
}

/// A forked child reads the latest error while its parent's thread replaces it.
#[test]
fn a_child_never_sees_the_kind_of_one_error_with_the_message_of_another() {
    let outcomes = explore(|| {
        let health = Health::new();
        health.set_last_error(Some(&Error::fixed(ErrorKind::StoreUnavailable, "old")));
        let mut seen = race(2, move |thread| {
            if thread == 0 {
                // Loom does not model the message's words, so this gives it a place to switch threads.
                loom::thread::yield_now();
                health.set_last_error(Some(&Error::fixed(ErrorKind::StoreRefused, "new")));
                return None;
            }
            health.last_error()
        });
        format!("{:?}", seen.remove(1).unwrap())
    });
    let torn = "StoreUnavailable: the parent process could not renew the lease";
    let expected = ["StoreUnavailable: old", torn, "StoreRefused: new"];
    assert_eq!(outcomes, expected.map(String::from).into());
}

#[test]
fn a_call_never_fails_because_a_replacement_stopped_the_old_lease() {
    let outcomes = explore(|| {
        // Loom drops its statics after the model has ended, which is too late to drop a lease.
        let old = std::mem::ManuallyDrop::new(claim(MemoryStore::new(), 10));
        crate::snowflake::install(Generator::clone(&old)).unwrap();
        let new = builder(17).node(1).max_lead(Duration::from_millis(2)).build().unwrap();
        let mut threads = race(2, move |thread| {
            os::set_wall(20);
            if thread == 0 {
                crate::snowflake::reinstall(new.clone());
                return None;
            }
            Some(new.layout().decode(crate::snowflake::try_next_id().unwrap()).node())
        });
        threads.remove(1)
    });
    assert_eq!(outcomes, [Some(0), Some(1)].into());
}
