//! Subjects under Criterion. A time is wall time divided by calls.

#![allow(dead_code)] // Each benchmark uses a part.

use std::time::Duration;

use coreflake_benches::subject::Subject;
use criterion::{BenchmarkId, Criterion};

pub const THREADS: [usize; 3] = [1, 2, 8];

/// Few, long samples: each starts its threads anew, and must span many ticks.
pub fn config() -> Criterion {
    Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
}

pub fn compare(criterion: &mut Criterion, group: &str, subjects: &[Subject], threads: &[usize]) {
    let mut group = criterion.benchmark_group(group);
    for &threads in threads {
        for subject in subjects {
            group.bench_function(BenchmarkId::new(subject.name, threads), |bencher| {
                bencher.iter_custom(|calls| subject.time(threads, calls));
            });
        }
    }
}

/// [`compare`], once each subject has shown that its IDs are distinct.
pub fn compare_generators(criterion: &mut Criterion, group: &str, subjects: &[Subject]) {
    for subject in subjects {
        THREADS.into_iter().for_each(|threads| subject.assert_distinct(threads));
    }
    compare(criterion, group, subjects, &THREADS);
}
