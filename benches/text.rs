//! Crockford base32 beside ferroid's.

mod common;

use coreflake_benches::text;
use criterion::{Criterion, criterion_group, criterion_main};

fn base32(criterion: &mut Criterion) {
    common::compare(criterion, "to base32", &text::to_base32(), &[1]);
    common::compare(criterion, "from base32", &text::from_base32(), &[1]);
}

criterion_group! { name = benches; config = common::config(); targets = base32 }
criterion_main!(benches);
