//! The ObjectId generator that threads share, with its builder, its blocks and its handles.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::iter::FusedIterator;
use core::ops::{Deref, Range};

use super::counter::LARGEST_BLOCK;
use super::id::{self, ObjectId};
use super::local::Local;
use super::suffix::{Seed, Suffixes};
use crate::clock::{ClockChoice, ClockSource, clock_setters};
use crate::engine::batch;
use crate::error::Error;
use crate::os::Exclusive;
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
    suffixes: AnySuffixes,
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
    /// Only in a forked child or the copy of a snapshot, which need new random bytes, if the
    /// operating system has none.
    #[inline(always)]
    pub fn next_id(&self) -> Result<ObjectId, Error> {
        let now = self.clock.second();
        Ok(ObjectId::from_parts(now, self.suffixes.next(now)?))
    }

    /// A new ID that carries the second of `time`, for backfills. It repeats no other ID of the
    /// process.
    ///
    /// # Errors
    /// If `time` is after 2106, or as [`next_id`](Self::next_id).
    pub fn next_id_at(&self, time: Timestamp) -> Result<ObjectId, Error> {
        Ok(ObjectId::from_parts(id::second_of(time)?, self.suffixes.next(self.clock.second())?))
    }

    /// Reserves `count` IDs, but at most 4,096, in one step that costs as much as taking one.
    ///
    /// # Errors
    /// If `count` is 0, or as [`next_id`](Self::next_id).
    #[inline]
    pub fn reserve(&self, count: usize) -> Result<Block, Error> {
        let count = Error::check_count(count)?.min(LARGEST_BLOCK.into());
        let second = self.clock.second();
        let seed = self.suffixes.seed(second)?;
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
        Handle { local: Exclusive::new(Local::new()), generator: self.clone() }
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator").finish_non_exhaustive()
    }
}

#[derive(Clone)]
enum AnySuffixes {
    OfProcess(&'static Suffixes),
    Seeded(Arc<Suffixes>),
}

impl Deref for AnySuffixes {
    type Target = Suffixes;

    #[inline(always)]
    fn deref(&self) -> &Suffixes {
        match self {
            Self::OfProcess(suffixes) => suffixes,
            Self::Seeded(suffixes) => suffixes,
        }
    }
}

/// A seed is multiplied by this. It is odd, so no two seeds give the same first suffix, and it
/// spreads small seeds far apart.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// The settings of an ObjectId [`Generator`]. None is required.
///
/// ```
/// use coreflake::{ManualClock, Timestamp, object_id::Generator};
///
/// let clock = ManualClock::new(Timestamp::from_unix_ms(1_704_067_200_000));
/// let ids = Generator::builder().clock(clock).seed(1).build()?;
/// assert_eq!(ids.next_id()?.to_string(), "659200809e3779b97f4a7c15");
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
        /// The generator still shares the process's counter, so it repeats no ID.
    }

    /// Makes the random field and the counter from `seed`, for tests or where there is no OS.
    ///
    /// Such a generator shares its counter only with its clones. A second one with the same seed
    /// repeats its IDs, and so does its copy in a forked child.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Builds the generator.
    ///
    /// # Errors
    /// If the operating system refuses random bytes, memory or the cached clock's thread.
    pub fn build(self) -> Result<Generator, Error> {
        let suffixes = match self.seed {
            Some(seed) => {
                AnySuffixes::Seeded(Arc::new(Suffixes::starting_at(seed.wrapping_mul(SPREAD))))
            }
            None => AnySuffixes::OfProcess(Suffixes::of_process()?),
        };
        suffixes.field_or_first()?;
        Ok(Generator { suffixes, clock: ClockSource::start(&self.clock)? })
    }
}

/// ObjectIds of one second, from [`Generator::reserve`].
///
/// They count as issued from the moment they are reserved, so no `fork`, snapshot or reseed
/// changes them.
#[derive(Debug)]
#[must_use = "the IDs of a block are lost unless it is iterated"]
pub struct Block {
    second: u32,
    seed: Seed,
    numbers: Range<u64>,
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

/// Gives one thread the IDs of a [`Generator`] faster than the generator itself does.
///
/// A handle reserves a block of counter values, so most calls touch no memory that other threads
/// write. Get one from [`Generator::handle`], and keep it. It stays correct across a `fork` and a
/// reseed, and can be sent to another thread.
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
    pub fn next_id(&mut self) -> Result<ObjectId, Error> {
        let local = self.local.get_mut();
        local.follow(&self.generator.clock);
        local.next_id(|| Ok(&self.generator.suffixes))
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
