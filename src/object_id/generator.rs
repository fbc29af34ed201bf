//! The ObjectId generator that threads share.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use super::block::Block;
use super::builder::Builder;
use super::counter::LARGEST_BLOCK;
use super::handle::Handle;
use super::id::{self, ObjectId};
use super::suffix::Suffixes;
use crate::clock::ClockSource;
use crate::engine::batch;
use crate::error::Error;
use crate::timestamp::Timestamp;

/// Makes ObjectIds for any number of threads, without a lock and without ever waiting.
///
/// Most programs only need [`ObjectId::new`]. Build a generator to get [handles](Self::handle) or
/// [batches](Self::reserve), to choose the clock, or to make IDs [for a past time](Self::next_id_at).
///
/// All the generators of a process share one counter, so their IDs never clash. The exception is a
/// generator with a [seed](Builder::seed). [Guarantees](crate::manual::guarantees#objectids) gives
/// the odds of a clash between processes.
#[derive(Clone)]
pub struct Generator {
    pub(super) suffixes: Arc<Suffixes>,
    pub(crate) clock: ClockSource,
}

impl Generator {
    /// A generator on the default clock.
    ///
    /// # Errors
    /// If the operating system has no random bytes to give.
    pub fn new() -> Result<Self, Error> {
        Self::builder().build()
    }

    /// A builder, for a generator with another clock or a seed.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The next ID.
    ///
    /// # Errors
    /// Only in a forked child, which needs new random bytes, if the operating system has none.
    #[inline(always)]
    pub fn next_id(&self) -> Result<ObjectId, Error> {
        self.id_of(self.clock.second())
    }

    /// A new ID that carries the second of `time`, for backfills. It repeats no other ID of the
    /// process.
    ///
    /// # Errors
    /// If `time` is after 2106, or as [`next_id`](Self::next_id).
    pub fn next_id_at(&self, time: Timestamp) -> Result<ObjectId, Error> {
        self.id_of(id::second_of(time)?)
    }

    /// Reserves `count` IDs, but at most 4,096, in one step that costs as much as taking one.
    ///
    /// # Errors
    /// If `count` is 0, or as [`next_id`](Self::next_id).
    #[inline]
    pub fn reserve(&self, count: usize) -> Result<Block, Error> {
        let count = Error::check_count(count)?.min(LARGEST_BLOCK.into());
        let (second, seed) = (self.clock.second(), self.suffixes.seed()?);
        let first = self.suffixes.counter.take(count as u32);
        Ok(Block { second, seed, numbers: first..first + count })
    }

    /// Appends exactly `count` IDs to `ids`.
    ///
    /// # Errors
    /// If there is no memory for that many, or as [`next_id`](Self::next_id).
    pub fn append_ids<T: From<ObjectId>>(
        &self,
        ids: &mut Vec<T>,
        count: usize,
    ) -> Result<(), Error> {
        batch::append(ids, count, |missing| self.reserve(missing))
    }

    /// A [`Handle`], through which one thread gets IDs faster.
    pub fn handle(&self) -> Handle {
        Handle::new(self.clone())
    }

    #[inline(always)]
    fn id_of(&self, second: u32) -> Result<ObjectId, Error> {
        // The seed comes first, because on x86-64 no load can start until the addition has ended.
        let suffixes: &Suffixes = &self.suffixes;
        let seed = suffixes.seed()?;
        Ok(ObjectId::from_parts(second, seed.suffix(suffixes.counter.take(1))))
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator").finish_non_exhaustive()
    }
}
