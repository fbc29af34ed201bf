//! A holder that changes its node while other threads make calls. The lease picks its own nodes, as
//! by default: there are two, so it starts on node 1. It lasts 100 ticks, and a tick has four IDs.
//!
//! A full search of these models takes minutes. So all but the last test allow three preemptions.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{IS_SEARCH_SHORT, builder, explore, has_duplicate, layout, race, sabotaged, with};
use crate::error::{Error, ErrorKind};
use crate::lease::contract::store::Store;
use crate::lease::settings::Lease;
use crate::lease::stores::memory::MemoryStore;
use crate::os;
use crate::snowflake::{Builder, Generator, Snowflake};
use crate::sync::Sabotage;

const OLD: u32 = 1;
const NEW: u32 = 0;
/// The first renewal from this tick on is followed by the move.
const MOVE: u64 = 130;

/// An ID as its tick and node.
type Id = (u64, u32);
type Call = fn(&Generator) -> Result<Snowflake, Error>;

fn lease(store: &MemoryStore) -> Lease {
    let lease = Lease::new(store.clone()).namespace_nodes(0..=1);
    lease.time(Duration::from_millis(100)).renew_manually()
}

/// A holder on the old node, up to tick 160, that has issued `count` IDs in the tick of the move.
fn about_to_move(store: &MemoryStore, count: usize) -> Generator {
    os::set_wall(10);
    let ids = builder(2).lease(lease(store)).build().unwrap();
    os::set_wall(60);
    ids.renew().unwrap();
    os::set_wall(MOVE);
    (0..count).for_each(|_| assert_eq!(describe(&ids, ids.try_next_id().unwrap()), (MOVE, OLD)));
    ids
}

fn describe(ids: &Generator, id: Snowflake) -> Id {
    let parts = ids.layout().decode(id);
    (parts.unix_ms(), parts.node())
}

/// Each node's mark, and whether it is held.
fn records(store: &MemoryStore) -> Vec<(u64, bool)> {
    let records = store.list(&"default".parse().unwrap()).unwrap();
    records.iter().map(|record| (record.mark.unix_ms(), record.live)).collect()
}

fn briefly<T>(search: impl FnOnce() -> T) -> T {
    with(&IS_SEARCH_SHORT, search)
}

/// One thread renews and moves, and its clock never leaves that tick, as if it were paused. Another
/// makes a call in each of `ticks`, none of which may fail. This gives their IDs.
fn planned_move(issued: usize, ticks: &'static [u64], call: Call) -> BTreeSet<Vec<Id>> {
    explore(move || {
        let store = MemoryStore::new();
        let ids = about_to_move(&store, issued);
        let shared = ids.clone();
        let mut threads = race(2, move |thread| {
            if thread == 0 {
                shared.renew().unwrap();
                return vec![];
            }
            let call_in = |&tick| {
                os::set_wall(tick);
                describe(&shared, call(&shared).unwrap())
            };
            ticks.iter().map(call_in).collect()
        });
        let taken = threads.remove(1);

        // Even with no further call, the next step finishes the move.
        os::set_wall(MOVE + 5);
        ids.renew().unwrap();
        let [(_, true), (old_mark, false)] = records(&store)[..] else {
            panic!("it has not moved")
        };
        assert!(taken.iter().all(|&(tick, node)| node == NEW || tick <= old_mark));
        assert_eq!(describe(&ids, ids.try_next_id().unwrap()), (MOVE + 5, NEW));
        taken
    })
}

#[test]
fn a_planned_move_fails_no_call_and_changes_the_node_only_between_ticks() {
    let outcomes = briefly(|| planned_move(1, &[130, 131, 131], Generator::try_next_id));
    let expected = [OLD, NEW].map(|node| vec![(130, OLD), (131, node), (131, node)]);
    assert_eq!(outcomes, expected.into());
}

#[test]
fn a_planned_move_of_an_idle_holder_fails_no_call() {
    let outcomes = briefly(|| planned_move(0, &[130, 130], Generator::try_next_id));
    assert_eq!(outcomes, [OLD, NEW].map(|node| vec![(130, node); 2]).into());
}

#[test]
fn a_call_that_waits_for_the_next_tick_waits_no_longer_for_a_move() {
    let call: Call = |ids| ids.next_id().inspect(|_| assert_eq!(ids.stats().waits, 1));
    let outcomes = briefly(|| planned_move(4, &[130], call));
    assert_eq!(outcomes, [OLD, NEW].map(|node| vec![(131, node)]).into());
}

/// The node is ahead of the caller's clock, so only one call in a tick may open the next.
#[test]
fn a_move_does_not_cost_a_call_its_turn_to_open_a_tick() {
    let outcomes = briefly(|| planned_move(4, &[120], Generator::try_next_id));
    assert_eq!(outcomes, [OLD, NEW].map(|node| vec![(131, node)]).into());
}

#[test]
fn the_holder_and_a_handle_may_race_to_finish_a_move() {
    let model = || {
        let ids = about_to_move(&MemoryStore::new(), 1);
        let shared = ids.clone();
        let mut threads = race(2, move |thread| {
            os::set_wall(MOVE + 1);
            if thread == 0 {
                shared.renew().unwrap();
                return vec![];
            }
            let mut local = shared.handle();
            Vec::from_iter((0..2).map(|_| describe(&shared, local.try_next_id().unwrap())))
        });
        threads.remove(1)
    };
    assert_eq!(briefly(|| explore(model)), [OLD, NEW].map(|node| vec![(131, node); 2]).into());
}

#[test]
fn control_a_move_without_its_flag_changes_the_node_within_a_tick() {
    let search = || briefly(|| planned_move(1, &[130], Generator::try_next_id));
    assert!(sabotaged(Sabotage::FetchOrOnlyLoads, search).contains(&vec![(130, NEW)]));
}

/// Two callers race to open the next tick, while the move is made.
#[test]
#[ignore = "it is slow, so only .ci/extras runs it"]
fn two_callers_agree_on_the_node_of_a_tick() {
    let model = || {
        let ids = about_to_move(&MemoryStore::new(), 1);
        let shared = ids.clone();
        let threads = race(3, move |thread| {
            if thread == 0 {
                shared.renew().unwrap();
                return None;
            }
            os::set_wall(MOVE + 1);
            shared.try_next_id().ok()
        });
        assert!(!has_duplicate(&threads));
        Vec::from_iter(threads[1..].iter().map(|id| describe(&ids, id.unwrap())))
    };
    let outcomes = briefly(|| explore(model));
    assert_eq!(outcomes, [OLD, NEW].map(|node| vec![(131, node); 2]).into());
}

#[test]
fn a_release_during_a_move_hands_both_nodes_back_with_marks_that_cover_their_ids() {
    let model = || {
        let store = MemoryStore::new();
        let ids = about_to_move(&store, 1);
        let shared = ids.clone();
        let mut threads = race(2, move |thread| {
            if thread == 0 {
                shared.renew().and_then(|()| shared.release()).unwrap();
                return None;
            }
            os::set_wall(MOVE + 1);
            let check = |error: &Error| assert_eq!(error.kind(), ErrorKind::LeaseReleased);
            shared.try_next_id().inspect_err(check).ok().map(|id| describe(&shared, id))
        });
        let taken = threads.remove(1);
        let records = records(&store);
        assert!(records.len() == 2 && records.iter().all(|&(_, is_held)| !is_held));
        let mut issued = taken.into_iter().chain([(MOVE, OLD)]);
        assert!(issued.all(|(tick, node)| tick <= records[node as usize].0));
        taken
    };
    assert_eq!(briefly(|| explore(model)), [None, Some((131, OLD)), Some((131, NEW))].into());
}

/// A process with a fast clock has taken the old node, and the new one was used up to tick 140. The
/// holder finds that out at 150, while a thread whose clock reads `now` makes a call. This gives the
/// IDs of that call and of one after it.
fn change_after_a_loss(now: u64) -> BTreeSet<Vec<Id>> {
    explore(move || {
        let store = MemoryStore::new();
        os::set_wall(10);
        let ids = builder(2).lease(lease(&store)).build().unwrap();
        os::set_wall(60);
        ids.renew().unwrap();
        os::set_wall(MOVE);
        ids.try_reserve(4).unwrap().for_each(drop);
        os::set_wall(140);
        builder(2).node(NEW).lease(lease(&store)).build().unwrap().try_next_id().unwrap();
        os::set_wall(1000);
        let _taker = builder(2).node(OLD).lease(lease(&store)).build().unwrap();

        let shared = ids.clone();
        let mut threads = race(2, move |thread| {
            os::set_wall([150, now][thread]);
            if thread == 0 {
                shared.renew().unwrap();
                return None;
            }
            let check = |error: &Error| assert_eq!(error.kind(), ErrorKind::Exhausted, "{error}");
            shared.try_next_id().inspect_err(check).ok()
        });
        os::set_wall(150);
        let all = threads.remove(1).into_iter().chain(ids.try_next_id().ok());
        all.map(|id| describe(&ids, id)).collect()
    })
}

#[test]
fn a_lost_node_is_left_at_once_with_no_id_out_of_order_or_dated_ahead() {
    // A call after one on the old node finds the tick used up.
    let expected = [vec![(150, OLD)], vec![(150, NEW), (150, NEW)]];
    assert_eq!(briefly(|| change_after_a_loss(150)), expected.into());
}

/// The time at which a holder has left a lost node, if it begins at 150 with `issued` IDs in that tick.
fn end_of_a_change(holder: fn() -> Builder, issued: usize) -> BTreeSet<Duration> {
    explore(move || {
        let store = MemoryStore::new();
        os::set_wall(100);
        let ids = holder().lease(lease(&store)).build().unwrap();
        os::set_wall(1000);
        let _taker = builder(2).node(OLD).lease(lease(&store)).build().unwrap();
        os::set_wall(150);
        assert_eq!(ids.try_reserve(issued).unwrap().len(), issued);
        ids.renew().unwrap();
        assert_eq!(ids.node(), NEW);
        os::wall()
    })
}

/// A user's clock may stand still, so the holder never waits for it.
#[test]
fn a_change_of_node_waits_only_for_the_end_of_a_used_up_tick_on_the_system_clock() {
    let system = || Generator::builder().layout(layout(2));
    let at = |unix_ms| [Duration::from_millis(unix_ms)].into();
    assert_eq!(end_of_a_change(system, 3), at(150));
    assert_eq!(end_of_a_change(system, 4), at(151));
    assert_eq!(end_of_a_change(|| builder(2), 4), at(150));
}

#[test]
fn a_change_of_node_keeps_a_slow_clock_off_the_new_nodes_past() {
    let outcomes = briefly(|| change_after_a_loss(135));
    assert!(
        outcomes.iter().flatten().all(|&(tick, node)| node == OLD || tick > 140),
        "{outcomes:?}"
    );
    assert!(outcomes.iter().flatten().any(|&id| id == (135, OLD)));
}

#[test]
fn control_a_change_of_node_that_skips_nothing_enters_the_new_nodes_past() {
    let outcomes = sabotaged(Sabotage::RaiseDoesNothing, || briefly(|| change_after_a_loss(135)));
    assert!(outcomes.iter().flatten().any(|&id| id == (135, NEW)));
}

#[test]
#[ignore = "it is slow, so only .ci/extras runs it"]
fn a_full_search_finds_no_other_outcome() {
    let busy = planned_move(1, &[130, 131], Generator::try_next_id);
    assert_eq!(busy, [OLD, NEW].map(|node| vec![(130, OLD), (131, node)]).into());
    let idle = planned_move(0, &[130], Generator::try_next_id);
    assert_eq!(idle, [OLD, NEW].map(|node| vec![(130, node)]).into());
    assert_eq!(change_after_a_loss(150), [vec![(150, OLD)], vec![(150, NEW); 2]].into());
}
