use std::time::{Duration, Instant};

use coreflake::{Generator, Layout, Snowflake};

use crate::support::*;

const EACH: usize = 20_000;

/// Each thread takes its IDs in one of three ways.
fn take(ids: &Generator, way: usize) -> Vec<Snowflake> {
    let (mut local, mut taken) = (ids.handle(), Vec::with_capacity(EACH));
    while taken.len() < EACH {
        match way {
            0 => taken.push(ids.next_id().unwrap()),
            1 => taken.push(local.next_id().unwrap()),
            _ => taken.extend(ids.reserve((EACH - taken.len()).min(3)).unwrap()),
        }
    }
    taken
}

/// Counts how often consecutive IDs of one tick went to different threads. Threads that take turns
/// on one core give a handful, and only threads that run in parallel give hundreds.
fn handovers(layout: Layout, threads: &[Vec<Snowflake>]) -> usize {
    let owned = threads
        .iter()
        .enumerate()
        .flat_map(|(thread, ids)| ids.iter().map(move |&id| (id, thread)));
    let mut owned: Vec<_> = owned.collect();
    owned.sort_unstable();
    let time = |id| layout.decode(id).time();
    owned
        .windows(2)
        .filter(|pair| pair[0].1 != pair[1].1 && time(pair[0].0) == time(pair[1].0))
        .count()
}

/// Repeats a race until the threads have really contended. It needs two cores.
fn stress(builder: coreflake::Builder, ways: &[usize]) -> Generator {
    let ids = builder.max_wait(Duration::from_secs(60)).build().unwrap();
    let started = Instant::now();
    loop {
        let threads = on_threads(ways.len(), |thread| take(&ids, ways[thread]));
        threads.iter().for_each(|ids| assert_increasing(ids));
        assert_distinct(threads.concat(), ways.len() * EACH);
        if handovers(ids.layout(), &threads) >= 100 {
            return ids;
        }
        assert!(started.elapsed() < Duration::from_secs(120), "the threads never contended");
    }
}

#[test]
fn single_calls_under_contention() {
    let ids =
        stress(Generator::builder().layout(WIDE).node(3).max_rollback(Duration::ZERO), &[0; 8]);
    assert_eq!(ids.stats().steps_back, 0);
}

#[test]
fn calls_handles_and_blocks_under_contention_on_both_clocks() {
    stress(Generator::builder().layout(WIDE).node(4), &[0, 1, 2, 0, 1, 2]);
    stress(Generator::builder().layout(WIDE).node(4).cached_clock(), &[0, 1, 2, 0, 1, 2]);
}

#[test]
fn contention_with_the_node_in_the_low_bits() {
    let layout = coreflake::layout!("time=39,seq=20,node=4,epoch=1704067200000,tick=10");
    stress(Generator::builder().layout(layout).node(9), &[0, 1, 2, 0]);
}

#[test]
fn waiting_threads_share_ticks_that_run_out() {
    let builder = Generator::builder().layout(Layout::INSTAGRAM).node(9);
    let ids = builder.max_wait(Duration::from_secs(60)).build().unwrap();
    eventually(|| {
        assert_distinct(on_threads(6, |thread| take(&ids, thread % 3)).concat(), 6 * EACH);
        (ids.stats().waits > 0).then_some(())
    });
}
