//! Many IDs at once: the block that one CAS reserves, and filling a `Vec` from as many as it takes.

use alloc::vec::Vec;

use super::bit_layout::{BitLayout, Grant};
use super::step::SlotRange;
use crate::error::{Error, ErrorKind};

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

/// Appends `count` IDs from the blocks that `reserve` gives when asked for the number still missing.
pub(crate) fn append<Id, T: From<Id>, Block: Iterator<Item = Id>>(
    ids: &mut Vec<T>,
    count: usize,
    mut reserve: impl FnMut(usize) -> Result<Block, Error>,
) -> Result<(), Error> {
    let full = make_room(ids, count)?;
    while ids.len() < full {
        ids.extend(reserve(full - ids.len())?.map(T::from));
    }
    Ok(())
}

/// Allocates room for `count` more IDs, and returns the length that `ids` will then have.
pub(crate) fn make_room<T>(ids: &mut Vec<T>, count: usize) -> Result<usize, Error> {
    match ids.try_reserve(count) {
        Ok(()) => Ok(ids.len() + count),
        Err(cause) => Err(Error::caused_by(
            ErrorKind::InvalidSetting,
            format_args!("count {count} is too large"),
            cause,
        )),
    }
}
