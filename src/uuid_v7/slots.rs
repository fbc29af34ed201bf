//! The atomic words that put a process's UUIDs in order. Forked children go on sharing them.
//!
//! A *slot* is a Unix millisecond, called its tick, above a sequence. A UUID's counter is its slot's
//! sequence plus the tick's *offset*, a random number. Without the offset, two processes would have
//! the same counters and differ in only 32 bits. The invariants are:
//!
//! 1. `last` only grows, and only by read-modify-write. So each slot is taken once, and a call that
//!    begins after another has ended gets a later one.
//! 2. The tick in a word of `offset` only grows, and the word's part never changes while its tick
//!    stays. So all who learn a tick's offset learn the same one, and counters rise as slots do.
//!
//! Each invariant is about one word alone, so every access is `Relaxed`.

use core::cmp::Ordering::{Equal, Greater, Less};
use core::ops::Range;

use crossbeam_utils::CachePadded;

use super::bits::COUNTER_BITS;
use crate::sync::{AtomicU64, Ordering::Relaxed};

const SEQUENCE_BITS: u32 = 19;
const MAX_SEQUENCE: u64 = (1 << SEQUENCE_BITS) - 1;

/// A clock reading from here on, in the year 2492, is ignored. That keeps the last sixteenth of the
/// 44-bit ticks for running ahead, which is more than any process can use up.
pub(super) const END_OF_CLOCK_MS: u64 = 15 << 40;

/// Reserved IDs use up their millisecond even if nobody takes them, so this limits one call's waste.
pub(super) const LARGEST_BLOCK: u64 = 4096;

/// An offset has one bit less than the counter, so adding a sequence cannot overflow it.
pub(super) const OFFSET_BITS: u32 = COUNTER_BITS - 1;
/// A tick and an offset do not fit one word, so the offset comes in three parts of up to this width.
pub(super) const PART_BITS: u32 = 14;
const PART_MASK: u64 = (1 << PART_BITS) - 1;

#[inline(always)]
pub(super) fn tick_of(slot: u64) -> u64 {
    slot >> SEQUENCE_BITS
}

#[inline(always)]
pub(super) fn sequence_of(slot: u64) -> u64 {
    slot & MAX_SEQUENCE
}

pub(super) struct Slots {
    /// The last slot that was taken.
    last: CachePadded<AtomicU64>,
    /// Each word holds a part of the latest tick's offset, below that tick plus one. The parts need
    /// not come from the same thread.
    offset: [AtomicU64; 3],
    /// The clock's millisecond at the latest call of `end_tick`.
    ended_at: AtomicU64,
    /// How many IDs have been made for past times.
    backfilled: CachePadded<AtomicU64>,
}

impl Slots {
    pub(super) fn new() -> Self {
        Self {
            last: CachePadded::new(AtomicU64::new(0)),
            offset: [0; 3].map(AtomicU64::new),
            ended_at: AtomicU64::new(u64::MAX),
            backfilled: CachePadded::new(AtomicU64::new(0)),
        }
    }

    /// The next slot, whatever the clock says. An addition cannot fail as a compare-and-swap can, and
    /// a tick that is used up simply carries into the next.
    #[inline(always)]
    pub(super) fn take_next(&self) -> u64 {
        self.last.fetch_add(1, Relaxed) + 1
    }

    /// From 1 to `count` slots of one tick, which is `now_ms` or a later one.
    #[inline]
    pub(super) fn take(&self, now_ms: u64, count: u64) -> Range<u64> {
        let start = if now_ms < END_OF_CLOCK_MS { now_ms << SEQUENCE_BITS } else { 0 };
        let open_tick = |last| (last < start).then(|| start + count - 1);
        let first = match self.last.fetch_update(Relaxed, Relaxed, open_tick) {
            Ok(_) => start,
            Err(_) => self.last.fetch_add(count, Relaxed) + 1,
        };
        first..(first + count).min((first | MAX_SEQUENCE) + 1)
    }

    /// Skips the rest of the latest tick, but only once in each millisecond of the clock, or quick
    /// calls would drive the IDs' time ahead.
    pub(super) fn end_tick(&self, now_ms: u64) {
        if self.ended_at.swap(now_ms, Relaxed) != now_ms {
            self.last.fetch_or(MAX_SEQUENCE, Relaxed);
        }
    }

    /// The offset of `tick`, which comes from `draw` if the tick has none yet. It is `None` if a
    /// later tick has replaced it. The caller's slots are then of no use, and it must take others.
    #[inline]
    pub(super) fn offset_of(&self, tick: u64, mut draw: impl FnMut() -> u64) -> Option<u64> {
        let (label, mut drawn, mut offset) = (tick + 1, None, 0);
        for (word, shift) in self.offset.iter().zip([0, PART_BITS, 2 * PART_BITS]) {
            let mut seen = word.load(Relaxed);
            loop {
                match (seen >> PART_BITS).cmp(&label) {
                    Equal => break,
                    Greater => return None,
                    Less => {
                        let part = *drawn.get_or_insert_with(&mut draw) >> shift & PART_MASK;
                        let ours = label << PART_BITS | part;
                        seen = word
                            .compare_exchange(seen, ours, Relaxed, Relaxed)
                            .err()
                            .unwrap_or(ours);
                    }
                }
            }
            offset |= (seen & PART_MASK) << shift;
        }
        Some(offset)
    }

    /// A number that grows with each call.
    pub(super) fn count_backfilled(&self) -> u64 {
        self.backfilled.fetch_add(1, Relaxed)
    }
}
