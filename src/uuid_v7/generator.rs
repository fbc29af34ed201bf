//! The UUID generator that threads share, with its builder, its blocks and its handles.

use core::fmt;
use core::iter::FusedIterator;
use std::sync::Arc;

use uuid::Uuid;

use super::bits::{self, RawUuid};
use super::local::{Local, Reserved};
use super::random::Stream;
use super::slots::LARGEST_BLOCK;
use super::source::Source;
use crate::clock::{ClockChoice, clock_setters};
use crate::engine::batch;
use crate::error::Error;
use crate::os::Exclusive;
use crate::timestamp::Timestamp;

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
pub struct Generator(Arc<Source>);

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
    #[inline(always)]
    pub fn next_id(&self) -> Result<Uuid, Error> {
        self.0.next_id().map(RawUuid::to_uuid)
    }

    /// A new ID that carries `time`, for backfills.
    ///
    /// The IDs for one millisecond increase from call to call, whatever other times are asked for
    /// in between. So rows that are sorted by time get IDs in the same order.
    ///
    /// ```
    /// use coreflake::{Timestamp, uuid_v7::Generator};
    ///
    /// let ids = Generator::new()?;
    /// let mut keys = Vec::new();
    /// for created_ms in [1_500_000_000_000, 1_500_000_000_000, 1_500_000_000_007] {
    ///     keys.push(ids.next_id_at(Timestamp::from_unix_ms(created_ms))?);
    /// }
    /// assert!(keys.is_sorted());
    /// # Ok::<(), coreflake::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `time` is after the year 10889, or as [`next_id`](Self::next_id).
    pub fn next_id_at(&self, time: Timestamp) -> Result<Uuid, Error> {
        self.0.next_id_at(bits::unix_ms_of(time)?).map(RawUuid::to_uuid)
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
        let (counters, stream) = self.0.reserve(count)?;
        Ok(Block { ids: Reserved::new(counters), stream })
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
        Handle { local: Exclusive::new(Local::new()), generator: self.clone() }
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator").finish_non_exhaustive()
    }
}

/// The settings of a UUID [`Generator`]. None is required.
///
/// With a clock and a seed, a test gets the same IDs in every run, and in every release:
///
/// ```
/// use coreflake::{ManualClock, Timestamp, uuid_v7::Generator};
///
/// let clock = ManualClock::new(Timestamp::from_unix_ms(1_704_067_200_000));
/// let ids = Generator::builder().clock(clock).seed(1).build()?;
/// assert_eq!(ids.next_id()?.to_string(), "018cc251-f400-7167-8261-51a1fc94b5c2");
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    clock: ClockChoice,
    seed: Option<u64>,
}

impl Builder {
    clock_setters! {
        /// The generator's IDs are then in order among themselves, but not with those of other
        /// generators. They still get random bits from the operating system.
    }

    /// Takes all the random bits from `seed`. This is for tests: the IDs can be guessed, and take
    /// longer to make.
    ///
    /// Such a generator shares its state only with its clones. A second one with the same seed and
    /// the same clock repeats its IDs.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Builds the generator.
    ///
    /// # Errors
    /// If the operating system refuses random bytes, memory or the cached clock's thread.
    pub fn build(self) -> Result<Generator, Error> {
        let source = Source::new(&self.clock, self.seed)?;
        source.check_seed()?;
        Ok(Generator(Arc::new(source)))
    }
}

/// Increasing UUIDs of one millisecond, from [`Generator::reserve`].
///
/// A block is an iterator. Its IDs count as issued from the moment they are reserved, so no `fork`,
/// snapshot or reseed changes them: if two processes go on to use one block, they get the same IDs.
#[must_use = "the IDs of a block are lost unless it is iterated"]
pub struct Block {
    ids: Reserved,
    /// The block has random bits of its own, so that taking an ID cannot fail.
    stream: Stream,
}

impl Iterator for Block {
    type Item = Uuid;

    #[inline(always)]
    fn next(&mut self) -> Option<Uuid> {
        self.ids.pop(&mut self.stream).map(RawUuid::to_uuid)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.ids.len(&self.stream);
        (len, Some(len))
    }
}

impl ExactSizeIterator for Block {}
impl FusedIterator for Block {}

/// The random bits are left out, since they would give the IDs away.
impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Block").field("len", &self.len()).finish_non_exhaustive()
    }
}

/// Gives one thread the IDs of a [`Generator`] faster than the generator itself does.
///
/// A handle reserves a small block of IDs, so most calls write no memory that other threads use.
/// Its IDs strictly increase. The IDs of two handles are ordered by their milliseconds only.
///
/// Get one from [`Generator::handle`], and keep it for many IDs, because its first call takes a seed from
/// the operating system. For a short task or one request, [`now`](super::now) is faster. A handle stays correct across a `fork` and the restore of a snapshot, and can be sent to
/// another thread.
#[repr(align(64))] // Handles that sit side by side must not share a cache line.
pub struct Handle {
    local: Exclusive<Local>,
    generator: Generator,
}

impl Handle {
    /// The next ID.
    ///
    /// # Errors
    /// As [`Generator::next_id`].
    #[inline(always)]
    pub fn next_id(&mut self) -> Result<Uuid, Error> {
        self.local.get_mut().next_id(&self.generator.0).map(RawUuid::to_uuid)
    }

    /// The generator that this handle draws from.
    pub fn generator(&self) -> &Generator {
        &self.generator
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(&self.generator).finish()
    }
}
