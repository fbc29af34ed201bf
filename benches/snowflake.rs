//! Snowflakes beside the classic algorithm, the peers and the hardware's limits.

mod common;

use coreflake_benches::ours::{self, WIDE, wide};
use coreflake_benches::{batches, classic, limits, peers, sustained};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

use common::{THREADS, compare, compare_generators};

fn cost_of_a_call(criterion: &mut Criterion) {
    let mut subjects = vec![
        classic::std_mutex(*WIDE),
        classic::parking_lot_mutex(*WIDE),
        ours::shared("shared", wide()),
        ours::shared("shared, leased", ours::leased()),
        ours::shared("shared, cached clock", wide().cached_clock()),
        ours::handle("handle", wide()),
        ours::handle("handle, cached clock", wide().cached_clock()),
        ours::handle("handle, cached clock, leased", ours::leased().cached_clock()),
        ours::process_wide("process-wide, cached clock", wide().cached_clock()),
    ];
    subjects.extend(peers::on_the_wall_clock());
    subjects.extend(peers::on_a_ticker());
    compare_generators(criterion, "call", &subjects);
    ours::assert_nothing_waited();
}

fn hardware_limits(criterion: &mut Criterion) {
    compare(criterion, "limit", &limits::all(), &THREADS);
}

fn cost_of_a_batch(criterion: &mut Criterion) {
    compare(criterion, "batch of 1,000", &batches::all(), &[1]);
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
    config = common::config();
    // The sustained rate is first, since ferroid's thread never stops once it is started.
    targets = sustained_rate, cost_of_a_call, hardware_limits, cost_of_a_batch
}
criterion_main!(benches);
