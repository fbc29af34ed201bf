//! A set of two nodes as one pool. Each node has two IDs in a tick.

use std::collections::BTreeSet;

use super::{builder, explore, layout, race};
use crate::error::{Error, ErrorKind};
use crate::os;
use crate::snowflake::{PerCore, Snowflake};

/// Two threads each make two calls, after one ID was taken. Gives each thread's nodes and sequences.
fn two_calls_each(
    calls: fn(&PerCore) -> [Result<Snowflake, Error>; 2],
) -> BTreeSet<Vec<Vec<(u32, u32)>>> {
    explore(move || {
        os::set_wall(10);
        let set = builder(1).node(1).build_per_core(2).unwrap();
        set.try_next_id().unwrap();
        race(2, move |_| {
            os::set_wall(10);
            let check = |error: &Error| assert_eq!(error.kind(), ErrorKind::Exhausted);
            let ids = calls(&set).into_iter().filter_map(|id| id.inspect_err(check).ok());
            ids.map(|id| layout(1).decode(id))
                .map(|parts| (parts.node(), parts.sequence()))
                .collect()
        })
    })
}

/// No ID is given twice, and no call is refused while any node has one left.
#[track_caller]
fn assert_uses_the_whole_set(outcomes: &BTreeSet<Vec<Vec<(u32, u32)>>>) {
    for threads in outcomes {
        let mut ids = threads.concat();
        ids.sort_unstable();
        assert_eq!(ids, [(1, 1), (2, 0), (2, 1)], "{threads:?}");
    }
    let shares: BTreeSet<_> = outcomes.iter().map(|threads| threads[0].len()).collect();
    assert_eq!(shares, [1, 2].into(), "either thread can be the one that is refused");
}

#[test]
fn calls_on_the_set_move_on_to_a_node_with_room() {
    assert_uses_the_whole_set(&two_calls_each(|set| {
        [set.try_next_id(), set.try_reserve(1).map(|mut block| block.next().unwrap())]
    }));
}

#[test]
fn roaming_handles_move_on_to_a_node_with_room() {
    assert_uses_the_whole_set(&two_calls_each(|set| {
        let mut local = set.roaming_handle();
        [local.try_next_id(), local.try_next_id()]
    }));
}
