//! The one move of a young namespace's holders, down to the lower half of the nodes.

use coreflake::lease::{Claim, Claimed, Fault, Lease, MemoryStore, Store};
use coreflake::{Error, ErrorKind, Generator, Layout, ManualClock};

use crate::choice::on_nodes;
use crate::support::*;
use crate::wrappers::pass_on;
use crate::{SECOND, marks, process};

#[test]
fn a_holder_moves_down_once_with_no_gap_no_lead_and_no_alert() {
    let store = MemoryStore::new();
    let (clock, builder) = on_nodes(&store, 1);
    let ids = builder.max_rollback(std::time::Duration::ZERO).build().unwrap();
    let (mut local, mut all, mut nodes) = (ids.handle(), Vec::new(), Vec::new());
    for second in 1..=300 {
        clock.advance(SECOND);
        ids.renew().unwrap();
        all.extend([ids.try_next_id().unwrap(), local.try_next_id().unwrap()]);
        assert_eq!(slot(*all.last().unwrap()).0, T + second * 1000);
        nodes.push(ids.node());
    }
    assert_increasing(&all);
    assert_eq!(nodes, [[1; 69].as_slice(), &[0; 231]].concat());
    assert_eq!(marks(&store), [(T + 360_000, true), (T + 69_000, false)]);
    let status = ids.lease_status().unwrap();
    assert_eq!((status.node_changes, status.failures, ids.stats().steps_back), (0, 0, 0));
}

/// A holder that the store has forgotten may have used that very tick.
#[test]
fn a_move_waits_until_the_last_tick_of_the_wait_is_over() {
    for (after_ms, records) in [(61_000, 1), (61_001, 2)] {
        let store = MemoryStore::new();
        let (clock, builder) = on_nodes(&store, 1);
        let ids = builder.build().unwrap();
        for time in [T + 50_000, T + after_ms] {
            clock.set_wall(at(time));
            ids.renew().unwrap();
        }
        assert_eq!((marks(&store).len(), next_time_and_node(&ids).0), (records, after_ms));
    }
}

/// A holder on node 1 that has issued an ID in this tick, and has just claimed node 0.
fn in_the_middle_of_a_move(store: &MemoryStore) -> (ManualClock, Generator) {
    let (clock, builder) = on_nodes(store, 1);
    let ids = builder.build().unwrap();
    clock.advance(50 * SECOND);
    ids.renew().unwrap();
    clock.advance(20 * SECOND);
    ids.next_id().unwrap();
    ids.renew().unwrap();
    assert_eq!(marks(store), [(T + 130_000, true); 2]);
    (clock, ids)
}

fn next_time_and_node(ids: &Generator) -> (u64, u32) {
    let parts = ids.layout().decode(ids.try_next_id().unwrap());
    assert_eq!(parts.node(), ids.node());
    (parts.unix_ms() - T, parts.node())
}

#[test]
fn calls_finish_their_tick_on_the_old_node_and_need_no_renewal_to_take_the_new_one_up() {
    let store = MemoryStore::new();
    let (clock, ids) = in_the_middle_of_a_move(&store);
    assert_eq!(next_time_and_node(&ids), (70_000, 1));
    clock.advance(MS);
    assert_eq!(next_time_and_node(&ids), (70_001, 0));
    ids.renew().unwrap();
    assert_eq!(marks(&store), [(T + 130_000, true), (T + 70_001, false)]);
}

#[test]
fn a_move_brings_no_early_renewal() {
    let (_, ids) = in_the_middle_of_a_move(&MemoryStore::new());
    let before = ids.lease_status().unwrap().renewals;
    ids.renew().unwrap();
    assert_eq!(ids.lease_status().unwrap().renewals, before);
}

#[test]
fn a_release_in_the_middle_of_a_move_hands_both_nodes_back() {
    let store = MemoryStore::new();
    let (_, ids) = in_the_middle_of_a_move(&store);
    store.set_fault(Some(Fault::Unreachable));
    ids.release().unwrap_err();
    store.set_fault(None);
    ids.release().unwrap();
    assert_eq!(marks(&store), [(T + 70_000, false); 2]);
}

#[test]
fn a_move_outlasts_a_step_back_that_keeps_calls_in_their_tick() {
    let store = MemoryStore::new();
    let (clock, ids) = in_the_middle_of_a_move(&store);
    clock.step_back(100 * SECOND);
    for _ in 0..10 {
        clock.advance(10 * SECOND);
        ids.renew().unwrap();
        assert_eq!(next_time_and_node(&ids), (70_000, 1));
    }
    clock.advance(MS);
    ids.renew().unwrap();
    assert_eq!(marks(&store), [(T + 130_000, true), (T + 70_000, false)]);
    assert_eq!(next_time_and_node(&ids), (70_001, 0));
}

#[test]
fn a_wipe_in_the_middle_of_a_move_leaves_the_holder_on_its_new_node() {
    let store = MemoryStore::new();
    let (clock, ids) = in_the_middle_of_a_move(&store);
    store.lose_records();
    clock.step_back(10 * SECOND);
    clock.advance(10 * SECOND);
    ids.renew().unwrap();
    assert_eq!(marks(&store), [(T + 130_000, true)]);
    clock.advance(MS);
    assert_eq!(next_time_and_node(&ids), (70_001, 0));
}

#[test]
fn a_wipe_just_before_the_claim_calls_the_move_off() {
    /// Before a claim on the lower half, it is wiped and a newcomer creates the namespace again.
    struct Wiped(MemoryStore);
    impl Store for Wiped {
        pass_on!(0: open, extend, release, list, survey, fence, has_lost);

        fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
            if claim.candidates == (0..=0) {
                self.0.lose_records();
                Lease::new(self.0.clone())
                    .namespace_nodes(0..=1)
                    .create_namespace(Layout::TWITTER)?;
            }
            self.0.claim(claim)
        }
    }
    let store = MemoryStore::new();
    let lease = Lease::new(Wiped(store.clone())).namespace_nodes(0..=1).renew_manually();
    let (clock, builder) = process(T, lease);
    let ids = builder.build().unwrap();
    let _lower = on_nodes(&store, 1).1.build().unwrap();
    for step in [50, 20] {
        clock.advance(step * SECOND);
        ids.renew().unwrap();
    }
    assert_eq!(next_time_and_node(&ids), (70_000, 1));
    assert_eq!(marks(&store), [(0, false), (T + 130_000, true)]);
    assert_fails(
        process(T + 70_000, Lease::new(store)).1.build(),
        ErrorKind::NoFreeNode,
        &["fenced"],
    );
}

#[test]
fn a_move_takes_no_id_from_the_tick_after_one_that_was_used_up() {
    let (clock, ids) = in_the_middle_of_a_move(&MemoryStore::new());
    assert_eq!(ids.try_reserve(4096).unwrap().len(), 4095);
    clock.advance(MS);
    ids.renew().unwrap();
    assert_eq!((ids.try_reserve(4096).unwrap().len(), ids.node()), (4096, 0));
}

/// A holder that has used up its tick at `time` in the middle of a move, which a wipe has then ended.
fn hurried_off_a_used_up_tick(layout: Layout, time: u64) -> (ManualClock, Generator) {
    let store = MemoryStore::new();
    let (clock, builder) = on_nodes(&store, 1);
    clock.set_wall(at(time - 70_000));
    let ids = builder.layout(layout).build().unwrap();
    clock.advance(50 * SECOND);
    ids.renew().unwrap();
    clock.advance(20 * SECOND);
    assert_eq!(ids.try_reserve(1 << 22).unwrap().len() as u64, layout.ids_per_tick());
    ids.renew().unwrap();
    assert_eq!(ids.node(), 1);
    store.lose_records();
    clock.step_back(10 * SECOND);
    clock.advance(10 * SECOND);
    ids.renew().unwrap();
    (clock, ids)
}

/// Otherwise the shared word would get back the value that it had before the move, and a call that was
/// paused since then could not tell that the node has changed.
#[test]
fn a_move_that_must_end_in_a_used_up_tick_skips_an_id_of_the_next() {
    let (clock, ids) = hurried_off_a_used_up_tick(Layout::TWITTER, T);
    clock.advance(MS);
    assert_eq!((slot(ids.try_next_id().unwrap()), ids.node()), ((T + 1, 1), 0));
}

/// With one bit for the node, the slot after the layout's last is the flag that marks a move.
#[test]
fn a_move_that_must_end_in_the_layouts_last_tick_does_not_open_it_again() {
    let layout: Layout = "time=41,node=1,seq=21,epoch=0".parse().unwrap();
    let (_, ids) = hurried_off_a_used_up_tick(layout, (1 << 41) - 1);
    assert_eq!((ids.node(), ids.try_next_id().ok()), (0, None));
}

#[test]
fn a_move_passes_over_a_node_whose_mark_lies_in_the_current_tick() {
    let store = MemoryStore::new();
    let (clock, builder) = on_nodes(&store, 1);
    let ids = builder.layout(Layout::SONYFLAKE).build().unwrap();
    clock.advance(50 * SECOND);
    ids.renew().unwrap();
    clock.advance(20 * SECOND + 5 * MS);
    Lease::new(store.clone()).fence_until(at(T + 70_002)).unwrap();
    ids.renew().unwrap();
    assert_eq!(next_time_and_node(&ids), (70_000, 1));
    clock.advance(10 * SECOND);
    ids.renew().unwrap();
    assert_eq!(next_time_and_node(&ids), (80_000, 0));
}

/// The layout has all 63 bits in its slots, so none is free to mark a move.
#[test]
fn a_layout_without_a_node_can_be_leased_to_its_end() {
    let layout: Layout = "time=41,node=0,seq=22,epoch=0".parse().unwrap();
    let store = MemoryStore::new();
    let (clock, builder) = on_nodes(&store, 0);
    let ids = builder.layout(layout).build().unwrap();
    let first = ids.next_id().unwrap();
    clock.advance(100 * SECOND);
    ids.renew().unwrap();
    assert!(first.to_u64() >> 62 == 1 && ids.next_id().unwrap() > first);
    ids.release().unwrap();
    assert_eq!(marks(&store), [(T + 100_000, false)]);
}

#[test]
fn a_holder_stays_up_while_the_lower_half_is_full_or_the_store_is_down() {
    let store = MemoryStore::new();
    let (clock, builder) = on_nodes(&store, 1);
    let [upper, lower] = [(); 2].map(|()| builder.clone().build().unwrap());
    let run = |holders: &[&Generator]| {
        for _ in 0..12 {
            clock.advance(10 * SECOND);
            holders.iter().for_each(|ids| ids.renew().unwrap());
        }
        upper.node()
    };
    assert_eq!(run(&[&upper, &lower]), 1);
    lower.release().unwrap();
    store.set_fault(Some(Fault::Unreachable));
    clock.advance(10 * SECOND);
    assert!(upper.renew().is_err() && upper.next_id().is_ok());
    store.set_fault(None);
    assert_eq!(run(&[&upper]), 0);
}

#[test]
fn a_given_node_is_never_left() {
    let (clock, builder) = on_nodes(&MemoryStore::new(), 1023);
    let ids = builder.node(1000).build().unwrap();
    clock.advance(600 * SECOND);
    ids.renew().unwrap();
    assert_eq!(ids.node(), 1000);
}

/// Only the system's clock takes the fast path, and only real threads race with the renewal thread.
#[test]
fn busy_threads_keep_their_order_through_a_move_and_find_no_tick_used_up() {
    for builder in [Generator::builder(), Generator::builder().cached_clock()] {
        let lease = Lease::new(MemoryStore::new()).time(200 * MS);
        let ids = builder.layout(WIDE).lease(lease).build().unwrap();
        let first_node = ids.node();
        let runs = on_threads(2, |_| {
            let mut taken = Vec::new();
            eventually(|| {
                for _ in 0..500 {
                    // On a busy machine, a renewal of so short a lease can come late.
                    let is_late = |error: &Error| assert_eq!(error.kind(), ErrorKind::LeaseExpired);
                    taken.extend(ids.try_next_id().inspect_err(is_late));
                }
                taken.last().filter(|&&id| WIDE.decode(id).node() != first_node).copied()
            });
            assert_increasing(&taken);
            taken
        });
        let all = runs.concat();
        assert_distinct(all.clone(), all.len());
    }
}
