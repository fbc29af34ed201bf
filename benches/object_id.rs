//! ObjectIds beside the `bson` crate's and a counter behind a lock.

mod common;

use coreflake_benches::{object_ids, text};
use criterion::{Criterion, criterion_group, criterion_main};

fn object_ids(criterion: &mut Criterion) {
    common::compare_generators(criterion, "ObjectId", &object_ids::all());
    common::compare(criterion, "to hex", &text::to_hex(), &[1]);
    common::compare(criterion, "from hex", &text::from_hex(), &[1]);
}

criterion_group! { name = benches; config = common::config(); targets = object_ids }
criterion_main!(benches);
