//! The UUID generator that threads share.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use chacha20::ChaCha12Rng;
use chacha20::rand_core::{Rng, SeedableRng};
use uuid::Uuid;

use super::bits::{self, COUNTER_BITS, RawUuid};
use super::block::Block;
use super::builder::Builder;
use super::handle::Handle;
use super::source::{Source, with_random};
use crate::engine::{IfExhausted, batch};
use crate::error::Error;
use crate::timestamp::Timestamp;

/// Reserved IDs use up their millisecond even if nobody takes them, so this limits one call's waste.
const LARGEST_BLOCK: u64 = 4096;

/// Makes version 7 UUIDs for any number of threads, without a lock and without ever waiting.
///
/// Most programs only need [`now`](super::now). Build a generator to get [handles](Self::handle) or
/// [batches](Self::reserve), to choose the clock, or to make IDs [for a past time](Self::next_id_at).
///
/// All the generators of a process share one state with `now`, so their IDs strictly increase
/// together. The exception is a generator with its own [clock](Builder::clock) or
/// [seed](Builder::seed). A clone is cheap.
///
/// ```
/// let ids = coreflake::uuid_v7::Generator::builder().cached_clock().build()?;
/// let mut keys: Vec<coreflake::uuid_v7::Uuid> = Vec::new();
/// ids.append_ids(&mut keys, 10_000)?;
/// assert!(keys.is_sorted() && ids.next_id()? > keys[9_999]);
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone)]
pub struct Generator(pub(super) Arc<Source>);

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
    /// Only if the operating system has no random bytes when a thread needs a seed: on its first
    /// call, and on its first after a fork or a reseed.
    #[inline]
    pub fn next_id(&self) -> Result<Uuid, Error> {
        self.0.next_id().map(RawUuid::to_uuid)
    }

    /// A new ID that carries `time`, for backfills. All its other 74 bits are random, so IDs for one
    /// millisecond come in no order.
    ///
    /// # Errors
    /// If `time` is after the year 10889, or as [`next_id`](Self::next_id).
    pub fn next_id_at(&self, time: Timestamp) -> Result<Uuid, Error> {
        let unix_ms = bits::unix_ms_of(time)?;
        // The slot is not part of the ID. Under a user's seed, it makes each call's bits differ.
        let slot = self.0.engine.next(IfExhausted::Fail)?;
        let make = |generator: &mut ChaCha12Rng| {
            bits::compose(
                unix_ms,
                generator.next_u64() >> (64 - COUNTER_BITS),
                generator.next_u32(),
            )
        };
        with_random(|random| self.0.with_generator(slot, random, make)).map(RawUuid::to_uuid)
    }

    /// Reserves up to `count` increasing IDs in one step. The block has at least one ID, and at most
    /// 4,096.
    ///
    /// Ask only for what you will use. All reserved IDs count towards the 524,288 of a millisecond,
    /// and beyond those the IDs' time runs ahead of the clock.
    ///
    /// # Errors
    /// If `count` is 0, or as [`next_id`](Self::next_id).
    pub fn reserve(&self, count: usize) -> Result<Block, Error> {
        let count = Error::check_count(count)?.min(LARGEST_BLOCK);
        loop {
            let slots = self.0.engine.try_reserve(count)?;
            let make = |offset, generator: &mut ChaCha12Rng| Block {
                slots,
                offset,
                generator: ChaCha12Rng::from_rng(generator),
            };
            let first = { slots }.pop_unchecked();
            if let Some(block) = with_random(|random| self.0.with_offset(first, random, make))? {
                return Ok(block);
            }
        }
    }

    /// Appends exactly `count` increasing IDs to `ids`, which may hold UUIDs or
    /// [TypeIDs](super::TypeId).
    ///
    /// # Errors
    /// If there is no memory for that many, or as [`next_id`](Self::next_id).
    pub fn append_ids<T: From<Uuid>>(&self, ids: &mut Vec<T>, count: usize) -> Result<(), Error> {
        batch::append(ids, count, |missing| self.reserve(missing))
    }

    /// A [`Handle`], through which one thread gets IDs faster.
    pub fn handle(&self) -> Handle {
        Handle::new(self.clone())
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator").finish_non_exhaustive()
    }
}
