//! A faster way for one thread to get a generator's ObjectIds.

use core::cell::Cell;
use core::fmt;

use super::generator::Generator;
use super::id::{self, ObjectId};
use super::suffix::Suffixes;
use crate::clock::{ClockSource, WatchedWord};
use crate::error::Error;
use crate::os::Exclusive;
use crate::sync::const_fn;
use crate::timestamp::Timestamp;

/// A handle can afford to leave numbers unused, because a process has 2^64 of them.
const BLOCK: u32 = 1024;

/// The counter values that one thread has reserved, and the parts of the ID that they share.
///
/// The values outlast a change of second, a reseed and a fork, which change only the rest of the ID.
pub(super) struct LocalBlock {
    next: Cell<u64>,
    end: Cell<u64>,
    /// The IDs for the values below this one differ only in their last 4 bytes, which count up.
    head_ends: Cell<u64>,
    /// The first 8 bytes of those IDs, and the second that is in them.
    head: Cell<[u8; 8]>,
    second: Cell<u32>,
    /// The last 4 bytes of an ID are its counter value plus this.
    offset: Cell<u32>,
    cached_time: WatchedWord,
    random_field: WatchedWord,
}

impl LocalBlock {
    const_fn! {
        pub(super) fn new() -> Self {
            Self {
                next: Cell::new(0),
                end: Cell::new(0),
                head_ends: Cell::new(0),
                head: Cell::new([0; 8]),
                second: Cell::new(0),
                offset: Cell::new(0),
                cached_time: WatchedWord::new(),
                random_field: WatchedWord::new(),
            }
        }
    }

    #[inline(always)]
    pub(super) fn next_id(&self, generator: &Generator) -> Result<ObjectId, Error> {
        if !self.cached_time.is_unchanged() {
            self.read_clock(&generator.clock);
        }
        // A stale view of the field is harmless: any value that it has had gives distinct IDs.
        if !self.random_field.is_unchanged() || self.next == self.head_ends {
            self.make_head(&generator.suffixes)?;
        }
        let number = self.next.replace(self.next.get() + 1);
        Ok(ObjectId::from_head(self.head.get(), (number as u32).wrapping_add(self.offset.get())))
    }

    #[inline(always)]
    fn read_clock(&self, clock: &ClockSource) {
        let cached = clock.watch_cached_time(&self.cached_time);
        let second = cached.map_or_else(|| clock.second(), Timestamp::wrapping_second);
        if self.second.replace(second) != second {
            // The head holds the old second, so it ends here.
            self.head_ends.set(self.next.get());
        }
    }

    #[cold]
    fn make_head(&self, suffixes: &Suffixes) -> Result<(), Error> {
        let field = suffixes.read_field()?;
        self.random_field.watch(suffixes.field, Some(field));
        if self.next == self.end {
            self.next.set(suffixes.counter.take(BLOCK));
            self.end.set(self.next.get() + u64::from(BLOCK));
        }
        let (next, seed) = (self.next.get(), suffixes.seed_from(field));
        self.head_ends.set(seed.counts_up_until(next).min(self.end.get()));
        self.head.set(id::head_of(self.second.get(), seed.suffix(next)));
        self.offset.set(seed.suffix(next).wrapping_sub(next) as u32);
        Ok(())
    }
}

/// Gives one thread the IDs of a [`Generator`] faster than the generator itself does.
///
/// A handle reserves a block of counter values, so most calls touch no memory that other threads
/// write. Get one from [`Generator::handle`], and keep it. It stays correct across a `fork` and a
/// reseed, and can be sent to another thread.
#[repr(align(64))] // Handles that sit side by side must not share a cache line.
pub struct Handle {
    block: Exclusive<LocalBlock>,
    generator: Generator,
}

impl Handle {
    pub(super) fn new(generator: Generator) -> Self {
        Self { block: Exclusive::new(LocalBlock::new()), generator }
    }

    /// The next ID.
    ///
    /// # Errors
    /// As [`Generator::next_id`].
    #[inline(always)]
    pub fn next_id(&mut self) -> Result<ObjectId, Error> {
        self.block.get_mut().next_id(&self.generator)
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
