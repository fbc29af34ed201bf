//! When a call waits for the renewal thread, and when it fails at once.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use coreflake::lease::{Fault, Hold, Lease, MemoryStore, Store};
use coreflake::{Clock, Error, ErrorKind, Generator, ManualClock, Timestamp};

use crate::support::*;
use crate::wrappers::pass_on;
use crate::{SECOND, lease, manual_lease, marks, process};

/// Long enough that no call in these tests gives up on a healthy store.
const PATIENCE: Duration = Duration::from_secs(3600);

#[test]
fn every_waiting_call_outlasts_a_jump_past_the_mark() {
    let (clock, builder) = process(T, Lease::new(MemoryStore::new()));
    let set = builder.max_wait(PATIENCE).build_per_core(2).unwrap();
    let ids = &set.generators()[0];
    let (mut handle, mut roaming) = (ids.handle(), set.roaming_handle());
    let calls: [&mut dyn FnMut() -> Result<(), Error>; 5] = [
        &mut || ids.next_id().map(drop),
        &mut || ids.reserve(3).map(drop),
        &mut || handle.next_id().map(drop),
        &mut || set.next_id().map(drop),
        &mut || roaming.next_id().map(drop),
    ];
    for call in calls {
        clock.advance(100 * SECOND);
        call().unwrap();
    }
}

#[test]
fn a_call_waits_for_a_change_of_node_and_the_status_counts_it() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, lease(&store));
    let ids = builder.max_wait(PATIENCE).build().unwrap();
    let _thief = process(T + 100_000, manual_lease(&store)).1.node(0).build().unwrap();
    clock.advance(100 * SECOND);
    assert_eq!(ids.layout().decode(ids.next_id().unwrap()).node(), 1);
    let status = eventually(|| ids.lease_status().filter(|status| status.node_changes > 0));
    assert_eq!((status.node_changes, status.failures), (1, 0));
}

#[test]
fn a_call_fails_at_once_after_a_failed_renewal_or_with_manual_renewal() {
    let store = MemoryStore::new();
    let leases = [lease(&store), manual_lease(&store)];
    let [(clock, with_thread), (manual_clock, manual)] = leases.map(|lease| {
        let (clock, builder) = process(T, lease);
        (clock, builder.max_wait(PATIENCE).build().unwrap())
    });
    store.set_fault(Some(Fault::Unreachable));
    clock.advance(100 * SECOND);
    manual_clock.advance(100 * SECOND);
    eventually(|| with_thread.lease_status().unwrap().last_error);
    for ids in [with_thread, manual] {
        assert_fails(ids.next_id(), ErrorKind::LeaseExpired, &[]);
        assert_eq!(ids.stats().waits, 0);
    }
}

#[test]
fn a_call_does_not_wait_for_an_error_that_no_renewal_cures() {
    let (clock, builder) = process(T, Lease::new(MemoryStore::new()));
    let ids = builder.max_rollback(Duration::ZERO).max_wait(20 * MS).build().unwrap();
    ids.next_id().unwrap();
    clock.step_back(SECOND);
    assert_fails(ids.next_id(), ErrorKind::ClockWentBack, &[]);
    assert_eq!(ids.stats().waits, 0);

    let (clock, builder) = process(T, manual_lease(&MemoryStore::new()));
    let set = builder.max_wait(20 * MS).build_per_core(2).unwrap();
    clock.advance(100 * SECOND);
    assert_fails(set.next_id(), ErrorKind::LeaseExpired, &[]);
    assert_eq!(set.generators()[0].stats().waits, 0);
}

#[test]
fn the_status_counts_renewals_and_failures() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, manual_lease(&store));
    let ids = builder.build().unwrap();
    for fault in [None, Some(Fault::Unreachable), Some(Fault::Unreachable), None, None] {
        store.set_fault(fault);
        clock.advance(10 * SECOND);
        assert_eq!(ids.renew().is_err(), fault.is_some());
    }
    ids.renew().unwrap();
    let status = ids.lease_status().unwrap();
    assert_eq!((status.renewals, status.failures, status.node_changes), (3, 2, 0));
}

/// Its renewals and releases hang while the test holds `gate`.
#[derive(Default)]
struct Hanging {
    store: MemoryStore,
    gate: Mutex<()>,
    has_released: AtomicBool,
}

impl Store for Hanging {
    pass_on!(store: open, claim, list, survey, fence, has_lost);

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        drop(self.gate.lock());
        self.store.extend(hold, mark)
    }
    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        drop(self.gate.lock());
        self.has_released.store(true, Ordering::Relaxed);
        self.store.release(hold, mark)
    }
}

#[test]
fn neither_a_call_nor_a_drop_waits_for_ever_on_a_store_that_hangs() {
    let store = Arc::new(Hanging::default());
    let (clock, builder) = process(T, Lease::new(Arc::clone(&store)));
    let ids: Generator = builder.max_wait(20 * MS).build().unwrap();
    let gate = store.gate.lock().unwrap();
    clock.advance(100 * SECOND);
    assert_fails(ids.next_id(), ErrorKind::LeaseExpired, &[]);
    assert!(ids.stats().waits > 0);

    drop(ids);
    assert!(!store.has_released.load(Ordering::Relaxed));
    drop(gate);
    eventually(|| store.has_released.load(Ordering::Relaxed).then_some(()));
}

/// Panics at the first reading after `panics` is set.
struct Flaky {
    clock: ManualClock,
    panics: Arc<AtomicBool>,
}

impl Clock for Flaky {
    fn wall(&self) -> Duration {
        assert!(!self.panics.swap(false, Ordering::Relaxed), "the test's clock panics on purpose");
        self.clock.wall()
    }
    fn monotonic(&self) -> Duration {
        self.clock.monotonic()
    }
}

#[test]
fn the_renewal_thread_survives_a_clock_that_panics() {
    let (store, clock, panics) = (MemoryStore::new(), ManualClock::new(at(T)), Arc::default());
    let flaky = Flaky { clock: clock.clone(), panics: Arc::clone(&panics) };
    let ids = Generator::builder().clock(flaky).lease(lease(&store)).build().unwrap();
    panics.store(true, Ordering::Relaxed);
    eventually(|| (!panics.load(Ordering::Relaxed)).then_some(()));
    clock.advance(100 * SECOND);
    eventually(|| ids.next_id().ok());
    drop(ids);
    assert_eq!(marks(&store), [(T + 100_000, false)]);
}
