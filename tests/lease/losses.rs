//! A store that loses its records, and the fence that keeps newcomers off them.

use coreflake::lease::{Fault, MemoryStore, Namespace, Store};
use coreflake::{ErrorKind, Layout};

use crate::support::*;
use crate::{SECOND, manual_lease, marks, process};

fn recorded(store: &MemoryStore) -> (Option<Namespace>, u64) {
    let survey = store.survey(&"default".parse().unwrap()).unwrap().unwrap();
    (survey.namespace, survey.fence.unix_ms())
}

#[test]
fn a_holder_restores_its_namespace_a_fence_and_its_own_node() {
    let store = MemoryStore::new();
    let namespace =
        manual_lease(&store).namespace_nodes(256..=511).create_namespace(Layout::TWITTER);
    let (clock, builder) = process(T, manual_lease(&store).existing());
    let [_lower, ids] = [(); 2].map(|()| builder.clone().build().unwrap());

    store.lose_records();
    clock.advance(10 * SECOND);
    ids.renew().unwrap();
    assert_eq!(recorded(&store), (namespace.ok(), T + 71_000));
    assert_eq!(marks(&store), [(T + 70_000, true)]);
    let parts = Layout::TWITTER.decode(ids.next_id().unwrap());
    assert_eq!((parts.node(), parts.unix_ms()), (257, T + 10_000));
    assert_eq!(ids.lease_status().unwrap().node_changes, 0);

    // Node 256 has no record, but its holder may be using it.
    let newcomer = |time| process(time, manual_lease(&store)).1.build();
    assert_eq!(newcomer(T + 71_000).unwrap_err().kind(), ErrorKind::NoFreeNode);
    assert_eq!(newcomer(T + 71_001).unwrap().node(), 256);
}

#[test]
fn a_holder_stops_at_once_if_a_newcomer_has_its_node() {
    let store = MemoryStore::new();
    manual_lease(&store).namespace_nodes(8..=9).create_namespace(Layout::TWITTER).unwrap();
    let (clock, builder) = process(T, manual_lease(&store));
    let ids = builder.build().unwrap();

    store.lose_records();
    let (own_clock, newcomer) = process(T + 5000, manual_lease(&store).time(600 * SECOND));
    let newcomer = newcomer.node(8).build().unwrap();
    clock.advance(10 * SECOND);
    assert_fails(ids.renew(), ErrorKind::NoFreeNode, &["IDs may have been repeated on node 8"]);
    clock.advance(SECOND);
    assert_fails(ids.try_next_id(), ErrorKind::LeaseExpired, &["IDs may have been repeated"]);

    // The newcomer hears of it at its next renewal, and keeps the node.
    own_clock.advance(100 * SECOND);
    newcomer.renew().unwrap();
    let status = newcomer.lease_status().unwrap();
    assert_fails(
        status.last_error.map_or(Ok(()), Err),
        ErrorKind::NodeShared,
        &["repeated on node 8"],
    );
    assert_eq!((status.clashes, ids.lease_status().unwrap().clashes), (1, 1));
    newcomer.next_id().unwrap();

    // The namespace now has all the layout's nodes, but the holder keeps to those that it knew.
    clock.advance(55 * SECOND);
    assert!(ids.renew().unwrap_err().to_string().contains("fenced until"));
    clock.advance(6 * SECOND);
    ids.renew().unwrap();
    assert_eq!(Layout::TWITTER.decode(ids.next_id().unwrap()).node(), 9);
}

#[test]
fn a_holder_reports_a_newcomer_that_has_come_and_gone() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, manual_lease(&store));
    let ids = builder.build().unwrap();
    store.lose_records();
    process(T + 5000, manual_lease(&store)).1.build().unwrap().next_id().unwrap();
    clock.advance(10 * SECOND);
    ids.renew().unwrap();
    assert_eq!((ids.lease_status().unwrap().clashes, ids.node()), (1, 0));
}

#[test]
fn a_holder_whose_lease_ran_out_waits_for_the_fence_like_a_newcomer() {
    for is_record_lost in [true, false] {
        let store = MemoryStore::new();
        let (clock, builder) = process(T, manual_lease(&store));
        let ids = builder.build().unwrap();
        match is_record_lost {
            true => store.lose_records(),
            false => manual_lease(&store).fence_until(at(T + 122_000)).unwrap(),
        }
        clock.advance(61 * SECOND);
        assert_eq!(ids.renew().unwrap_err().kind(), ErrorKind::NoFreeNode);
        assert_eq!(ids.try_next_id().unwrap_err().kind(), ErrorKind::LeaseExpired);

        clock.advance(61 * SECOND);
        assert_fails(ids.renew(), ErrorKind::NoFreeNode, &["fenced until"]);
        clock.advance(SECOND);
        ids.renew().unwrap();
        // Not even a clock that steps back can enter the fenced time.
        clock.set_wall(at(T + 100_000));
        assert!(Layout::TWITTER.decode(ids.next_id().unwrap()).unix_ms() > T + 122_000);
    }
}

#[test]
fn a_lease_has_run_out_as_soon_as_either_clock_says_so() {
    for (wall_ms, monotonic_ms, is_current) in
        [(60_000, 59_999, true), (60_001, 0, false), (10_000, 60_000, false)]
    {
        let store = MemoryStore::new();
        let (clock, builder) = process(T, manual_lease(&store));
        let ids = builder.build().unwrap();
        store.lose_records();
        clock.set_wall(at(T + wall_ms));
        clock.set_monotonic(monotonic_ms * MS);
        assert_eq!(ids.renew().is_ok(), is_current, "{wall_ms} {monotonic_ms}");
    }
}

#[test]
fn the_fence_covers_the_holders_lead() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, manual_lease(&store));
    let ids = builder.max_lead(5 * SECOND).build().unwrap();
    store.lose_records();
    clock.advance(10 * SECOND);
    ids.renew().unwrap();
    assert_eq!(recorded(&store).1, T + 76_000);
}

#[test]
fn holders_that_wake_long_after_a_loss_set_no_second_fence() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, manual_lease(&store));
    let [awake, frozen] = [(); 2].map(|()| builder.clone().build().unwrap());
    store.lose_records();
    clock.advance(10 * SECOND);
    awake.renew().unwrap();

    clock.advance(3600 * SECOND);
    frozen.renew().unwrap();
    assert_eq!(recorded(&store).1, T + 71_000);
}

#[test]
fn the_fence_covers_marks_from_before_a_step_back() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, manual_lease(&store));
    let ids = builder.build().unwrap();
    store.lose_records();
    clock.advance(10 * SECOND);
    clock.set_wall(at(T - 300_000));
    ids.renew().unwrap();
    assert_eq!((recorded(&store).1, marks(&store)), (T + 60_000, vec![(T + 60_000, true)]));
}

#[test]
fn a_handover_sets_no_fence() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, manual_lease(&store));
    let ids = builder.build().unwrap();
    let _successor = process(T + 61_000, manual_lease(&store)).1.build().unwrap();
    clock.advance(10 * SECOND);
    ids.renew().unwrap();
    assert_eq!((ids.next_id().is_ok(), recorded(&store).1), (true, 0));
}

#[test]
fn a_restore_that_fails_is_tried_again_while_ids_flow() {
    let store = MemoryStore::new();
    let (clock, builder) = process(T, manual_lease(&store));
    let ids = builder.build().unwrap();
    store.lose_records();
    store.set_fault(Some(Fault::LostReply));
    clock.advance(10 * SECOND);
    assert_eq!(ids.renew().unwrap_err().kind(), ErrorKind::StoreUnavailable);
    ids.next_id().unwrap();

    store.set_fault(None);
    ids.renew().unwrap();
    ids.release().unwrap();
    assert_eq!(marks(&store), [(T + 10_000, false)]);
}

#[test]
fn existing_never_creates_a_namespace() {
    let store = MemoryStore::new();
    let lease = manual_lease(&store).namespace_nodes(8..=9).existing();
    let advice = "`coreflake init --namespace default --layout sonyflake --nodes 8-9`";
    assert_fails(
        process(T, lease).1.layout(Layout::SONYFLAKE).build(),
        ErrorKind::StoreRefused,
        &[advice],
    );
    assert_eq!(recorded(&store), (None, 0));
}
