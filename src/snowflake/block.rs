//! IDs that were reserved together.

use core::iter::FusedIterator;

use super::id::Snowflake;
use super::layout::Layout;
use super::state::Grant;
use super::step::Run;

/// Increasing IDs of one tick, from [`Generator::reserve`](crate::Generator::reserve).
///
/// They count as issued from the moment they are reserved. A block is not `Clone`, but `fork`
/// copies it like any ID that is already held.
#[derive(Debug)]
#[must_use = "the IDs of a block are lost unless it is iterated"]
pub struct Block(pub(super) Series);

impl Iterator for Block {
    type Item = Snowflake;

    #[inline]
    fn next(&mut self) -> Option<Snowflake> {
        self.0.pop()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        // No more than the `usize` that was asked for.
        let len = self.0.len() as usize;
        (len, Some(len))
    }

    /// A counted loop, which the compiler can unroll.
    #[inline]
    fn fold<Sum, Add: FnMut(Sum, Snowflake) -> Sum>(mut self, start: Sum, mut add: Add) -> Sum {
        (0..self.0.len()).fold(start, |sum, _| add(sum, self.0.pop_first()))
    }
}

impl ExactSizeIterator for Block {}
impl FusedIterator for Block {}

/// The IDs of a block. It is `Copy`, so that a `Cell` can hold it, and therefore private.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Series {
    next: u64,
    end: u64,
    /// 1, unless the layout has its node below its sequence.
    stride: u64,
}

impl Series {
    pub(super) const EMPTY: Self = Self { next: 0, end: 0, stride: 1 };

    #[inline]
    pub(super) fn new(layout: &Layout, grant: Grant, run: Run) -> Self {
        let first = layout.time.place(run.tick)
            | grant.node_bits(layout)
            | layout.sequence.place(run.first_sequence);
        Self {
            next: first,
            end: first + layout.sequence.place(run.len),
            stride: layout.sequence.place(1),
        }
    }

    #[inline]
    pub(super) fn len(&self) -> u64 {
        (self.end - self.next) >> self.stride.trailing_zeros()
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<Snowflake> {
        (self.next != self.end).then(|| self.pop_first())
    }

    /// For a series that is known not to be empty.
    #[inline]
    pub(super) fn pop_first(&mut self) -> Snowflake {
        let id = Snowflake::from_fields(self.next);
        self.next += self.stride;
        id
    }
}
