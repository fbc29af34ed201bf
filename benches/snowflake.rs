//! Snowflakes beside the classic algorithm. A time is wall time divided by IDs.

use std::time::Duration;

use coreflake_benches::ours::{self, WIDE, wide};
use coreflake_benches::{classic, sustained};
use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};

fn cost_of_a_call(criterion: &mut Criterion) {
    let subjects = [
        classic::std_mutex(*WIDE),
        classic::parking_lot_mutex(*WIDE),
        ours::shared("shared", wide()),
        ours::shared("shared, cached clock", wide().cached_clock()),
        ours::handle("handle", wide()),
        ours::handle("handle, cached clock", wide().cached_clock()),
        ours::process_wide("process-wide, cached clock", wide().cached_clock()),
    ];
    let mut group = criterion.benchmark_group("call");
    for threads in [1, 2, 8] {
        for subject in &subjects {
            assert_eq!(subject.duplicates(threads, 100_000), 0, "{}", subject.name);
            group.bench_function(BenchmarkId::new(subject.name, threads), |bencher| {
                bencher.iter_custom(|ids| subject.time(threads, ids));
            });
        }
    }
    ours::assert_nothing_waited();
}

fn sustained_rate(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("sustained");
    group.throughput(Throughput::Elements(1));
    for case in sustained::cases() {
        group.bench_function(case.subject.name, |bencher| {
            bencher.iter_custom(|ids| case.subject.time(case.threads, ids));
        });
    }
}

criterion_group! {
    name = benches;
    // Few, long samples: each starts its threads anew, and must span many ticks.
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    targets = cost_of_a_call, sustained_rate
}
criterion_main!(benches);
