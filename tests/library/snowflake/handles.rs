use std::cell::RefCell;
use std::sync::mpsc;
use std::time::Duration;

use coreflake::ErrorKind::{ClockWentBack, InvalidSetting};
use coreflake::{Generator, Handle, Layout, Snowflake};

use crate::support::*;

/// Takes an ID from each handle in turn, until one finds that the tick has no IDs left.
fn drain(handles: &mut [Handle]) -> Vec<Snowflake> {
    (0..).map_while(|turn| handles[turn % handles.len()].try_next_id().ok()).collect()
}

#[test]
fn any_number_of_handles_can_use_nearly_all_of_a_tick() {
    for layout in [Layout::TWITTER, Layout::SONYFLAKE] {
        for count in 1..=128 {
            let (clock, builder) = manual();
            let ids = builder.layout(layout).build().unwrap();
            let mut handles: Vec<_> = (0..count).map(|_| ids.handle()).collect();
            let mut all = drain(&mut handles);
            clock.advance(layout.tick());
            all.extend(drain(&mut handles));
            let total = all.len();
            assert!(
                total as u64 * 100 >= 2 * layout.ids_per_tick() * 93,
                "{count} handles: {total}"
            );
            assert!(all.iter().all(|&id| layout.decode(id).node() == 7));
            assert_distinct(all, total);
        }
    }
}

#[test]
fn handles_that_were_busy_once_take_little_from_a_later_tick() {
    let (clock, builder) = manual();
    let ids = builder.build().unwrap();
    let mut handles: Vec<_> = (0..1000).map(|_| ids.handle()).collect();
    for handle in &mut handles {
        clock.advance(MS);
        (0..200).for_each(|_| assert!(handle.next_id().is_ok()));
    }
    clock.advance(MS);
    handles.iter_mut().for_each(|handle| assert!(handle.next_id().is_ok()));
    assert_eq!(drain(&mut [ids.handle()]).len(), 4096 - 1000);
}

/// How many IDs a handle has reserved but not used, after it has issued `count`.
fn held_back(layout: &str, count: u32) -> u32 {
    let ids = manual().1.layout(layout.parse().unwrap()).node(0).build().unwrap();
    let mut local = ids.handle();
    (0..count).for_each(|_| assert!(local.next_id().is_ok()));
    ids.layout().decode(ids.next_id().unwrap()).sequence() - count
}

#[test]
fn blocks_grow_with_demand_up_to_a_limit() {
    assert_eq!(held_back("twitter", 32), 0);
    assert_eq!(held_back("twitter", 33), 1);
    assert_eq!(held_back("time=41,seq=21,epoch=0", 1), 31);
    assert_eq!(held_back("time=31,seq=32,epoch=1704067100000", 1), 4095);
}

#[test]
fn a_handle_keeps_a_block_that_is_ahead_only_as_far_as_the_generator_would() {
    let (clock, builder) = manual();
    let ids = builder.layout(WIDE).max_rollback(5 * MS).build().unwrap();
    clock.advance(Duration::from_secs(1));
    let mut local = ids.handle();
    let first = local.next_id().unwrap();
    clock.step_back(5 * MS);
    assert_eq!(local.next_id().unwrap().to_u64(), first.to_u64() + 1);
    clock.step_back(MS);
    assert_fails(local.next_id(), ClockWentBack, &["6 ms"]);
}

#[test]
fn demand_in_one_tick_does_not_size_the_blocks_of_a_borrowed_one() {
    let ids = manual().1.max_lead(MS).build().unwrap();
    let mut local = ids.handle();
    (0..4096).for_each(|_| assert_eq!(slot(local.next_id().unwrap()).0, T));
    let spare = slot(local.next_id().unwrap());
    assert_eq!(spare, (T + 1, 0));
    (0..256).for_each(|_| assert!(local.next_id().is_ok()));
    assert_eq!(slot(ids.next_id().unwrap()), (T + 1, 256 + 16));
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
