//! The inside of a handle: the counter values that one thread has reserved.

use super::id::{self, ObjectId};
use super::suffix::Suffixes;
use crate::clock::{ClockSource, WatchedWord};
use crate::error::Error;
use crate::sync::const_fn;
use crate::timestamp::Timestamp;

/// A handle can afford to leave numbers unused, because a process has 2^64 of them.
const BLOCK: u32 = 1024;

/// Reserved counter values, and the parts of the ID that they share.
///
/// The values outlast a change of second, a reseed and a fork, which change only the rest of the ID.
pub(super) struct Local {
    next: u64,
    end: u64,
    /// The IDs for the values below this one differ only in their last 4 bytes, which count up.
    head_ends: u64,
    /// The first 8 bytes of those IDs, and the second that is in them.
    head: [u8; 8],
    second: u32,
    /// The last 4 bytes of an ID are its counter value plus this.
    offset: u32,
    cached_time: WatchedWord,
    random_field: WatchedWord,
}

impl Local {
    const_fn! {
        pub(super) fn new() -> Self {
            Self {
                next: 0,
                end: 0,
                head_ends: 0,
                head: [0; 8],
                second: 0,
                offset: 0,
                cached_time: WatchedWord::new(),
                random_field: WatchedWord::new(),
            }
        }
    }

    /// Reads `clock`, unless it is the cached one and has not changed.
    #[inline(always)]
    pub(super) fn follow(&mut self, clock: &ClockSource) {
        if !self.cached_time.is_unchanged() {
            let cached = clock.watch_cached_time(&self.cached_time);
            self.set_second(cached.map_or_else(|| clock.second(), Timestamp::wrapping_second));
        }
    }

    #[inline(always)]
    pub(super) fn set_second(&mut self, second: u32) {
        if self.second != second {
            // The head holds the old second, so it ends here.
            (self.second, self.head_ends) = (second, self.next);
        }
    }

    /// The next ID, in the second that was last set. Few calls need the suffixes.
    #[inline(always)]
    pub(super) fn next_id<'a>(
        &mut self,
        suffixes: impl FnOnce() -> Result<&'a Suffixes, Error>,
    ) -> Result<ObjectId, Error> {
        // A stale view of the field is harmless: any value that it has had gives distinct IDs.
        if !self.random_field.is_unchanged() || self.next == self.head_ends {
            self.make_head(suffixes()?)?;
        }
        let number = self.next;
        self.next += 1;
        Ok(ObjectId::from_head(self.head, (number as u32).wrapping_add(self.offset)))
    }

    #[cold]
    fn make_head(&mut self, suffixes: &Suffixes) -> Result<(), Error> {
        let field = suffixes.field_at(self.second)?;
        self.random_field.watch(suffixes.field, Some(field));
        if self.next == self.end {
            self.next = suffixes.counter.take(BLOCK);
            self.end = self.next + u64::from(BLOCK);
        }
        let seed = suffixes.seed_from(field);
        self.head_ends = seed.counts_up_until(self.next).min(self.end);
        self.head = id::head_of(self.second, seed.suffix(self.next));
        self.offset = seed.suffix(self.next).wrapping_sub(self.next) as u32;
        Ok(())
    }
}
