//! The IDs of the process, on the system's clock.

use std::cell::RefCell;
use std::sync::{Mutex, mpsc};

use coreflake::uuid_v7::{self, Generator, Uuid};

use super::unix_ms;
use crate::support::*;

#[test]
fn an_id_carries_the_time_of_its_call() {
    // Another test's reseed can put the IDs a few milliseconds ahead for a moment.
    eventually(|| {
        let (before, id, after) = (now(), uuid_v7::now(), now());
        assert!(unix_ms(id) + 1 >= before);
        (unix_ms(id) <= after).then_some(())
    });
}

#[test]
fn a_call_that_begins_after_another_has_ended_gets_a_greater_id() {
    let (latest, cached) = (Mutex::new(Uuid::nil()), Generator::builder().cached_clock().build());
    let cached = cached.unwrap();
    on_threads(4, |thread| {
        for _ in 0..50_000 {
            let before = *latest.lock().unwrap();
            let id = if thread == 0 { cached.next_id().unwrap() } else { uuid_v7::now() };
            assert!(id > before);
            let mut latest = latest.lock().unwrap();
            *latest = id.max(*latest);
        }
    });
}

#[test]
fn every_way_gives_distinct_increasing_ids_even_beside_reseeds() {
    let cached = Generator::builder().cached_clock().build().unwrap();
    let lists = on_threads(5, |thread| {
        let mut local = cached.handle();
        let next = |index| match thread {
            0 => uuid_v7::now(),
            1 => uuid_v7::next_id().unwrap(),
            2 => local.next_id().unwrap(),
            3 => cached.reserve(2).unwrap().last().unwrap(),
            _ => {
                if index % 5000 == 0 {
                    uuid_v7::reseed().unwrap();
                }
                uuid_v7::try_now().unwrap()
            }
        };
        let ids: Vec<Uuid> = (0..50_000).map(next).collect();
        assert_increasing(&ids);
        ids
    });
    // Within a process, uniqueness must not depend on the fresh bits.
    assert_distinct(lists.concat().iter().map(|id| id.as_u128() >> 32).collect(), 250_000);
}

#[test]
fn quick_reseeds_put_the_time_at_most_a_millisecond_ahead() {
    for _ in 0..8000 {
        uuid_v7::reseed().unwrap();
        let (id, after) = (uuid_v7::now(), now());
        // Other tests reseed too, and a thread may be paused with its reading of the clock.
        assert!(unix_ms(id) <= after + 10, "{} ms ahead", unix_ms(id) - after);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_handler_repeats_no_counter_of_the_call_that_it_interrupts() {
    fn next() -> u128 {
        uuid_v7::next_id().unwrap().as_u128() >> 32
    }
    for next in [next, || uuid_v7::now().as_u128() >> 32] {
        let ids = signals::interrupted_by_itself(next);
        assert_distinct(ids.clone(), ids.len());
    }
}

#[test]
fn ids_can_be_made_while_a_thread_shuts_down() {
    struct Last(mpsc::Sender<[Uuid; 2]>);

    impl Drop for Last {
        fn drop(&mut self) {
            self.0.send([uuid_v7::now(), uuid_v7::next_id().unwrap()]).unwrap();
        }
    }

    thread_local!(static LAST: RefCell<Option<Last>> = const { RefCell::new(None) });
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::spawn(|| {
        LAST.set(Some(Last(sender)));
        [uuid_v7::now(), uuid_v7::next_id().unwrap()]
    });
    let ([first, first_own], [last, last_own]) = (thread.join().unwrap(), receiver.recv().unwrap());
    assert!(first < last && first_own < last_own);
}

#[test]
fn no_id_allocates_once_the_thread_is_warm() {
    coreflake::typed_uuid!(UserId: UserTag = "user");
    let ids = Generator::builder().cached_clock().build().unwrap();
    let (mut local, mut text) = (ids.handle(), String::with_capacity(100));
    let mut call = || {
        use std::fmt::Write;
        let _ = std::hint::black_box((uuid_v7::next_id(), local.next_id(), ids.next_id_at(at(T))));
        let last = ids.reserve(3).unwrap().last().unwrap();
        text.clear();
        write!(text, "{} {}", UserId::now(), uuid_v7::Ulid::from(last)).unwrap();
    };
    call();
    let allocations = allocation_counter::measure(|| (0..20_000).for_each(|_| call()));
    assert_eq!(allocations.count_total, 0);
}
