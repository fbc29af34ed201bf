//! ObjectIds that were reserved together.

use core::iter::FusedIterator;
use core::ops::Range;

use super::id::ObjectId;
use super::suffix::Seed;

/// ObjectIds of one second, from [`Generator::reserve`](super::Generator::reserve).
///
/// They count as issued from the moment they are reserved, so neither `fork` nor a reseed
/// changes them.
#[derive(Debug)]
#[must_use = "the IDs of a block are lost unless it is iterated"]
pub struct Block {
    pub(super) second: u32,
    pub(super) seed: Seed,
    pub(super) numbers: Range<u64>,
}

impl Iterator for Block {
    type Item = ObjectId;

    #[inline]
    fn next(&mut self) -> Option<ObjectId> {
        Some(ObjectId::from_parts(self.second, self.seed.suffix(self.numbers.next()?)))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.numbers.size_hint()
    }
}

impl ExactSizeIterator for Block {}
impl FusedIterator for Block {}
