//! The cached clock's parts, on words of their own.
//!
//! These tests use real atomics and threads, so they stand outside `clock`, which loom compiles.

use std::thread;
use std::time::{Duration, Instant};

use crate::clock::cached::{self, Schedule, Ticker};
use crate::clock::source::Kind;
use crate::clock::{ClockChoice, ClockSource, LocalClock, Stopwatch};
use crate::os::{self, ProcessWords};
use crate::sync::Ordering::Relaxed;
use crate::timestamp::Timestamp;

const T: u64 = 1_704_067_200_000;
const MS: Duration = Duration::from_millis(1);
/// This limit only keeps a broken build from hanging.
const DEADLINE: Duration = Duration::from_secs(30);

fn at(unix_ms: u64) -> Timestamp {
    Timestamp::from_unix_ms(unix_ms)
}

/// A ticker without a thread.
fn ticker() -> (&'static ProcessWords, &'static Ticker) {
    let process = Box::leak(Box::new(ProcessWords::new()));
    (process, Box::leak(Box::new(Ticker::new(process, Schedule { ids_to_wake: 3, run_ms: 20 }))))
}

/// Whether this thread has been unparked, or is within `span`.
fn is_woken_within(span: Duration) -> bool {
    let started = Instant::now();
    thread::park_timeout(span);
    started.elapsed() < span
}

#[test]
fn the_word_holds_the_time_below_the_generation() {
    assert_eq!(cached::time_in(0), None);
    assert_eq!(cached::time_in(5 << 48 | T), Some(at(T)));
    assert_eq!(cached::time_in(u64::MAX), Some(at((1 << 48) - 1)));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "elsewhere a park may end early without a cause")]
fn only_a_busy_millisecond_of_its_own_process_wakes_the_ticker() {
    let (process, ticker) = ticker();
    assert!(ticker.register_thread());
    assert!(!ticker.register_thread());
    let miss = |times: &[u64]| times.iter().for_each(|&time| ticker.note_misses(at(time), 1));

    miss(&[T, T, T + 1, T + 1]);
    assert!(!is_woken_within(10 * MS));
    miss(&[T + 1]);
    assert!(is_woken_within(DEADLINE));
    miss(&[T + 1; 5]);
    assert!(!is_woken_within(10 * MS), "once in a millisecond is enough");

    process.generation.store(0, Relaxed); // As a fork does.
    miss(&[T + 2; 3]);
    assert!(!is_woken_within(10 * MS));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "elsewhere a park may end early without a cause")]
fn a_block_counts_as_all_its_ids() {
    let (_, ticker) = ticker();
    assert!(ticker.register_thread());
    ticker.note_misses(at(T), 2);
    assert!(!is_woken_within(10 * MS));
    ticker.note_misses(at(T + 1), 1 << 20);
    assert!(is_woken_within(DEADLINE));
}

#[test]
fn a_span_stores_the_time_and_the_generation_and_then_clears_them() {
    let (process, ticker) = ticker();
    let (started, before) = (Instant::now(), Timestamp::from_wall(os::wall()));
    let mut word = 0;
    // On a loaded machine, a whole span may pass unseen.
    while word == 0 {
        assert!(started.elapsed() < DEADLINE, "no time was stored");
        let span = thread::spawn(move || {
            let started = Instant::now();
            thread::current().unpark();
            ticker.run_once();
            started.elapsed()
        });
        while word == 0 && !span.is_finished() {
            thread::sleep(MS);
            word = process.cached_time.load(Relaxed);
        }
        assert!(span.join().unwrap() >= 18 * MS, "each store is followed by a sleep");
    }
    assert_eq!(word >> 48, process.generation().0);
    assert!((before..=Timestamp::from_wall(os::wall())).contains(&cached::time_in(word).unwrap()));
    assert_eq!(process.cached_time.load(Relaxed), 0);
}

#[test]
fn a_stopwatch_reads_only_its_own_tickers_time_within_its_span() {
    let (process, ticker) = ticker();
    let mut source = ClockSource::start(&ClockChoice::Exact).unwrap();
    (source.kind, source.process) = (Kind::Cached(ticker), process);
    let elapsed = |epoch, span_ms, word| {
        process.cached_time.store(word, Relaxed);
        Stopwatch::new(&source, at(epoch), span_ms).elapsed_ms()
    };
    let own = process.generation().0 << 48;
    assert_eq!(elapsed(T, 10, own | T), Some(0));
    assert_eq!(elapsed(T, 10, own | (T + 9)), Some(9));
    assert_eq!(elapsed(T, 10, own | (T + 10)), None);
    assert_eq!(elapsed(T, 10, own | (T - 1)), None);
    // A parked ticker, and the ticker of a forked child, even with the widest layout.
    assert_eq!(elapsed(0, 1 << 62, 0), None);
    assert_eq!(elapsed(0, 1 << 62, (own + (1 << 48)) | T), None);
}

#[test]
fn a_local_view_of_the_cached_clock_sees_every_change_of_the_word() {
    let (process, ticker) = ticker();
    let mut source = ClockSource::start(&ClockChoice::Exact).unwrap();
    (source.kind, source.process) = (Kind::Cached(ticker), process);
    let (local, word) = (LocalClock::new(), 1 << 48 | T);
    assert!(!local.is_cached_time_unchanged());

    // The next millisecond, a child's own ticker in the same one, and a ticker that stopped.
    for changed in [word + 1, 2 << 48 | T, 0] {
        process.cached_time.store(word, Relaxed);
        assert_eq!((source.now(), source.second()), (at(T), (T / 1000) as u32));
        assert_eq!(local.read(&source), at(T));
        assert!(local.is_cached_time_unchanged());
        assert!(!local.is_exact_time_unchanged());
        process.cached_time.store(changed, Relaxed);
        assert!(!local.is_cached_time_unchanged());
    }
    let before = Timestamp::from_wall(os::wall());
    assert!(source.now().unix_ms() + 1 >= before.unix_ms(), "the exact clock stands in");
}

/// No other test of this binary uses the process's own ticker.
#[test]
fn a_handle_at_a_modest_rate_starts_the_ticker() {
    let cached_time = &os::process_words().unwrap().cached_time;
    let starts_it = |next: &mut dyn FnMut()| {
        let started = Instant::now();
        while cached_time.load(Relaxed) == 0 {
            assert!(started.elapsed() < DEADLINE, "the ticker never started");
            let called = Instant::now();
            next();
            while called.elapsed() < MS / 50 {}
        }
        while cached_time.load(Relaxed) != 0 {
            assert!(started.elapsed() < DEADLINE, "the ticker never parked");
            thread::sleep(MS);
        }
    };
    let mut snowflakes =
        crate::Generator::builder().node(1).cached_clock().build().unwrap().handle();
    starts_it(&mut || assert!(snowflakes.next_id().is_ok()));
    #[cfg(feature = "uuid")]
    {
        let mut uuids =
            crate::uuid_v7::Generator::builder().cached_clock().build().unwrap().handle();
        starts_it(&mut || assert!(uuids.next_id().is_ok()));
    }
}
