//! A faster way for one thread to get a generator's ObjectIds.

use core::cell::Cell;
use core::fmt;

use super::generator::Generator;
use super::id::ObjectId;
use crate::error::Error;
use crate::os::Exclusive;
use crate::sync::{AtomicU64, Ordering};

/// Numbers that a handle leaves unused only bring the next lap closer, and there are 2^40 laps.
const BLOCK: u32 = 1024;

/// Counter values that one thread has reserved. They outlast a change of second, a reseed and a
/// fork, since those change only the rest of the ID.
pub(super) struct LocalBlock {
    next: Cell<u64>,
    end: Cell<u64>,
    offset: Cell<Option<Offset>>,
}

/// A shortcut from a counter value to its suffix. It holds below `end`, and only while the random
/// field still has the value `seen`.
#[derive(Clone, Copy)]
struct Offset {
    end: u64,
    /// The suffix is the counter value plus this.
    value: u64,
    field: &'static AtomicU64,
    seen: u64,
}

impl LocalBlock {
    pub(super) const fn new() -> Self {
        Self { next: Cell::new(0), end: Cell::new(0), offset: Cell::new(None) }
    }

    #[inline(always)]
    pub(super) fn next_id(&self, generator: &Generator) -> Result<ObjectId, Error> {
        let second = generator.clock.second();
        // Relaxed: only compared, and any value that the field has had gives distinct suffixes.
        let holds = |offset: &Offset| {
            self.next.get() != offset.end && offset.field.load(Ordering::Relaxed) == offset.seen
        };
        let offset = match self.offset.get().filter(holds) {
            Some(offset) => offset.value,
            None => self.refresh_offset(generator)?,
        };
        let number = self.next.replace(self.next.get() + 1);
        Ok(ObjectId::from_parts(second, number.wrapping_add(offset)))
    }

    /// Returns the new offset.
    #[cold]
    fn refresh_offset(&self, Generator { suffixes, .. }: &Generator) -> Result<u64, Error> {
        if self.next == self.end {
            self.next.set(suffixes.counter.take(BLOCK));
            self.end.set(self.next.get() + u64::from(BLOCK));
        }
        let (next, seen) = (self.next.get(), suffixes.read_field()?);
        let seed = suffixes.seed_from(seen);
        let (end, offset) =
            (seed.counts_up_until(next).min(self.end.get()), seed.suffix(next).wrapping_sub(next));
        self.offset.set(Some(Offset { end, value: offset, field: suffixes.field, seen }));
        Ok(offset)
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
