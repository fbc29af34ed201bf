//! A 32-bit counter that knows how often it has wrapped.
//!
//! Letting the thread that wraps the counter bump a second word would repeat numbers while that
//! thread is paused. Here every thread checks the second word, and any thread can bring it up to
//! date. Let `total` be the sum of all additions, without wrapping. Invariants:
//!
//! 1. `half_wraps` is `total >> 31`, or one less. A call that finds it behind advances it before
//!    it adds again, so until then `total` passes a multiple of 2^31 by at most two blocks for
//!    each thread.
//! 2. So if `half_wraps` holds one value all through an addition, and its parity equals the top
//!    bit of the sum before it, that value is the high part of that sum.

use crossbeam_utils::CachePadded;

use crate::sync::{AtomicU32, AtomicU64, Ordering};

/// This keeps (1) true even if a quarter of a million threads are all paused within a call.
pub(super) const LARGEST_BLOCK: u32 = 4096;

const HALF: u32 = 1 << 31;

pub(crate) struct Counter {
    low_bits: CachePadded<AtomicU32>,
    half_wraps: AtomicU64,
}

impl Counter {
    /// `start` is below 2^31.
    pub(crate) fn new(start: u32) -> Self {
        Self { low_bits: CachePadded::new(AtomicU32::new(start)), half_wraps: AtomicU64::new(0) }
    }

    /// The first of `count` numbers that no other call gets.
    #[inline(always)]
    pub(crate) fn take(&self, count: u32) -> u64 {
        self.try_take(count).unwrap_or_else(|| self.take_again(count))
    }

    #[cold]
    #[inline(never)]
    fn take_again(&self, count: u32) -> u64 {
        loop {
            if let Some(first) = self.try_take(count) {
                return first;
            }
        }
    }

    #[inline(always)]
    fn try_take(&self, count: u32) -> Option<u64> {
        // Acquire: our addition comes after the one that crossed into this half.
        let half_wraps = self.half_wraps.load(Ordering::Acquire);
        // AcqRel: every earlier adder's view of `half_wraps` reaches the load below, which
        // therefore cannot be two halves behind.
        let low_bits = self.low_bits.fetch_add(count, Ordering::AcqRel);
        // Relaxed: ordered by the addition, and only compared.
        if self.half_wraps.load(Ordering::Relaxed) != half_wraps {
            return None;
        }
        // The two parts overlap in one bit.
        let high_bits = half_wraps << 31;
        if (high_bits as u32 ^ low_bits) & HALF != 0 {
            self.advance_from(half_wraps);
            return None;
        }
        // By (2).
        Some(high_bits | u64::from(low_bits))
    }

    #[cold]
    fn advance_from(&self, half_wraps: u64) {
        // Release: pairs with the first load in `try_take`. A failure means that another thread did
        // it, and the retry loads the word again.
        let _ = self.half_wraps.compare_exchange(
            half_wraps,
            half_wraps + 1,
            Ordering::Release,
            Ordering::Relaxed,
        );
    }
}
