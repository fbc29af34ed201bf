//! A set of leased nodes on a slow store. These tests run in real time.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::thread;

use coreflake::lease::{Claim, Claimed, Hold, Lease, MemoryStore, Store};
use coreflake::{Error, ErrorKind, Generator, Timestamp};

use crate::support::*;
use crate::wrappers::{InOrder, pass_on};
use crate::{SECOND, manual_lease, marks};

/// Calls `before` ahead of each claim, extension and release, with the node that the request is about.
struct Delayed<Before> {
    store: InOrder<MemoryStore>,
    before: Before,
}

impl<Before: Fn(Option<u32>) + Send + Sync + 'static> Store for Delayed<Before> {
    pass_on!(store: open, list, survey, fence, has_lost);

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        (self.before)(None);
        self.store.claim(claim)
    }
    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        (self.before)(Some(hold.node));
        self.store.extend(hold, mark)
    }
    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        (self.before)(Some(hold.node));
        self.store.release(hold, mark)
    }
}

/// Renewing the 32 nodes one after another would take longer than the lease lasts.
#[test]
fn one_hung_request_expires_only_its_own_node() {
    static IS_HUNG: AtomicBool = AtomicBool::new(false);
    let before = |node| {
        thread::sleep(200 * MS);
        while node == Some(0) && IS_HUNG.load(SeqCst) {
            thread::sleep(MS);
        }
    };
    let store = MemoryStore::new();
    let lease = Lease::new(Delayed { store: InOrder(store.clone()), before }).time(5 * SECOND);
    let set = Generator::builder().lease(lease).build_per_core(32).unwrap();

    let (hung, others) = set.generators().split_first().unwrap();
    IS_HUNG.store(true, SeqCst);
    // After one whole lease time, a node only works if it was renewed during the hang.
    thread::sleep(5 * SECOND + 500 * MS);
    let outcomes: Vec<_> = others.iter().map(Generator::try_next_id).collect();
    let (expired, from_the_set) = (hung.try_next_id(), set.next_id());
    IS_HUNG.store(false, SeqCst);

    assert_fails(expired, ErrorKind::LeaseExpired, &["node 0"]);
    assert_distinct(outcomes.into_iter().map(Result::unwrap).collect(), 31);
    assert_eq!(set.generators()[0].layout().decode(from_the_set.unwrap()).node(), 1);
    eventually(|| hung.try_next_id().ok());
    set.release().unwrap();
    assert!(marks(&store).iter().all(|&(_, is_held)| !is_held));
}

/// No release returns until four have begun, so releasing them in turn would never end.
#[test]
fn four_nodes_of_a_set_are_released_at_the_same_time() {
    let (store, all_four) = (MemoryStore::new(), Barrier::new(4));
    let before = move |node: Option<u32>| {
        if node.is_some() {
            all_four.wait();
        }
    };
    let lease =
        Lease::new(Arc::new(Delayed { store: InOrder(store.clone()), before })).renew_manually();
    let set = Generator::builder().lease(lease).build_per_core(12).unwrap();
    let release = thread::spawn(move || set.release());
    eventually(|| release.is_finished().then_some(()));
    assert_eq!(release.join().unwrap(), Ok(()));
    assert_eq!(marks(&store), [(0, false); 12]);
}

#[test]
fn a_released_set_says_so() {
    let set = Generator::builder().lease(manual_lease(&MemoryStore::new())).build_per_core(2);
    let set = set.unwrap();
    set.release().unwrap();
    assert_fails(set.next_id(), ErrorKind::LeaseReleased, &[]);
    assert_fails(set.roaming_handle().next_id(), ErrorKind::LeaseReleased, &[]);
}
