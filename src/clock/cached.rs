//! The cached clock: a thread, the *ticker*, stores the time in an atomic word every millisecond,
//! and callers only load it.
//!
//! The ticker runs for a short while and then parks, leaving zero in the word. Callers that find
//! zero use the exact clock, and wake the ticker once they make enough IDs to need it.

use std::cell::Cell;
use std::ops::Range;
use std::time::Duration;

use crate::error::{Error, ErrorKind};
use crate::os::{self, Generation, OnceBox, OnceMap, ProcessWords};
use crate::sync::{Ordering, process_wide, thread, thread_local};
use crate::timestamp::Timestamp;

/// The word holds the fork generation above the time. A handle compares the whole word, so it
/// notices a fork even if the child's own ticker stores the same millisecond.
const TIME_BITS: u32 = 48;

/// The time in a value of the word; `None` while no ticker runs.
#[inline]
pub(crate) fn time_in(word: u64) -> Option<Timestamp> {
    (word != 0).then_some(Timestamp::from_unix_ms(word & ((1 << TIME_BITS) - 1)))
}

/// When the ticker starts and stops.
#[derive(Clone, Copy)]
pub(crate) struct Schedule {
    /// How many IDs of one thread within one millisecond wake the ticker.
    pub(crate) ids_to_wake: u64,
    /// For how many milliseconds the ticker then runs.
    pub(crate) run_ms: u32,
}

pub(crate) struct Ticker {
    process: &'static ProcessWords,
    generation: Generation,
    schedule: Schedule,
    thread: OnceBox<thread::Thread>,
}

process_wide! {
    /// A forked child inherits its parent's entry but not the thread, and so adds its own.
    static TICKERS: OnceMap<Generation, Ticker> = OnceMap::new();
}

thread_local! {
    /// A millisecond, and how many of this thread's IDs found no cached time in it. A count that
    /// threads shared would cost each call more than the exact clock does.
    static MISSES: Cell<(Timestamp, u64)> = const { Cell::new((Timestamp::UNIX_EPOCH, 0)) };
}

impl Ticker {
    /// This process's ticker. Its thread is started once, and stays for the life of the process.
    pub(crate) fn start(process: &'static ProcessWords) -> Result<&'static Self, Error> {
        let schedule = Schedule { ids_to_wake: 32, run_ms: 100 };
        let ticker =
            TICKERS.get_or_make(process.generation(), || Ok(Self::new(process, schedule)))?;
        if ticker.thread.get().is_none() {
            let run = move || {
                if ticker.register_thread() {
                    loop {
                        ticker.run_once();
                    }
                }
            };
            // There is no need to wait for the thread: until it runs, calls use the exact clock.
            os::spawn(c"coreflake-clock", run).map_err(|cause| {
                Error::caused_by(ErrorKind::Os, "cannot start the cached clock's thread", cause)
            })?;
        }
        Ok(ticker)
    }

    pub(crate) fn new(process: &'static ProcessWords, schedule: Schedule) -> Self {
        let generation = process.generation();
        Self { process, generation, schedule, thread: OnceBox::new() }
    }

    /// Makes the calling thread the ticker, unless a racing `start` got there first.
    pub(crate) fn register_thread(&self) -> bool {
        self.thread.set(thread::current()).is_ok()
    }

    /// Parks until a caller wakes this thread, and then keeps the time for one run.
    pub(crate) fn run_once(&self) {
        thread::park();
        for _ in 0..self.schedule.run_ms {
            let wall = os::wall();
            let unix_ms = Timestamp::from_wall(wall).unix_ms();
            // A time that does not fit is left to the exact clock.
            let fits = unix_ms >> TIME_BITS == 0;
            self.store(if fits { self.generation.0 << TIME_BITS | unix_ms } else { 0 });
            os::sleep(Duration::from_nanos((1_000_000 - wall.subsec_nanos() % 1_000_000).into()));
        }
        self.store(0);
    }

    /// The values that this ticker can store for `time` and all later times.
    pub(super) fn words_from(&self, time: Timestamp) -> Range<u64> {
        let first = self.generation.0 << TIME_BITS;
        let word_at = |unix_ms: u64| first.wrapping_add(unix_ms.min(1 << TIME_BITS));
        word_at(time.unix_ms())..word_at(u64::MAX)
    }

    fn store(&self, word: u64) {
        // Relaxed: no other data depends on this word, and uniqueness never rests on a clock.
        self.process.cached_time.store(word, Ordering::Relaxed);
    }

    /// Counts `ids` IDs that find no cached time, and wakes the ticker once there are many. It counts
    /// IDs and not calls, because a handle comes here only once for each block.
    pub(crate) fn note_misses(&self, now: Timestamp, ids: u64) {
        let enough = self.schedule.ids_to_wake;
        let count = |misses: &Cell<(Timestamp, u64)>| {
            let (time, counted) = misses.get();
            let before = if time == now { counted } else { 0 };
            let after = before.saturating_add(ids);
            misses.set((now, after));
            before < enough && enough <= after
        };
        if MISSES.try_with(count).unwrap_or(false)
            && self.generation == self.process.generation()
            && let Some(thread) = self.thread.get()
        {
            thread.unpark();
        }
    }
}
