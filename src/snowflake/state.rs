//! The atomic words of one node.
//!
//! Invariants:
//!
//! 1. `last` only grows, and only by read-modify-write. Each successful `advance` therefore owns
//!    the slots between its two values, under any memory ordering. Uniqueness rests on this alone.
//! 2. A clock read after loading `last` is no older than the reading that `last` was made from.
//!    If it shows an earlier tick, the clock really went back, or `last` was raised past it.
//! 3. No slot is issued in a tick above the mark of the grant whose node it carries. A grant is
//!    published only once its mark is durable, and a new node only once `last` is raised for it.
//! 4. The top bit of `last` seals it. A sealed value lies above every tick, so nothing advances it.

use core::time::Duration;

use crossbeam_utils::CachePadded;

use super::layout::Layout;
use super::stats::Counters;
use super::step::Slot;
use crate::sync::{AtomicU64, Ordering};

const SEAL: u64 = 1 << 63;

/// A node, and the last tick in which it may be used. One word, so that they change together.
///
/// Both stand where they do in an ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Grant(u64);

impl Grant {
    /// `node` and `last_tick` must fit the layout.
    pub(crate) fn new(layout: &Layout, node: u32, last_tick: u64) -> Self {
        Self(layout.time.place(last_tick) | layout.node.place(node.into()))
    }

    /// A node that the caller gave, and that is theirs for good.
    pub(crate) fn for_ever(layout: &Layout, node: u32) -> Self {
        Self::new(layout, node, u64::MAX >> layout.time.shift)
    }

    #[inline]
    pub(crate) fn covers(self, layout: &Layout, tick: u64) -> bool {
        layout.time.place(tick) <= self.0
    }

    /// The node, in its place in an ID.
    #[inline]
    pub(crate) fn node_bits(self, layout: &Layout) -> u64 {
        self.0 & (layout.time.place(1) - 1)
    }

    pub(crate) fn last_tick(self, layout: &Layout) -> u64 {
        self.0 >> layout.time.shift
    }

    pub(crate) fn node(self, layout: &Layout) -> u32 {
        layout.node.read(self.0) as u32
    }
}

/// On Unix it lives in a shared mapping, so a parent and its forked children use the same words.
pub(crate) struct State {
    /// The last slot that was issued.
    last: CachePadded<AtomicU64>,
    /// Read by every call and seldom written, so it has a cache line of its own.
    grant: CachePadded<AtomicU64>,
    /// The monotonic time, in nanoseconds, of the next move while the wall clock is behind.
    next_move: AtomicU64,
    pub(crate) counters: Counters,
}

impl State {
    pub(crate) fn new(grant: Grant, last: Slot) -> Self {
        Self {
            last: CachePadded::new(AtomicU64::new(last.0)),
            grant: CachePadded::new(AtomicU64::new(grant.0)),
            next_move: AtomicU64::new(0),
            counters: Counters::default(),
        }
    }

    /// Load it before `last`.
    #[inline]
    pub(crate) fn grant(&self) -> Grant {
        // Acquire: a new node comes with a `last` that was raised for it (3).
        Grant(self.grant.load(Ordering::Acquire))
    }

    /// Only the lease's keeper calls it.
    #[cfg(feature = "std")]
    pub(crate) fn publish(&self, grant: Grant) {
        // Release: pairs with `grant`.
        self.grant.store(grant.0, Ordering::Release);
    }

    /// Ends all issuing (4), and returns the last slot that was issued.
    #[cfg(feature = "std")]
    pub(crate) fn seal(&self) -> Slot {
        // Relaxed: a read-modify-write sees the latest value, and every later CAS fails (1).
        Slot(self.last.fetch_or(SEAL, Ordering::Relaxed) & !SEAL)
    }

    #[cfg(feature = "std")]
    pub(crate) fn is_sealed(&self) -> bool {
        self.last().is_none()
    }

    /// A guess at the last slot, good only as the first argument of `advance`.
    #[inline]
    pub(crate) fn peek(&self) -> Slot {
        // Relaxed: the CAS checks the value (1).
        Slot(self.last.load(Ordering::Relaxed))
    }

    /// The last slot, to be compared with a clock that is read afterwards. `None` once sealed.
    pub(crate) fn last(&self) -> Option<Slot> {
        // Acquire: pairs with `advance`, for (2).
        Some(self.last.load(Ordering::Acquire)).filter(|last| last & SEAL == 0).map(Slot)
    }

    /// Takes the slots above `from`, up to `to`. Fails if another call got there first.
    #[inline]
    pub(crate) fn advance(&self, from: Slot, to: Slot) -> bool {
        // Release: for (2). Relaxed on failure: the value is not used. The CAS is strong because a
        // spurious failure would waste a paced move.
        self.last.compare_exchange(from.0, to.0, Ordering::Release, Ordering::Relaxed).is_ok()
    }

    /// Marks every slot up to `slot` as used.
    pub(crate) fn raise(&self, slot: Slot) {
        // Release: for (2).
        self.last.fetch_max(slot.0, Ordering::Release);
    }

    /// Wins the right to move one tick ahead of a clock that is behind, or says how long until then.
    pub(crate) fn claim_move(
        &self,
        tick: Duration,
        monotonic: impl FnOnce() -> Duration,
    ) -> Result<(), Duration> {
        // Acquire and Release: like (2), `now` is no older than the reading that `due` was made from.
        let due = self.next_move.load(Ordering::Acquire);
        let now = monotonic().as_nanos() as u64;
        let early_by = Duration::from_nanos(due.wrapping_sub(now));
        // More than a tick early means overdue, or a caller's monotonic clock that went back.
        if !early_by.is_zero() && early_by <= tick {
            return Err(early_by);
        }
        let next = now.wrapping_add(tick.as_nanos() as u64);
        // Relaxed on failure: the value is not used. The winner is about to open a new tick.
        let raced =
            self.next_move.compare_exchange(due, next, Ordering::Release, Ordering::Relaxed);
        raced.map(drop).map_err(|_| Duration::ZERO)
    }
}
