//! Version 7 UUIDs beside those of other crates, and beside their ULIDs.

mod common;

use coreflake_benches::uuids;
use criterion::{Criterion, criterion_group, criterion_main};

fn uuids(criterion: &mut Criterion) {
    let subjects: Vec<_> = uuids::all().into_iter().map(|row| row.subject).collect();
    common::compare_generators(criterion, "UUID", &subjects);
}

criterion_group! { name = benches; config = common::config(); targets = uuids }
criterion_main!(benches);
