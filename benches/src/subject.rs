//! Something that makes IDs, and the loops that drive it.

use std::hint::black_box;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use crate::latency::{self, Latency, Load};
use crate::paced::{self, Pace, Timings};

/// A named generator. The loops are compiled for each one, so no call is dispatched dynamically.
pub struct Subject {
    pub name: &'static str,
    loops: Box<dyn Loops>,
}

impl Subject {
    /// Each thread calls `start` once, and then what it returns for each ID.
    pub fn new<Start, Next, Id>(name: &'static str, start: Start) -> Self
    where
        Start: Fn() -> Next + Sync + 'static,
        Next: FnMut() -> Id,
        Id: Ord + Send,
    {
        Self { name, loops: Box::new(start) }
    }

    /// The wall time that `threads` threads take to make `ids` IDs between them.
    pub fn time(&self, threads: usize, ids: u64) -> Duration {
        let each = ids.div_ceil(threads as u64);
        self.loops.time(threads, each).mul_f64(ids as f64 / (each * threads as u64) as f64)
    }

    pub fn latency(&self, threads: usize, load: Load, span: Duration) -> Latency {
        self.loops.latency(threads, load, span)
    }

    /// The calls that `threads` threads make in `span`, each at `pace`.
    pub fn paced(&self, threads: usize, pace: Pace, span: Duration) -> Timings {
        self.loops.paced(threads, pace, span)
    }

    /// Panics unless what is timed on `threads` threads yields distinct IDs.
    pub fn assert_distinct(&self, threads: usize) {
        assert_eq!(self.duplicates(threads, 100_000), 0, "{} repeats IDs", self.name);
    }

    /// How many of `ids` IDs repeat an earlier one.
    pub fn duplicates(&self, threads: usize, ids: usize) -> usize {
        self.loops.duplicates(threads, ids / threads)
    }
}

trait Loops {
    fn time(&self, threads: usize, each: u64) -> Duration;
    fn latency(&self, threads: usize, load: Load, span: Duration) -> Latency;
    fn paced(&self, threads: usize, pace: Pace, span: Duration) -> Timings;
    fn duplicates(&self, threads: usize, each: usize) -> usize;
}

impl<Start, Next, Id> Loops for Start
where
    Start: Fn() -> Next + Sync,
    Next: FnMut() -> Id,
    Id: Ord + Send,
{
    fn time(&self, threads: usize, each: u64) -> Duration {
        let spans = together(threads, self, |mut next| {
            let started = Instant::now();
            for _ in 0..each {
                black_box(next());
            }
            (started, Instant::now())
        });
        let (starts, ends): (Vec<Instant>, Vec<Instant>) = spans.into_iter().unzip();
        *ends.iter().max().expect("a thread") - *starts.iter().min().expect("a thread")
    }

    fn latency(&self, threads: usize, load: Load, span: Duration) -> Latency {
        Latency::merge(together(threads, self, |next| latency::record(next, load, span)))
    }

    fn paced(&self, threads: usize, pace: Pace, span: Duration) -> Timings {
        let each = together(threads, self, |next| paced::record(next, pace, span));
        each.into_iter().reduce(Timings::merged).expect("a thread")
    }

    fn duplicates(&self, threads: usize, each: usize) -> usize {
        let lists =
            together(threads, self, |mut next| (0..each).map(|_| next()).collect::<Vec<_>>());
        let mut ids: Vec<Id> = lists.into_iter().flatten().collect();
        ids.sort_unstable();
        ids.windows(2).filter(|pair| pair[0] == pair[1]).count()
    }
}

/// Runs `work` on each thread, once all have run `start`.
pub fn together<State, Output: Send>(
    threads: usize,
    start: impl Fn() -> State + Sync,
    work: impl Fn(State) -> Output + Sync,
) -> Vec<Output> {
    let ready = Barrier::new(threads);
    thread::scope(|scope| {
        let run = || {
            let state = start();
            ready.wait();
            work(state)
        };
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(run)).collect();
        workers.into_iter().map(|worker| worker.join().expect("a worker panicked")).collect()
    })
}
