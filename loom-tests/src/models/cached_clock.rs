//! The ticker starting and stopping beside calls.

use std::collections::BTreeSet;

use super::{Slot, builder, explore, layout, race, slot};
use crate::clock::cached::{Schedule, Ticker};
use crate::clock::source::Kind;
use crate::os;
use crate::snowflake::Generator;
use crate::sync::Ordering;

loom::lazy_static! {
    /// One call wakes it, and it stops after one millisecond.
    static ref TICKER: Ticker = Ticker::new(os::process_words().unwrap(), Schedule { calls_to_wake: 1, run_ms: 1 });
}

/// The ticker's time is 11. The caller's is 10 and then 12, so a tick shows which clock was read.
fn two_calls(through_a_handle: bool) -> BTreeSet<Vec<Slot>> {
    explore(move || {
        os::set_wall(10);
        let mut engine = builder(2).engine(Some(1)).unwrap();
        engine.clock.kind = Kind::Cached(&TICKER);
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
        // If the wake-up were lost, loom would report that the ticker sleeps for ever.
        let ticker = loom::thread::spawn(move || {
            assert!(TICKER.register_thread());
            let caller = loom::thread::spawn(calls);
            os::set_wall(11);
            TICKER.run_once();
            caller
        });
        let slots = ticker.join().unwrap().join().unwrap();
        let word = os::process_words().unwrap().cached_time.load(Ordering::Relaxed);
        assert_eq!(word, 0, "a parked ticker must leave no time behind");
        slots
    })
}

#[test]
fn calls_use_the_exact_clock_before_the_ticker_starts_and_after_it_stops() {
    let expected = BTreeSet::from([vec![(10, 0), (11, 0)], vec![(10, 0), (12, 0)]]);
    assert_eq!(two_calls(false), expected);
    assert_eq!(two_calls(true), expected);
}

#[test]
fn one_of_two_racing_threads_becomes_the_ticker() {
    let outcomes = explore(|| {
        let ticker: &Ticker = &TICKER;
        race(2, move |_| ticker.register_thread())
    });
    assert_eq!(outcomes, [vec![true, false], vec![false, true]].into());
}
