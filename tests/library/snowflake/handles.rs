use std::cell::RefCell;
use std::sync::mpsc;
use std::time::Duration;

use coreflake::ErrorKind::{ClockWentBack, InvalidSetting};
use coreflake::{Generator, Handle, Layout, Snowflake};

use crate::support::*;

/// Takes an ID from each handle in turn, until one finds that the tick has no IDs left.
pub(super) fn drain(handles: &mut [Handle]) -> Vec<Snowflake> {
    (0..).map_while(|turn| handles[turn % handles.len()].try_next_id().ok()).collect()
}

#[test]
fn a_handle_bears_a_step_back_only_as_far_as_the_generator_would() {
    let (clock, builder) = manual();
    let ids = builder.layout(WIDE).max_rollback(5 * MS).build().unwrap();
    clock.advance(Duration::from_secs(1));
    let mut local = ids.handle();
    let first = local.next_id().unwrap();
    clock.step_back(5 * MS);
    let [second, third] = [(); 2].map(|()| local.next_id().unwrap());
    assert!(first < second);
    assert_eq!(third.to_u64(), second.to_u64() + 1);
    clock.step_back(MS);
    for _ in 0..2 {
        assert_fails(local.next_id(), ClockWentBack, &["6 ms"]);
    }
}

/// Each copy of a snapshot has such a block, and the copies' clocks have moved on.
#[test]
fn a_block_that_is_ahead_of_the_clock_lasts_only_while_the_clock_stays_in_its_tick() {
    let (clock, builder) = manual();
    let ids = builder.max_lead(10 * MS).build().unwrap();
    (0..5).for_each(|_| assert_eq!(ids.reserve(4096).unwrap().len(), 4096));
    let mut local = ids.handle();
    assert_eq!([(); 2].map(|()| slot(local.next_id().unwrap())), [(T + 5, 0), (T + 5, 1)]);
    clock.advance(MS);
    assert_eq!(slot(local.next_id().unwrap()), (T + 5, 4));
}

#[test]
fn a_per_core_set_deals_its_nodes_in_turn() {
    let set = manual().1.build_per_core(3).unwrap();
    let mut handles = [set.handle(), set.clone().handle(), set.handle(), set.handle()];
    assert_eq!(handles.each_ref().map(|handle| handle.generator().node()), [7, 8, 9, 7]);
    assert_distinct(drain(&mut handles[..3]), 3 * 4096);
}

/// The process-wide generator can be installed only once, so no other test here may use it.
#[test]
fn the_process_wide_generator_serves_every_thread_to_its_very_end() {
    struct TakesIdOnDrop(mpsc::Sender<Snowflake>);
    impl Drop for TakesIdOnDrop {
        fn drop(&mut self) {
            self.0.send(coreflake::next_id().unwrap()).unwrap();
        }
    }
    thread_local!(static FAREWELL: RefCell<Option<TakesIdOnDrop>> = const { RefCell::new(None) });

    assert_fails(coreflake::next_id(), InvalidSetting, &["install"]);
    coreflake::install(Generator::builder().node(100).build_per_core(2).unwrap()).unwrap();
    assert_fails(coreflake::install(Generator::new(102).unwrap()), InvalidSetting, &["node 100"]);

    let (sender, last_words) = mpsc::channel();
    let threads = on_threads(4, |_| {
        FAREWELL.set(Some(TakesIdOnDrop(sender.clone())));
        (0..20_000).map(|_| coreflake::next_id().unwrap()).collect::<Vec<_>>()
    });
    threads.iter().for_each(|ids| assert_increasing(ids));
    let mut nodes: Vec<_> =
        threads.iter().map(|ids| Layout::TWITTER.decode(ids[0]).node()).collect();
    nodes.sort_unstable();
    assert_eq!(nodes, [100, 100, 101, 101]);

    let mut all = threads.concat();
    all.extend(last_words.iter().take(4));
    all.push(eventually(|| coreflake::try_next_id().ok()));
    assert_distinct(all, 80_005);
}
