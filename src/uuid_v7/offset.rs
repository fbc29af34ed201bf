//! The random number from which the counter starts in each tick.
//!
//! A UUID's counter is its slot's sequence plus this offset. Without the offset, two processes would
//! have the same counters and differ in only 32 bits. But all threads and forked children of one
//! process must use the same offset for a tick, or their IDs would be out of order.
//!
//! So the first call in a tick draws the offset and stores it here, marked with the tick. A tick
//! takes 44 bits and an offset 41, which do not fit one atomic word. The offset therefore comes in
//! three parts, each in a word with the whole tick. The parts need not come from the same thread.
//!
//! The invariant is that a word's tick only grows, and that its part never changes while its tick
//! stays. Whoever finds a tick in a word therefore finds the same part as everyone else. Each word
//! stands alone, so every access is `Relaxed`.

use core::cmp::Ordering::{Equal, Greater, Less};

use super::bits::COUNTER_BITS;
use crate::sync::{AtomicU64, Ordering};

/// The widths of the parts. They add up to one bit less than the counter has, so adding a sequence
/// cannot overflow it.
const PART_BITS: [u32; 3] = [14, 14, COUNTER_BITS - 1 - 28];
/// A word holds its tick above this many bits.
const TICK_SHIFT: u32 = 14;

/// Each word holds the latest tick that anyone has asked about, plus one so that zero means none.
pub(super) struct Offsets([AtomicU64; 3]);

impl Offsets {
    pub(super) fn new() -> Self {
        Self([0; 3].map(AtomicU64::new))
    }

    /// The offset of `tick`, if that is the latest tick and its offset has been drawn.
    #[inline(always)]
    pub(super) fn get(&self, tick: u64) -> Option<u64> {
        let part = |index: usize| self.0[index].load(Ordering::Relaxed) ^ mark_of(tick);
        let parts = [part(0), part(1), part(2)];
        ((parts[0] | parts[1] | parts[2]) >> TICK_SHIFT == 0).then(|| join(parts))
    }

    /// The offset of `tick`, which is drawn now if need be. It is `None` if a later tick has
    /// replaced it. The caller's slot is then of no use, and it must take another.
    pub(super) fn get_or_draw(&self, tick: u64, mut draw: impl FnMut() -> u32) -> Option<u64> {
        let mut parts = [0; 3];
        for ((word, bits), part) in self.0.iter().zip(PART_BITS).zip(&mut parts) {
            let mut seen = word.load(Ordering::Relaxed);
            *part = loop {
                match (seen >> TICK_SHIFT).cmp(&(mark_of(tick) >> TICK_SHIFT)) {
                    Equal => break seen ^ mark_of(tick),
                    Greater => return None,
                    Less => {
                        let ours = mark_of(tick) | u64::from(draw() >> (32 - bits));
                        let raced =
                            word.compare_exchange(seen, ours, Ordering::Relaxed, Ordering::Relaxed);
                        seen = raced.err().unwrap_or(ours);
                    }
                }
            };
        }
        Some(join(parts))
    }
}

/// The high bits of a word that holds a part for `tick`.
#[inline(always)]
fn mark_of(tick: u64) -> u64 {
    (tick + 1) << TICK_SHIFT
}

#[inline(always)]
fn join([low, middle, high]: [u64; 3]) -> u64 {
    low | middle << PART_BITS[0] | high << (PART_BITS[0] + PART_BITS[1])
}
