//! UUIDs that were reserved together.

use core::fmt;
use core::iter::FusedIterator;

use chacha20::ChaCha12Rng;
use chacha20::rand_core::Rng;
use uuid::Uuid;

use super::source;
use crate::engine::RawBlock;

/// Increasing UUIDs of one millisecond, from [`Generator::reserve`](super::Generator::reserve).
///
/// A block is an iterator. Its IDs count as issued from the moment they are reserved, so neither
/// `fork` nor a reseed changes them: if two processes go on to use one block, they get the same IDs.
#[must_use = "the IDs of a block are lost unless it is iterated"]
pub struct Block {
    pub(super) slots: RawBlock,
    pub(super) offset: u64,
    /// The block has its own random generator, so that taking an ID cannot fail.
    pub(super) generator: ChaCha12Rng,
}

impl Iterator for Block {
    type Item = Uuid;

    #[inline]
    fn next(&mut self) -> Option<Uuid> {
        Some(source::compose(self.slots.pop()?, self.offset, self.generator.next_u32()).to_uuid())
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.slots.len() as usize;
        (len, Some(len))
    }
}

impl ExactSizeIterator for Block {}
impl FusedIterator for Block {}

/// The random generator is left out, since it would give the IDs away.
impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Block").field("len", &self.len()).finish_non_exhaustive()
    }
}
