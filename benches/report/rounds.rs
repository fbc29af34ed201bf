//! A machine's speed drifts within seconds, so subjects take turns in many short rounds, and a
//! figure is the median of its rounds.

use std::thread;
use std::time::Duration;

use coreflake_benches::paced::{Pace, Timings};
use coreflake_benches::subject::Subject;

const ROUNDS: usize = 31;
const ROUND: Duration = Duration::from_millis(8);
pub const PACED_ROUNDS: usize = 15;

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// `counts` and the number of cores, in order.
pub fn and_all_cores(counts: &[usize]) -> Vec<usize> {
    let mut counts = [counts, &[cores()]].concat();
    counts.sort_unstable();
    counts.dedup();
    counts
}

/// The samples of each subject. Each round starts one subject further on.
pub fn interleave<T, Sample>(
    subjects: &[T],
    rounds: usize,
    mut measure: impl FnMut(&T) -> Sample,
) -> Vec<Vec<Sample>> {
    let mut samples: Vec<Vec<Sample>> = subjects.iter().map(|_| Vec::new()).collect();
    for round in 0..rounds {
        for index in (round..round + subjects.len()).map(|turn| turn % subjects.len()) {
            samples[index].push(measure(&subjects[index]));
        }
    }
    samples
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<f64> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// Nanoseconds of wall time for a call of each subject.
pub fn costs(subjects: &[Subject], threads: usize) -> Vec<f64> {
    cost_rounds(subjects, threads, ROUNDS).into_iter().map(median).collect()
}

/// The same for each round.
pub fn cost_rounds(subjects: &[Subject], threads: usize, rounds: usize) -> Vec<Vec<f64>> {
    // Threads that share a core contend only once the scheduler has switched between them.
    let span = if threads > cores() { ROUND * 3 } else { ROUND };
    let sized: Vec<_> =
        subjects.iter().map(|subject| (subject, calls_in(span, subject, threads))).collect();
    interleave(&sized, rounds, |&(subject, calls)| {
        subject.time(threads, calls).as_nanos() as f64 / calls as f64
    })
}

/// What a call costs at some pace.
pub struct PacedCost {
    /// The median of the rounds' means, so that an interrupt which falls into a call does not decide it.
    pub mean_ns: f64,
    /// The p99.9 of all calls, if there were enough to tell.
    pub tail_ns: Option<f64>,
}

pub fn paced_costs(
    subjects: &[Subject],
    threads: usize,
    pace: Pace,
    round: Duration,
) -> Vec<PacedCost> {
    let cost_of = |rounds: Vec<Timings>| {
        let mean_ns = median(rounds.iter().map(Timings::mean_ns));
        let all = rounds.into_iter().reduce(Timings::merged).expect("a round");
        PacedCost { mean_ns, tail_ns: (all.count() >= 1000).then(|| all.percentile_ns(99.9)) }
    };
    let rounds = interleave(subjects, PACED_ROUNDS, |subject| subject.paced(threads, pace, round));
    rounds.into_iter().map(cost_of).collect()
}

/// About how many calls fill `span`.
fn calls_in(span: Duration, subject: &Subject, threads: usize) -> u64 {
    // Threads do not start at the same instant, which would swamp a few calls.
    let mut calls = if threads == 1 { 1 } else { 1000 };
    loop {
        // The best of three, since one stall would make every round too short.
        let time = (0..3).map(|_| subject.time(threads, calls)).min().expect("a time");
        if time >= span / 3 {
            return (calls as f64 * span.div_duration_f64(time)).ceil() as u64;
        }
        calls *= 3;
    }
}
