use std::time::Duration;

use coreflake::{Builder, Generator, Handle};

use crate::support::fork::fork;
use crate::support::*;

fn take(ids: &Generator, handles: &mut [Handle; 2], count: usize) -> Vec<u128> {
    let next =
        |call: usize| handles.get_mut(call % 3).map_or_else(|| ids.next_id(), Handle::next_id);
    (0..count).map(next).map(|id| id.unwrap().to_u64().into()).collect()
}

/// Forks twice while both handles hold blocks. The second child forks again.
fn prefork(builder: Builder, warm_up: usize) {
    let ids = builder.clone().max_wait(Duration::from_secs(60)).build().unwrap();
    let mut handles = [ids.handle(), ids.handle()];
    let mut all = take(&ids, &mut handles, warm_up);
    let first = fork(|| take(&ids, &mut handles, 100_000));
    let second = fork(|| {
        let mut own = take(&ids, &mut handles, 50_000);
        let grandchild = fork(|| take(&ids, &mut handles, 100_000));
        own.extend(take(&ids, &mut handles, 50_000));
        [own, grandchild.join()].concat()
    });
    all.extend(take(&ids, &mut handles, 100_000));
    assert_distinct([all, first.join(), second.join()].concat(), 400_000 + warm_up);
}

/// A layout with long ticks, so that a block inherited from the parent has not yet expired when the
/// child runs. A child that wrongly used that block would then repeat IDs.
const SLOW: coreflake::Layout =
    coreflake::layout!("time=32,node=4,seq=27,epoch=1704067200000,tick=500");

#[test]
fn a_prefork_server_repeats_nothing() {
    prefork(Generator::builder().node(20), 2);
    prefork(Generator::builder().layout(SLOW).node(1), 2);
    prefork(manual().1.layout(SLOW), 2);
}

#[test]
fn nor_does_one_on_the_cached_clock() {
    prefork(Generator::builder().layout(SLOW).node(2).cached_clock(), 100_000);
}

#[test]
fn a_child_that_builds_again_shares_the_state_and_gets_its_own_ticker() {
    let builder = Generator::builder().layout(WIDE).node(5).cached_clock();
    let ids = builder.clone().build().unwrap();
    let mut handles = [ids.handle(), ids.handle()];
    let mut all = take(&ids, &mut handles, 50_000);
    let child = fork(|| {
        std::thread::sleep(5 * MS);
        let before = now();
        assert!(WIDE.decode(ids.next_id().unwrap()).unix_ms() >= before, "a dead ticker's time");
        take(&builder.build().unwrap(), &mut handles, 100_000)
    });
    all.extend(take(&ids, &mut handles, 50_000));
    assert_distinct([all, child.join()].concat(), 200_000);
}

#[test]
fn a_fork_during_other_threads_builds_hangs_no_child() {
    let build =
        |node| Generator::builder().layout(coreflake::Layout::TSID).node(node).build().unwrap();
    on_threads(3, |thread| {
        for round in 0..30 {
            let node = thread as u32 * 100 + round;
            if thread == 0 {
                assert_eq!(fork(|| vec![build(node).node().into()]).join(), [node.into()]);
            } else {
                build(node).next_id().unwrap();
            }
        }
    });
}
