//! The ticker starting and stopping beside calls.

use std::collections::BTreeSet;
use std::rc::Rc;

use loom::sync::atomic::AtomicBool;

use super::{Slot, builder, explore, has_duplicate, layout, race, slot};
use crate::clock::cached::{Schedule, Ticker};
use crate::clock::source::Kind;
use crate::engine::Engine;
use crate::snowflake::Generator;
use crate::sync::Ordering;
use crate::timestamp::Timestamp;
use crate::{object_id, os};

loom::lazy_static! {
    /// One call wakes it, and it stops after one millisecond.
    static ref TICKER: Ticker = Ticker::new(os::process_words().unwrap(), Schedule { ids_to_wake: 1, run_ms: 1 });
}

/// The ticker's time is 11. The caller's is 10 and then 12, so a tick shows which clock was read.
fn two_calls(through_a_handle: bool) -> BTreeSet<Vec<Slot>> {
    explore(move || {
        os::set_wall(10);
        let Engine { state, mut clock, layout: bits, rules, max_wait, .. } =
            builder(2).node(1).build().unwrap().engine().clone();
        clock.kind = Kind::Cached(&TICKER);
        let engine = Engine::new(state, clock, bits, rules, max_wait);
        let ids = Generator::from_parts(engine, layout(2), None);

        let calls = move || {
            let mut local = ids.handle();
            let call = |time| {
                os::set_wall(time);
                slot(
                    &ids,
                    if through_a_handle { local.try_next_id() } else { ids.try_next_id() }.unwrap(),
                )
            };
            [10, 12].map(call).to_vec()
        };
        beside_the_ticker(11, calls)
    })
}

/// Runs `calls` on one thread while another, whose clock reads `unix_ms`, is the ticker for one run.
fn beside_the_ticker<T: 'static>(unix_ms: u64, calls: impl FnOnce() -> T + 'static) -> T {
    // If the wake-up were lost, loom would report that the ticker sleeps for ever.
    let ticker = loom::thread::spawn(move || {
        assert!(TICKER.register_thread());
        let caller = loom::thread::spawn(calls);
        os::set_wall(unix_ms);
        TICKER.run_once();
        caller
    });
    let outcome = ticker.join().unwrap().join().unwrap();
    let word = os::process_words().unwrap().cached_time.load(Ordering::Relaxed);
    assert_eq!(word, 0, "a parked ticker must leave no time behind");
    outcome
}

#[test]
fn calls_use_the_exact_clock_before_the_ticker_starts_and_after_it_stops() {
    let expected = BTreeSet::from([vec![(10, 0), (11, 0)], vec![(10, 0), (12, 0)]]);
    assert_eq!(two_calls(false), expected);
    assert_eq!(two_calls(true), expected);
}

/// The caller's own clock stays in second 10, and the ticker's shows second 11.
#[test]
fn an_object_id_handle_follows_the_ticker_as_it_starts_and_stops() {
    let outcomes = explore(|| {
        let mut ids = object_id::Generator::builder().seed(1).build().unwrap();
        ids.clock.kind = Kind::Cached(&TICKER);
        let calls = move || {
            os::set_wall(10_000);
            let mut local = ids.handle();
            [(); 3].map(|()| local.next_id().unwrap())
        };
        let ids = beside_the_ticker(11_000, calls);
        assert!(!has_duplicate(ids));
        ids.map(|id| id.time().unix_ms() / 1000)
    });
    // The first call wakes the ticker, which then runs once.
    assert_eq!(outcomes, [[10, 10, 10], [10, 10, 11], [10, 11, 10], [10, 11, 11]].into());
}

/// A millisecond, and how many IDs found no cached time in it.
type Misses = (u64, u64);

/// Whether `last` wakes a ticker that waits for three IDs, on a thread that has had `earlier`.
fn wakes_the_ticker(earlier: Misses, last: Misses) -> bool {
    let schedule = Schedule { ids_to_wake: 3, run_ms: 1 };
    let outcomes = explore(move || {
        let [threadless, ticker] =
            [(); 2].map(|()| Ticker::new(os::process_words().unwrap(), schedule));
        let sleeper = loom::thread::spawn(move || {
            assert!(ticker.register_thread());
            let sleeper = loom::thread::current();
            let is_over = Rc::new(AtomicBool::new(false));
            let seen = is_over.clone();
            let caller = loom::thread::spawn(move || {
                threadless.note_misses(Timestamp::from_unix_ms(earlier.0), earlier.1);
                ticker.note_misses(Timestamp::from_unix_ms(last.0), last.1);
                is_over.store(true, Ordering::Relaxed);
                sleeper.unpark();
            });
            loom::thread::park();
            (!seen.load(Ordering::Relaxed), caller)
        });
        let (has_woken_early, caller) = sleeper.join().unwrap();
        caller.join().unwrap();
        has_woken_early
    });
    outcomes.contains(&true)
}

#[test]
fn only_the_call_that_brings_a_milliseconds_ids_up_to_the_limit_wakes_the_ticker() {
    assert!(wakes_the_ticker((10, 2), (10, 1)));
    assert!(wakes_the_ticker((9, 3), (10, 5)));
    assert!(!wakes_the_ticker((10, 1), (10, 1)));
    assert!(!wakes_the_ticker((9, 2), (10, 1)));
    assert!(!wakes_the_ticker((10, 3), (10, 1)));
}

#[test]
fn one_of_two_racing_threads_becomes_the_ticker() {
    let outcomes = explore(|| {
        let ticker: &Ticker = &TICKER;
        race(2, move |_| ticker.register_thread())
    });
    assert_eq!(outcomes, [vec![true, false], vec![false, true]].into());
}
