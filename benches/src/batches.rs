//! Batches of 1,000. One call takes a batch, and hands each of its IDs to the caller.

use std::collections::HashSet;
use std::hint::black_box;

use coreflake::{Generator, Snowflake};

use crate::subject::Subject;
use crate::{ours, peers};

pub const SIZE: usize = 1000;
pub const OURS: &str = "reserve";
pub const PEERS: [&str; 2] = ["snowid generate_batch", "snowflake_me next_ids_into"];
pub const EMPTY: &str = "empty loop";

pub fn all() -> Vec<Subject> {
    let ours = || ours::wide().build().expect("a generator");
    vec![
        subject(OURS, ours),
        subject("reserve, through a Vec", move || (ours(), Vec::new())),
        subject(PEERS[0], || (peers::snowid(), vec![0; SIZE])),
        subject(PEERS[1], || (peers::snowflake_me(), Vec::new())),
        subject(EMPTY, || 0_u64),
    ]
}

/// Each thread has its own source, so these are for one thread.
fn subject<Source: Batches>(
    name: &'static str,
    new: impl Fn() -> Source + Sync + 'static,
) -> Subject {
    let (mut source, mut seen) = (new(), HashSet::new());
    for _ in 0..100 {
        source.take(|id| _ = seen.insert(id));
    }
    assert_eq!(seen.len(), 100 * SIZE, "{name} repeats IDs, or its batches are short");
    Subject::new(name, move || {
        let mut source = new();
        move || source.take(|id| _ = black_box(id))
    })
}

trait Batches {
    fn take(&mut self, visit: impl FnMut(u64));
}

impl Batches for Generator {
    #[inline]
    fn take(&mut self, mut visit: impl FnMut(u64)) {
        let mut left = SIZE;
        while left > 0 {
            let block = self.reserve(left).expect("a block");
            left -= block.len();
            block.for_each(|id| visit(id.to_u64()));
        }
    }
}

/// The peers can only fill a buffer. This is the same work.
impl Batches for (Generator, Vec<Snowflake>) {
    #[inline]
    fn take(&mut self, mut visit: impl FnMut(u64)) {
        let (ids, buffer) = self;
        buffer.clear();
        while buffer.len() < SIZE {
            buffer.extend(ids.reserve(SIZE - buffer.len()).expect("a block"));
        }
        buffer.iter().for_each(|id| visit(id.to_u64()));
    }
}

impl Batches for (snowid::SnowID, Vec<u64>) {
    #[inline]
    fn take(&mut self, visit: impl FnMut(u64)) {
        let (ids, buffer) = self;
        ids.generate_batch(buffer);
        buffer.iter().copied().for_each(visit);
    }
}

impl Batches for (snowflake_me::Snowflake, Vec<snowflake_me::SnowflakeId>) {
    #[inline]
    fn take(&mut self, mut visit: impl FnMut(u64)) {
        let (ids, buffer) = self;
        buffer.clear();
        ids.next_ids_into(SIZE, buffer).expect("a batch");
        buffer.iter().for_each(|id| visit(id.as_u64()));
    }
}

/// Plain counting. As with a block, the compiler does not know how far.
impl Batches for u64 {
    #[inline]
    fn take(&mut self, visit: impl FnMut(u64)) {
        let first = *self;
        *self += black_box(SIZE as u64);
        (first..*self).for_each(visit);
    }
}
