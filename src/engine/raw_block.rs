//! The IDs that one CAS reserved, as plain numbers.

use super::bit_layout::BitLayout;
use super::grant::Grant;
use super::step::SlotRange;

/// Increasing IDs of one tick. It is `Copy` so that a `Cell` can hold it. A copy repeats the IDs,
/// which is why users get it only inside a public block type that cannot be copied.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RawBlock {
    next: u64,
    end: u64,
    /// The gap between two IDs. It is 1 unless the layout has its node below its sequence.
    stride: u64,
}

impl RawBlock {
    pub(super) const EMPTY: Self = Self { next: 0, end: 0, stride: 1 };

    #[inline]
    pub(super) fn new(layout: &BitLayout, grant: Grant, slots: SlotRange) -> Self {
        let first = grant.id(layout, slots.tick, slots.first_sequence);
        Self {
            next: first,
            end: first + layout.sequence.place(slots.len),
            stride: layout.sequence.place(1),
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> u64 {
        (self.end - self.next) >> self.stride.trailing_zeros()
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<u64> {
        (self.next != self.end).then(|| self.pop_unchecked())
    }

    /// The caller must know that the block is not empty, as a newly reserved one never is.
    #[inline]
    pub(crate) fn pop_unchecked(&mut self) -> u64 {
        let id = self.next;
        self.next += self.stride;
        id
    }
}
