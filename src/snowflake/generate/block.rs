//! IDs that were reserved together.

use core::iter::FusedIterator;

use crate::engine::RawBlock;
use crate::snowflake::value::Snowflake;

/// Increasing IDs of one tick, from [`Generator::reserve`](crate::Generator::reserve).
///
/// A block is an iterator. Its IDs count as issued from the moment they are reserved, so those that
/// you do not take are never used. A block is not `Clone`, but `fork` copies it: if both processes
/// go on to use it, they get the same IDs.
#[derive(Debug)]
#[must_use = "the IDs of a block are lost unless it is iterated"]
pub struct Block(pub(super) RawBlock);

impl Iterator for Block {
    type Item = Snowflake;

    #[inline]
    fn next(&mut self) -> Option<Snowflake> {
        self.0.pop().map(Snowflake::from_fields)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        // The length is at most the `usize` that the caller asked for.
        let len = self.0.len() as usize;
        (len, Some(len))
    }

    /// A counted loop, which the compiler can unroll.
    #[inline]
    fn fold<Sum, Add: FnMut(Sum, Snowflake) -> Sum>(mut self, start: Sum, mut add: Add) -> Sum {
        (0..self.0.len())
            .fold(start, |sum, _| add(sum, Snowflake::from_fields(self.0.pop_unchecked())))
    }
}

impl ExactSizeIterator for Block {}
impl FusedIterator for Block {}
