//! What an implementer of `Store` relies on, such as `Token`, `Claim::choose` and `Name`.

use std::sync::{Arc, Mutex};

use coreflake::lease::{
    Claim, Claimed, DirectoryStore, Fault, Hold, Lease, MemoryStore, Name, Record, Store,
};
use coreflake::{Error, ErrorKind, Timestamp};

use crate::support::*;
use crate::wrappers::pass_on;
use crate::{SECOND, manual_lease, process};

/// A memory store that records every claim that it receives.
#[derive(Default)]
struct Spy {
    store: MemoryStore,
    claims: Mutex<Vec<Claim>>,
}

impl Store for Spy {
    pass_on!(store: open, extend, release, list, survey, fence, has_lost);

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        self.claims.lock().unwrap().push(claim.clone());
        self.store.claim(claim)
    }
}

/// The claims of `count` holders that start at `T`.
fn claims(count: u32) -> Vec<Claim> {
    let spy = Arc::new(Spy::default());
    let lease = Lease::new(Arc::clone(&spy)).renew_manually();
    process(T, lease).1.build_per_core(count).unwrap();
    spy.claims.lock().unwrap().clone()
}

#[test]
fn a_token_is_128_random_bits_in_32_hex_digits() {
    let tokens: Vec<_> = claims(100).iter().map(|claim| claim.token.to_string()).collect();
    assert!(tokens.iter().all(|token| token.len() == 32));
    let bits = || tokens.iter().map(|token| u128::from_str_radix(token, 16).unwrap());
    let ever_set = bits().fold(0, |all, bits| all | bits);
    let always_set = bits().fold(u128::MAX, |all, bits| all & bits);
    assert_eq!((ever_set, always_set), (u128::MAX, 0));
    assert_distinct(tokens, 100);
}

#[test]
fn a_claim_passes_over_live_holders_and_marks_that_are_not_yet_past() {
    let records = [(0, T - 9, true), (1, T, false), (2, T - 1, false)]
        .map(|(node, mark, live)| Record::new(node, at(mark), "", live));
    let granted = Claimed::Granted { node: 2, previous_mark: at(T - 1) };
    let claim = Claim::new("default".parse().unwrap(), 0..=2, at(T), SECOND).unwrap();
    assert_eq!(claim.choose(&records), granted);
}

#[test]
fn a_store_behind_an_arc_gets_every_call() {
    let store = Arc::new(MemoryStore::new());
    let (clock, builder) = process(T, Lease::new(Arc::clone(&store)).holder("a").renew_manually());
    let ids = builder.node(0).build().unwrap();
    clock.advance(10 * SECOND);
    ids.renew().unwrap();
    let records = <Arc<_>>::list(&store, &"default".parse().unwrap());
    assert_eq!(records, Ok(vec![Record::new(0, at(T + 70_000), "a", true)]));
}

#[test]
fn a_name_stays_as_it_was_given() {
    let name: Name = "Orders_v2-eu.1".parse().unwrap();
    assert_eq!([name.as_str(), &name.to_string()], ["Orders_v2-eu.1"; 2]);
}

#[test]
fn a_lease_shows_its_settings_and_not_its_store() {
    let lease = manual_lease(&MemoryStore::new()).namespace("orders");
    assert_eq!(format!("{lease:?}"), r#"Lease { namespace: "orders", time: 60s, .. }"#);
}

#[test]
fn a_stores_author_can_make_requests_by_hand() {
    let memory = MemoryStore::new();
    let store: Box<dyn Store> = Box::new(memory.clone());
    manual_lease(&memory).create_namespace(coreflake::Layout::TWITTER).unwrap();
    let claim = Claim::new("default".parse().unwrap(), 3..=3, at(T), SECOND).unwrap();
    let granted = Claimed::Granted { node: 3, previous_mark: Timestamp::UNIX_EPOCH };
    assert_eq!(store.claim(&claim), Ok(granted));
    assert_eq!(store.extend(&Hold::new(&claim, 3), at(T)), Ok(true));
    assert_eq!(store.list(&claim.namespace), Ok(vec![Record::new(3, at(T + 1000), "", true)]));
    assert_eq!(process(T, Lease::new(store).within(3..=4)).1.build().unwrap().node(), 4);
}

#[test]
fn a_directory_store_shows_its_directory() {
    let directory = tempfile::tempdir().unwrap();
    let store = DirectoryStore::new(directory.path()).unwrap();
    assert_eq!(format!("{store:?}"), format!("DirectoryStore({:?})", directory.path()));
}

#[test]
fn a_memory_store_that_loses_its_records_keeps_its_fault() {
    let store = MemoryStore::new();
    store.set_fault(Some(Fault::Unreachable));
    store.lose_records();
    let error = store.list(&"orders".parse().unwrap()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::StoreUnavailable);
}
