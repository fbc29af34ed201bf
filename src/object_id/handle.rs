//! One thread's own way into an ObjectId generator.

use core::cell::Cell;
use core::fmt;

use super::generator::Generator;
use super::id::ObjectId;
use crate::error::Error;
use crate::os::Exclusive;
use crate::sync::{AtomicU64, Ordering};

/// What a handle leaves unused costs nothing but laps of the counter, of which there are 2^40.
const BLOCK: u32 = 1024;

/// Counter values that one thread has reserved. They outlast a change of second, a reseed and a
/// fork, since those change only the rest of the ID.
pub(super) struct Cursor {
    next: Cell<u64>,
    end: Cell<u64>,
    stretch: Cell<Option<Stretch>>,
}

/// Counter values whose tails count up by one, for as long as the random field stays the same.
#[derive(Clone, Copy)]
struct Stretch {
    end: u64,
    /// A tail less its counter value.
    offset: u64,
    field: &'static AtomicU64,
    seen: u64,
}

impl Cursor {
    pub(super) const fn new() -> Self {
        Self { next: Cell::new(0), end: Cell::new(0), stretch: Cell::new(None) }
    }

    #[inline(always)]
    pub(super) fn next_id(&self, generator: &Generator) -> Result<ObjectId, Error> {
        let second = generator.clock.second();
        // Relaxed: only compared, and any value that the field has had gives distinct tails.
        let holds = |stretch: &Stretch| {
            self.next.get() != stretch.end && stretch.field.load(Ordering::Relaxed) == stretch.seen
        };
        let offset = match self.stretch.get().filter(holds) {
            Some(stretch) => stretch.offset,
            None => self.start_stretch(generator)?,
        };
        let number = self.next.replace(self.next.get() + 1);
        Ok(ObjectId::from_parts(second, number.wrapping_add(offset)))
    }

    /// Returns the new offset.
    #[cold]
    fn start_stretch(&self, Generator { tails, .. }: &Generator) -> Result<u64, Error> {
        if self.next == self.end {
            self.next.set(tails.counter.take(BLOCK));
            self.end.set(self.next.get() + u64::from(BLOCK));
        }
        let (next, seen) = (self.next.get(), tails.read_field()?);
        let seed = tails.seed_from(seen);
        let (end, offset) =
            (seed.counts_up_until(next).min(self.end.get()), seed.tail(next).wrapping_sub(next));
        self.stretch.set(Some(Stretch { end, offset, field: tails.field, seen }));
        Ok(offset)
    }
}

/// Issues ObjectIds from counter values that it reserves, so most calls write nothing shared.
#[repr(align(64))] // Handles that sit side by side must not share a cache line.
pub struct Handle {
    cursor: Exclusive<Cursor>,
    generator: Generator,
}

impl Handle {
    pub(super) fn new(generator: Generator) -> Self {
        Self { cursor: Exclusive::new(Cursor::new()), generator }
    }

    /// The next ID.
    ///
    /// # Errors
    /// As [`Generator::next_id`].
    #[inline(always)]
    pub fn next_id(&mut self) -> Result<ObjectId, Error> {
        self.cursor.get_mut().next_id(&self.generator)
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
