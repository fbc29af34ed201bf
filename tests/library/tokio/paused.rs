//! The async calls under Tokio's `start_paused`, whose clock jumps whenever no task is ready.

use std::collections::BTreeSet;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use coreflake::lease::{Lease, MemoryStore};
use coreflake::{Builder, ErrorKind, Generator, Layout};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use super::{Call, TICK, exhausted, first_of_next_tick};

const PATIENCE: Duration = Duration::from_secs(30);

/// Runs `test` on a paused clock, and checks that it used no more of that than of real time.
#[track_caller]
fn run_paused(test: impl Future<Output = ()>) {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().start_paused(true).build().unwrap();
    let started = Instant::now();
    let used = runtime.block_on(async {
        let started = tokio::time::Instant::now();
        timeout(PATIENCE, test).await.expect("the test's own time-out");
        started.elapsed()
    });
    assert!(used <= started.elapsed(), "{used:?} in {:?}", started.elapsed());
}

fn leased(store: &MemoryStore) -> Builder {
    Generator::builder().lease(Lease::new(store.clone()).within(0..=1))
}

/// It has 256 IDs for each 10 ms.
fn sonyflakes() -> Generator {
    leased(&MemoryStore::new()).layout(Layout::SONYFLAKE).max_wait(PATIENCE).build().unwrap()
}

#[test]
fn each_call_waits_for_the_real_clock() {
    for call in Call::ALL {
        run_paused(async {
            // Even a slow machine uses up a tick of 4 IDs.
            let layout = "time=41,node=10,seq=2,epoch=1288834974657,tick=10".parse().unwrap();
            let ids = leased(&MemoryStore::new()).layout(layout).build().unwrap();
            let mut issued = BTreeSet::new();
            while ids.stats().waits < 3 {
                assert!(issued.insert(call.on(ids.clone()).await.unwrap()), "{call:?}");
            }
        });
    }
}

#[test]
fn tasks_wait_side_by_side() {
    run_paused(async {
        let ids = sonyflakes();
        let tasks = [(); 1000].map(|()| tokio::spawn(Call::Next.on(ids.clone())));
        for task in tasks {
            task.await.unwrap().unwrap();
        }
    });
}

#[test]
fn a_bulk_job_finishes() {
    run_paused(async {
        let set = leased(&MemoryStore::new()).build_per_core_async(2).await.unwrap();
        let mut ids: Vec<u64> = Vec::new();
        set.append_ids_async(&mut ids, 250_000).await.unwrap();
        assert_eq!(ids.len(), 250_000);
        set.release_async().await.unwrap();
    });
}

/// While a blocking task runs, Tokio holds its paused clock still, and no timer fires.
#[test]
fn a_call_can_feed_a_blocking_task() {
    run_paused(async {
        let ids = sonyflakes();
        let (sender, receiver) = mpsc::channel();
        let writer = spawn_blocking(move || receiver.iter().count());
        for _ in 0..1000 {
            sender.send(ids.next_id_async().await.unwrap()).unwrap();
        }
        drop(sender);
        assert_eq!(writer.await.unwrap(), 1000);
    });
}

#[test]
fn a_sleeping_task_can_advance_a_manual_clock() {
    run_paused(async {
        let (ids, clock) = exhausted(Generator::builder().max_wait(PATIENCE));
        tokio::spawn(async move {
            sleep(20 * TICK).await;
            clock.advance(TICK);
        });
        assert_eq!(ids.next_id_async().await, Ok(first_of_next_tick(&ids)));
    });
}

#[test]
fn a_wait_still_ends_at_max_wait() {
    run_paused(async {
        let (ids, _clock) = exhausted(Generator::builder().max_wait(5 * TICK));
        assert_eq!(ids.next_id_async().await.unwrap_err().kind(), ErrorKind::TimedOut);
    });
}

#[test]
fn a_build_waits_for_a_node_that_a_sleeping_task_releases() {
    run_paused(async {
        let store = MemoryStore::new();
        let set = leased(&store).build_per_core_async(2).await.unwrap();
        tokio::spawn(async move {
            sleep(50 * TICK).await;
            set.release_async().await.unwrap();
        });
        leased(&store).build_async().await.unwrap().release_async().await.unwrap();
    });
}
