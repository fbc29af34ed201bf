//! One thread's own way into an ObjectId generator.

use super::generator::Generator;
use super::id::ObjectId;
use crate::error::Error;

/// What a handle leaves unused costs nothing but laps of the counter, of which there are 2^40.
const BLOCK: u32 = 1024;

/// Counter values that one thread has reserved.
///
/// They outlast a change of second, a reseed and a fork, since the time and the random field are
/// read for each ID.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    next: u64,
    end: u64,
}

impl Cursor {
    pub(super) const EMPTY: Self = Self { next: 0, end: 0 };

    #[inline(always)]
    pub(super) fn take(&mut self, generator: &Generator) -> u64 {
        if self.next == self.end {
            self.next = reserve(generator);
            self.end = self.next + u64::from(BLOCK);
        }
        self.next += 1;
        self.next - 1
    }
}

#[cold]
fn reserve(generator: &Generator) -> u64 {
    generator.tails.counter.take(BLOCK)
}

/// Issues ObjectIds from counter values that it reserves, so most calls write nothing shared.
#[derive(Debug)]
#[repr(align(64))] // Handles that sit side by side must not share a cache line.
pub struct Handle {
    cursor: Cursor,
    generator: Generator,
}

impl Handle {
    pub(super) fn new(generator: Generator) -> Self {
        Self { cursor: Cursor::EMPTY, generator }
    }

    /// The next ID.
    ///
    /// # Errors
    /// As [`Generator::next_id`].
    #[inline(always)]
    pub fn next_id(&mut self) -> Result<ObjectId, Error> {
        let number = self.cursor.take(&self.generator);
        self.generator.id_of(self.generator.clock.second(), number)
    }

    /// The generator that this handle draws from.
    pub fn generator(&self) -> &Generator {
        &self.generator
    }
}
