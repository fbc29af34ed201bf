//! The async calls, on a single-threaded runtime, where a blocking wait would stop every other
//! task.

mod paused;

use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use coreflake::{Builder, ErrorKind, Generator, ManualClock, PerCore, Snowflake, Timestamp};

const T: u64 = 1_704_067_200_000;
const TICK: Duration = Duration::from_millis(1);

fn run<F: Future>(test: F) -> F::Output {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(test)
}

async fn poll_once<F: Future + Unpin>(mut future: F) -> Poll<F::Output> {
    std::future::poll_fn(|context| Poll::Ready(pin!(&mut future).poll(context))).await
}

/// A generator whose clock stands still at `T`, with that tick used up.
fn exhausted(settings: Builder) -> (Generator, ManualClock) {
    let clock = ManualClock::new(Timestamp::from_unix_ms(T));
    let ids = settings.node(7).clock(clock.clone()).build().unwrap();
    assert_eq!(ids.try_reserve(4096).unwrap().len(), 4096);
    (ids, clock)
}

/// Each of the waiting calls.
#[derive(Clone, Copy, Debug)]
enum Call {
    Next,
    Reserve,
    Handle,
    Append,
    SetNext,
    SetReserve,
    SetAppend,
    RoamingHandle,
}

impl Call {
    const ALL: [Self; 8] = [
        Self::Next,
        Self::Reserve,
        Self::Handle,
        Self::Append,
        Self::SetNext,
        Self::SetReserve,
        Self::SetAppend,
        Self::RoamingHandle,
    ];

    async fn on(self, ids: Generator) -> Result<Snowflake, coreflake::Error> {
        let (set, mut list) = (PerCore::from(ids.clone()), Vec::new());
        match self {
            Self::Next => ids.next_id_async().await,
            Self::Reserve => Ok(ids.reserve_async(10).await?.next().unwrap()),
            Self::Handle => ids.handle().next_id_async().await,
            Self::Append => ids.append_ids_async(&mut list, 1).await.map(|()| list[0]),
            Self::SetNext => set.next_id_async().await,
            Self::SetReserve => Ok(set.reserve_async(10).await?.next().unwrap()),
            Self::SetAppend => set.append_ids_async(&mut list, 1).await.map(|()| list[0]),
            Self::RoamingHandle => set.roaming_handle().next_id_async().await,
        }
    }
}

fn first_of_next_tick(ids: &Generator) -> Snowflake {
    ids.layout().compose(Timestamp::from_unix_ms(T + 1), 7, 0).unwrap()
}

#[test]
fn other_tasks_run_during_a_wait() {
    for call in Call::ALL {
        run(async {
            let (ids, clock) = exhausted(Generator::builder());
            // `spawn` also demands that the future is `Send`.
            let waiter = tokio::spawn(call.on(ids.clone()));
            while ids.stats().waits == 0 {
                assert!(!waiter.is_finished(), "{call:?} did not wait");
                tokio::task::yield_now().await;
            }
            clock.advance(TICK);
            assert_eq!(waiter.await.unwrap(), Ok(first_of_next_tick(&ids)), "{call:?}");
        });
    }
}

#[test]
fn a_cancelled_wait_takes_no_id() {
    for call in Call::ALL {
        run(async {
            let (ids, clock) = exhausted(Generator::builder());
            let mut wait = Box::pin(call.on(ids.clone()));
            // This is pending even on a slow machine: if the timer has already fired, the clock is
            // still frozen, so the call starts another sleep.
            assert!(poll_once(&mut wait).await.is_pending());
            clock.advance(TICK);
            drop(wait);
            assert_eq!(call.on(ids.clone()).await, Ok(first_of_next_tick(&ids)), "{call:?}");
        });
    }
}

#[test]
fn a_handle_outlives_its_cancelled_wait() {
    run(async {
        let (ids, clock) = exhausted(Generator::builder());
        let mut local = ids.handle();
        assert!(tokio::time::timeout(TICK, local.next_id_async()).await.is_err());
        clock.advance(TICK);
        assert_eq!(local.next_id_async().await, Ok(first_of_next_tick(&ids)));
    });
}

#[test]
fn a_wait_ends_at_max_wait() {
    for call in Call::ALL {
        let (ids, _clock) = exhausted(Generator::builder().max_wait(5 * TICK));
        let error = run(call.on(ids.clone())).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimedOut, "{call:?}");
        assert!(error.to_string().contains("max_wait (5ms)"), "{error}");
        assert_eq!(ids.stats().waits, 5);
    }
}

#[test]
fn errors_that_waiting_does_not_cure_come_at_once() {
    let (ids, clock) = exhausted(Generator::builder().max_rollback(Duration::ZERO));
    clock.step_back(Duration::from_secs(1));
    for call in Call::ALL {
        assert_eq!(run(call.on(ids.clone())).unwrap_err().kind(), ErrorKind::ClockWentBack);
    }
    assert_eq!(run(ids.reserve_async(0)).unwrap_err().kind(), ErrorKind::InvalidSetting);
    assert_eq!(ids.stats().waits, 0);
}

#[test]
fn a_call_that_need_not_wait_is_ready_at_its_first_poll() {
    let (ids, clock) = exhausted(Generator::builder());
    clock.advance(TICK);
    for call in Call::ALL {
        assert!(matches!(run(poll_once(pin!(call.on(ids.clone())))), Poll::Ready(Ok(_))));
    }
}

#[test]
fn tasks_share_a_narrow_sequence_on_the_real_clock() {
    let layout = "time=41,node=10,seq=2,epoch=1288834974657".parse().unwrap();
    let settings = Generator::builder().layout(layout).max_wait(Duration::from_secs(60));
    let ids = settings.node(1).build().unwrap();
    let issued = run(async {
        let calls = Call::ALL.into_iter().cycle().take(150);
        let tasks: Vec<_> = calls.map(|call| tokio::spawn(call.on(ids.clone()))).collect();
        let mut issued = std::collections::BTreeSet::new();
        for task in tasks {
            issued.insert(task.await.unwrap().unwrap());
        }
        issued
    });
    assert_eq!(issued.len(), 150);
}

#[test]
fn an_async_append_goes_on_over_nodes_and_ticks() {
    let set = Generator::builder().node(300).build_per_core(2).unwrap();
    let mut ids: Vec<u64> = Vec::new();
    run(set.append_ids_async(&mut ids, 30_000)).unwrap();
    assert_eq!(ids.len(), 30_000);
    assert_eq!(std::collections::BTreeSet::from_iter(ids).len(), 30_000);
}

/// The runtime has one thread, so the second task can release the node only if the build lets it run.
#[test]
fn a_build_that_waits_for_a_node_lets_other_tasks_run() {
    use coreflake::lease::{Lease, MemoryStore, Store};

    let store = MemoryStore::new();
    let builder = Generator::builder().lease(Lease::new(store.clone()).within(0..=1));
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(async {
        let set = builder.clone().build_per_core_async(2).await.unwrap();
        let release = tokio::spawn(async move { set.release_async().await });
        let ids = builder.build_async().await.unwrap();
        release.await.unwrap().unwrap();
        ids.release_async().await.unwrap();
    });
    let records = store.list(&"default".parse().unwrap()).unwrap();
    assert_eq!(Vec::from_iter(records.iter().map(|record| record.live)), [false; 2]);
}
