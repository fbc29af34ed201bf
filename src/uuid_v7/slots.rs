//! The atomic words that put a process's UUIDs in order. Forked children go on sharing them.
//!
//! A *slot* is a Unix millisecond, called its tick, above a sequence. A UUID's counter is its slot's
//! sequence plus the tick's *offset*, a random number. Without the offset, two processes would have
//! the same counters and differ in only 32 bits. The invariants are:
//!
//! 1. `last` only grows, and only by read-modify-write. So each slot is taken once, and a call that
//!    begins after another has ended gets a later one.
//! 2. A call reads or replaces `offset` only while its own tick is still that of `last`. So a tick's
//!    offset is stored once, all who learn it learn the same one, and counters rise as slots do.
//!
//! Only (2) relates two words, so every other access is `Relaxed`.

use core::ops::Range;

use crossbeam_utils::CachePadded;

use super::bits::COUNTER_BITS;
use crate::engine::Wanted;
use crate::sync::{
    AtomicU64,
    Ordering::{Acquire, Relaxed, Release},
};

const SEQUENCE_BITS: u32 = 19;
const PER_TICK: u64 = 1 << SEQUENCE_BITS;
const MAX_SEQUENCE: u64 = PER_TICK - 1;

/// A clock reading from here on, in the year 2492, is ignored. That keeps the last sixteenth of the
/// 44-bit ticks for running ahead, which is more than any process can use up.
pub(super) const END_OF_CLOCK_MS: u64 = 15 << 40;

/// Reserved IDs use up their millisecond even if nobody takes them, so this limits one call's waste.
pub(super) const LARGEST_BLOCK: u64 = 4096;

/// An offset has one bit less than the counter, so adding a sequence cannot overflow it.
pub(super) const OFFSET_BITS: u32 = COUNTER_BITS - 1;
const OFFSET_MASK: u64 = (1 << OFFSET_BITS) - 1;

#[inline(always)]
pub(super) fn tick_of(slot: u64) -> u64 {
    slot >> SEQUENCE_BITS
}

#[inline(always)]
pub(super) fn sequence_of(slot: u64) -> u64 {
    slot & MAX_SEQUENCE
}

/// The first slot of the tick after that of `slot`.
#[inline(always)]
pub(super) fn end_of_tick(slot: u64) -> u64 {
    (slot | MAX_SEQUENCE) + 1
}

pub(super) struct Slots {
    /// The last slot that was taken.
    last: CachePadded<AtomicU64>,
    /// The latest offset, below a label made of its tick's low bits. A label comes round again after
    /// 70 minutes. A process that was idle for exactly that long uses an offset twice, which is harmless.
    offset: AtomicU64,
    /// The clock's millisecond at the latest call of `end_tick`.
    ended_at: AtomicU64,
    /// How many IDs have been made for past times.
    backfilled: CachePadded<AtomicU64>,
}

impl Slots {
    pub(super) fn new() -> Self {
        Self {
            last: CachePadded::new(AtomicU64::new(0)),
            offset: AtomicU64::new(0),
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

    /// From 1 to `wanted` slots of one tick, which is `now_ms` or a later one.
    #[inline(always)]
    pub(super) fn take(&self, now_ms: u64, wanted: Wanted) -> Range<u64> {
        let start = if now_ms < END_OF_CLOCK_MS { now_ms << SEQUENCE_BITS } else { 0 };
        let opening = start..start + wanted.count(now_ms, 0, PER_TICK);
        let open_tick = |last| (last < start).then_some(opening.end - 1);
        let Err(last) = self.last.fetch_update(Relaxed, Relaxed, open_tick) else { return opening };
        // `last` may be out of date by now. No call fails for that, since a full tick carries.
        let count = wanted.count(tick_of(last + 1), sequence_of(last + 1), PER_TICK);
        let first = self.last.fetch_add(count, Relaxed) + 1;
        first..(first + count).min(end_of_tick(first))
    }

    /// Skips the rest of the latest tick, but only once in each millisecond of the clock, or quick
    /// calls would drive the IDs' time ahead.
    pub(super) fn end_tick(&self, now_ms: u64) {
        if self.ended_at.swap(now_ms, Relaxed) != now_ms {
            self.last.fetch_or(MAX_SEQUENCE, Relaxed);
        }
    }

    /// The offset of `tick`, which comes from `draw` if the tick has none yet. It is `None` if a
    /// later tick has begun. The caller's slots are then of no use, and it must take others.
    #[inline(always)]
    pub(super) fn offset_of(&self, tick: u64, mut draw: impl FnMut() -> u64) -> Option<u64> {
        // The lowest bit tells a label from the word's first value.
        let label = (tick << 1 | 1) << OFFSET_BITS;
        loop {
            // Acquire and Release: whoever finds a later tick's offset also finds that tick in `last`.
            let seen = self.offset.load(Acquire);
            if tick_of(self.last.load(Relaxed)) != tick {
                return None;
            }
            if seen & !OFFSET_MASK == label {
                return Some(seen & OFFSET_MASK);
            }
            let ours = draw();
            if self.offset.compare_exchange(seen, label | ours, Release, Relaxed).is_ok() {
                return Some(ours);
            }
        }
    }

    /// A number that grows with each call.
    pub(super) fn count_backfilled(&self) -> u64 {
        self.backfilled.fetch_add(1, Relaxed)
    }
}
