//! The ObjectId generator that threads share.

use alloc::sync::Arc;
use core::fmt;

use super::block::Block;
use super::builder::Builder;
use super::counter::LARGEST_BLOCK;
use super::handle::Handle;
use super::id::{self, ObjectId};
use super::tails::Tails;
use crate::clock::Source;
use crate::error::Error;
use crate::timestamp::Timestamp;

/// Issues ObjectIds to any number of threads, without a lock and without ever waiting.
///
/// All generators of a process share one counter, unless they have a [seed](Builder::seed).
#[derive(Clone)]
pub struct Generator {
    pub(super) tails: Arc<Tails>,
    pub(super) clock: Source,
}

impl Generator {
    /// A generator on the default clock.
    ///
    /// # Errors
    /// If the operating system has no random bytes to give.
    pub fn new() -> Result<Self, Error> {
        Self::builder().build()
    }

    /// Starts on a generator with other settings.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The next ID.
    ///
    /// # Errors
    /// Only in a forked child, which needs new random bytes, if the operating system has none.
    #[inline(always)]
    pub fn next_id(&self) -> Result<ObjectId, Error> {
        self.id_of(self.clock.second(), self.tails.counter.take(1))
    }

    /// A new ID that carries the second of `time`, for backfills. It repeats no other ID of the
    /// process.
    ///
    /// # Errors
    /// If `time` is after 2106, or as [`next_id`](Self::next_id).
    pub fn next_id_at(&self, time: Timestamp) -> Result<ObjectId, Error> {
        self.id_of(id::second_of(time)?, self.tails.counter.take(1))
    }

    /// `count` IDs, or 4,096 if that is fewer, for the price of one.
    ///
    /// # Errors
    /// If `count` is 0, or as [`next_id`](Self::next_id).
    #[inline]
    pub fn reserve(&self, count: usize) -> Result<Block, Error> {
        let count = Error::check_count(count)?.min(LARGEST_BLOCK.into());
        let (second, seed) = (self.clock.second(), self.tails.seed()?);
        let first = self.tails.counter.take(count as u32);
        Ok(Block { second, seed, numbers: first..first + count })
    }

    /// A faster way in for one thread.
    pub fn handle(&self) -> Handle {
        Handle::new(self.clone())
    }

    #[inline(always)]
    fn id_of(&self, second: u32, number: u64) -> Result<ObjectId, Error> {
        Ok(ObjectId::from_parts(second, self.tails.seed()?.tail(number)))
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator").finish_non_exhaustive()
    }
}
