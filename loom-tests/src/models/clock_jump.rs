//! Calls on a leased node whose wall clock has jumped, while the lease asks the store.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{IS_SEARCH_SHORT, explore, layout, race, sabotaged, with};
use crate::os;
use crate::snowflake::node_source::NodeControl;
use crate::snowflake::{Generator, Snowflake};
use crate::sync::Sabotage;
use crate::timestamp::Timestamp;

const BEFORE: u64 = 10_000;
const MARK: Timestamp = Timestamp::from_unix_ms(60_000);

type Call = fn(&Generator) -> Result<Snowflake, crate::error::Error>;

const CALLS: [Call; 3] = [
    Generator::try_next_id,
    |ids| ids.try_reserve(2).map(|mut block| block.next().unwrap()),
    |ids| ids.handle().try_next_id(),
];

/// Node 1 is granted up to `MARK`, and has issued an ID. Then the clock shows `now`, and one thread
/// makes a call while another does what the store's answer demands. This gives the ID's node.
fn after_a_jump(now: u64, call: Call, answer: fn(&NodeControl)) -> BTreeSet<Option<u32>> {
    explore(move || {
        os::set_wall(1);
        let fixed = Generator::builder().layout(layout(2)).node(1).build().unwrap();
        let mut engine = fixed.engine().clone();
        engine.watches_clock = true;
        let control = NodeControl::new(engine.clone(), layout(2));
        let ids = Generator::from_parts(engine, layout(2), None);
        os::set_wall(BEFORE);
        control.grant(1, MARK);
        control.trust_clock(control.clock().offset(), Duration::ZERO);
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

fn confirm(control: &NodeControl) {
    control.trust_clock(control.clock().offset(), Duration::ZERO);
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
        for now in [BEFORE + 2000, BEFORE - 2000] {
            assert_eq!(after_a_jump(now, call, |_| {}), [None].into());
            assert_eq!(after_a_jump(now, call, confirm), [None, Some(1)].into());
        }
        assert_eq!(after_a_jump(BEFORE + 1000, call, |_| {}), [Some(1)].into());
    }
}

/// Every call opens a leased node's tick as a block does, so one of them stands for all.
fn during_a_move() -> BTreeSet<Option<u32>> {
    after_a_jump(BEFORE + 2000, CALLS[1], move_away)
}

#[test]
fn a_copy_that_has_lost_its_node_never_issues_on_it() {
    assert_eq!(during_a_move(), [None, Some(2)].into());
}

#[test]
fn control_a_move_that_leaves_the_word_alone_lets_a_paused_call_through() {
    let search = || with(&IS_SEARCH_SHORT, during_a_move);
    assert!(sabotaged(Sabotage::RaiseDoesNothing, search).contains(&Some(1)));
}
