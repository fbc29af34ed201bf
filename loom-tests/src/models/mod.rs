//! Each model returns what happened, and its test judges the set of all outcomes. So a test shows
//! both that nothing bad can happen and that everything good was explored.

mod cached_clock;
mod clock_jump;
mod generator;
mod host;
mod lease;
mod moves;
mod object_id;
mod set;
mod start_up;
mod uuid_v7;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::thread::LocalKey;
use std::time::Duration;

use crate::clock::Clock;
use crate::os;
use crate::snowflake::{Builder, Generator, Layout, Snowflake};
use crate::sync::{SABOTAGE, Sabotage};

std::thread_local! {
    /// Allows only a few preemptions. It is for slow controls, and for the largest models.
    static IS_SEARCH_SHORT: Cell<bool> = const { Cell::new(false) };
}

/// The outcomes of `model` under every interleaving, with no bound on the search.
fn explore<T: Ord + Send + 'static>(model: impl Fn() -> T + Send + Sync + 'static) -> BTreeSet<T> {
    let outcomes = Arc::new(Mutex::new(BTreeSet::new()));
    let sink = Arc::clone(&outcomes);
    let mut search = loom::model::Builder::new();
    // The environment could set these, and two of them would end the search silently.
    (search.preemption_bound, search.max_duration, search.max_permutations) = (None, None, None);
    if IS_SEARCH_SHORT.get() {
        search.preemption_bound = Some(3);
    }
    let model = Arc::new(model);
    search.check(move || {
        os::DRAWS.set(0);
        let outcome = on_a_large_stack(Arc::clone(&model));
        sink.lock().unwrap().insert(outcome);
    });
    std::mem::take(&mut outcomes.lock().unwrap())
}

/// Loom's first thread has a stack of 32 KB, which is too small for a lease in an unoptimised build.
/// That thread only waits here, so it adds no interleaving.
fn on_a_large_stack<T: Send + 'static>(model: Arc<impl Fn() -> T + Send + Sync + 'static>) -> T {
    loom::stop_exploring();
    let thread = loom::thread::Builder::new().stack_size(0x4000).spawn(move || {
        loom::explore();
        model()
    });
    thread.unwrap().join().unwrap()
}

fn sabotaged<T>(fault: Sabotage, search: impl FnOnce() -> T) -> T {
    SABOTAGE.set(Some(fault));
    let outcomes = search();
    SABOTAGE.set(None);
    outcomes
}

/// Runs `search` with a switch turned on.
fn with<T>(switch: &'static LocalKey<Cell<bool>>, search: impl FnOnce() -> T) -> T {
    switch.set(true);
    let outcomes = search();
    switch.set(false);
    outcomes
}

/// Runs `work` on that many threads, the caller's among them, and gives each its number.
fn race<T: 'static>(threads: usize, work: impl Fn(usize) -> T + 'static) -> Vec<T> {
    let work = std::rc::Rc::new(work);
    let spawn = |index| {
        let work = work.clone();
        loom::thread::spawn(move || work(index))
    };
    let others: Vec<_> = (1..threads).map(spawn).collect();
    let mut results = vec![work(0)];
    results.extend(others.into_iter().map(|thread| thread.join().unwrap()));
    results
}

/// Shows each thread the time that it gave to `os::set_wall`.
struct ThreadClock;

impl Clock for ThreadClock {
    fn wall(&self) -> Duration {
        os::wall()
    }

    fn monotonic(&self) -> Duration {
        os::monotonic()
    }
}

/// A tick is its Unix millisecond.
fn layout(sequence_bits: u8) -> Layout {
    format!("time=41,node=2,seq={sequence_bits},epoch=0").parse().unwrap()
}

fn builder(sequence_bits: u8) -> Builder {
    Generator::builder().layout(layout(sequence_bits)).clock(ThreadClock)
}

/// An ID as its tick and sequence.
type Slot = (u64, u32);

fn slot(ids: &Generator, id: Snowflake) -> Slot {
    let parts = ids.layout().decode(id);
    (parts.unix_ms(), parts.sequence())
}

fn has_duplicate<T: Ord>(ids: impl IntoIterator<Item = T>) -> bool {
    let mut seen = BTreeSet::new();
    !ids.into_iter().all(|id| seen.insert(id))
}

/// No ID twice, and each thread's in increasing order.
fn is_sound<T: Ord>(threads: &[Vec<T>]) -> bool {
    threads.iter().all(|ids| ids.is_sorted()) && !has_duplicate(threads.iter().flatten())
}
