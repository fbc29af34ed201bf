//! Calls on a leased node whose wall clock has jumped, while the lease asks the store.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{IS_SEARCH_SHORT, explore, layout, race, sabotaged, with};
use crate::clock::Offset;
use crate::lease::settings::Lease;
use crate::lease::stores::memory::MemoryStore;
use crate::os;
use crate::snowflake::node_source::NodeControl;
use crate::snowflake::{Generator, Snowflake};
use crate::sync::Sabotage;
use crate::timestamp::Timestamp;

const BEFORE: u64 = 10_000;

type Call = fn(&Generator) -> Result<Snowflake, crate::error::Error>;
type Action = fn(&NodeControl);

const CALLS: [Call; 3] = [
    Generator::try_next_id,
    |ids| ids.try_reserve(2).map(|mut block| block.next().unwrap()),
    |ids| ids.handle().try_next_id(),
];

/// Node 1 is leased, and has issued an ID. Then the clock shows `now`, and one thread
/// makes a call while another does what the store's answer demands. This gives the ID's node.
fn after_a_jump(now: u64, call: Call, prepare: Action, answer: Action) -> BTreeSet<Option<u32>> {
    explore(move || {
        os::set_wall(BEFORE);
        let lease = Lease::new(MemoryStore::new()).renew_manually();
        let ids = Generator::builder().layout(layout(2)).node(1).lease(lease).build().unwrap();
        let control = ids.lease().unwrap().control().clone();
        let _kept_until_the_end = ids.clone();
        prepare(&control);
        ids.try_next_id().unwrap();

        let mut threads = race(2, move |thread| {
            os::set_wall(now);
            if thread == 1 {
                answer(&control);
                return None;
            }
            let id = call(&ids).inspect_err(|error| assert!(error.is_transient(), "{error}"));
            id.ok().map(|id| layout(2).decode(id).node())
        });
        threads.remove(0)
    })
}

fn offset() -> Offset {
    Offset::between(Timestamp::from_wall(os::wall()), os::monotonic())
}

fn confirm(control: &NodeControl) {
    control.trust_clock(offset(), os::monotonic() + Duration::from_secs(60));
}

/// As on another host, whose monotonic clock is past the end of the lease.
fn outlast_the_lease(control: &NodeControl) {
    control.trust_clock(offset(), os::monotonic());
}

/// Another copy has renewed the lease, so this one moves to node 2.
fn move_away(control: &NodeControl) {
    control.begin_move(2, Timestamp::from_unix_ms(120_000));
    control.finish_move_now();
    confirm(control);
}

#[test]
fn no_call_issues_until_the_store_has_answered() {
    for call in CALLS {
        let jumps: [(u64, Action); 2] =
            [(BEFORE + 2000, confirm), (BEFORE - 2000, outlast_the_lease)];
        for (now, prepare) in jumps {
            assert_eq!(after_a_jump(now, call, prepare, |_| {}), [None].into());
            assert_eq!(after_a_jump(now, call, prepare, confirm), [None, Some(1)].into());
        }
    }
}

#[test]
fn a_leap_second_and_a_step_back_stop_no_call() {
    for call in CALLS {
        for now in [BEFORE + 1000, BEFORE - 2000] {
            assert_eq!(after_a_jump(now, call, confirm, confirm), [Some(1)].into());
        }
    }
}

/// Every call opens a leased node's tick as a block does, so one of them stands for all.
fn during_a_move() -> BTreeSet<Option<u32>> {
    after_a_jump(BEFORE + 2000, CALLS[1], confirm, move_away)
}

#[test]
fn a_copy_that_has_lost_its_node_never_issues_on_it() {
    assert_eq!(during_a_move(), [None, Some(2)].into());
}

#[test]
fn control_a_move_that_leaves_the_word_alone_lets_a_paused_call_through() {
    let search = || with(&IS_SEARCH_SHORT, during_a_move);
    assert!(sabotaged(Sabotage::FetchOrOnlyLoads, search).contains(&Some(1)));
}
