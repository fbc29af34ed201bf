//! The atomic words of one node.
//!
//! Comments in the engine cite these invariants by their numbers:
//!
//! 1. `last` only grows, and only by read-modify-write. Each successful `advance` therefore owns
//!    the slots between its two values, under any memory ordering. Uniqueness rests on this alone.
//! 2. A clock that is read after `last` was loaded is no older than the reading that `last` was
//!    made from. If it shows an earlier tick, then the clock really went back, or `raise` was used.
//! 3. No slot is issued after the last tick of the grant that supplies its node. A lease publishes
//!    a grant only once the store has recorded it, and a new node only once `last` has been raised
//!    past the ticks that the node's earlier holders may have used.
//! 4. Setting the top bit of `last` closes the state. The value then lies above every tick, so no
//!    call can advance it.
//! 5. A leased node on the system's clock opens no tick while that clock's offset has jumped from the
//!    trusted one. The process may be one of several copies of a snapshot, which only the store can
//!    tell apart.
//! 6. No tick has IDs of two nodes, or they would be out of order. So `last` itself says which node
//!    its tick belongs to: that of `old_grant` while it has the flag `MOVING`, and otherwise that of
//!    `grant`. A lease sets the flag before it publishes another node. The flag is cleared only after
//!    that, and only by a write that also leaves the tick or ends it.
//! 7. `last` never returns to an earlier value, because a write that clears the flag also raises the
//!    slot. A call loads `last` before the grants, so if its CAS succeeds, its node is the one that (6)
//!    names. A call that has not seen the new grant yet may open a tick on the old node, and then
//!    keeps the flag.

use core::time::Duration;

use crossbeam_utils::CachePadded;

use super::bit_layout::{BitLayout, Grant};
use super::stats::Counters;
use super::step::Slot;
use crate::clock::Offset;
use crate::error::Error;
use crate::os::{NodeWords, Shared};
use crate::sync::{AtomicU64, Ordering};
use crate::timestamp::whole_ms;

const CLOSED: u64 = 1 << 63;
/// An ID has 63 bits, so no slot has this one if the layout has a bit for the node. Like `CLOSED`, it
/// puts `last` above every tick, which keeps calls off the fast path.
const MOVING: u64 = 1 << 62;

/// Clones share the state, and on Unix so do forked children.
#[derive(Clone)]
pub(crate) struct State {
    /// Those of a fixed node may also be shared with other processes of the host.
    words: Shared<NodeWords>,
    own: Shared<OwnWords>,
    /// `MOVING`, or zero if the node can never change.
    moving_flag: u64,
}

/// The words that no unrelated process shares.
struct OwnWords {
    /// Every call reads the grant and few write it, so the counters are kept off its cache line.
    grant: AtomicU64,
    /// The grant of the node that a move leaves (6).
    old_grant: AtomicU64,
    /// The clock's [`Offset`] when the lease last asked the store.
    trusted_offset: AtomicU64,
    /// One lease time after that request, in milliseconds of the monotonic clock.
    trusted_until: AtomicU64,
    counters: CachePadded<Counters>,
}

/// The words as a call on the slow path has loaded them.
#[derive(Clone, Copy)]
pub(super) struct Snapshot {
    pub(super) last: Slot,
    pub(super) grant: Grant,
    /// It is set during a move.
    old_grant: Option<Grant>,
}

impl Snapshot {
    /// The grant to issue on, in the tick of `last` or in one that the call opens.
    pub(super) fn grant_for(self, opens_a_tick: bool) -> Grant {
        self.old_grant.filter(|_| !opens_a_tick).unwrap_or(self.grant)
    }
}

impl State {
    pub(crate) fn new(grant: Grant, last: Slot) -> Result<Self, Error> {
        Self::on(Shared::new(NodeWords::new(last.0))?, grant)
    }

    /// A state that can issue nothing until a lease publishes a grant.
    pub(crate) fn for_a_lease(layout: &BitLayout) -> Result<Self, Error> {
        let moving_flag = if layout.node.bits > 0 { MOVING } else { 0 };
        Ok(Self { moving_flag, ..Self::new(Grant::new(layout, 0, 0), Slot(0))? })
    }

    /// A state that goes on from `words`, beside whoever else uses them.
    pub(crate) fn on(words: Shared<NodeWords>, grant: Grant) -> Result<Self, Error> {
        let own = Shared::new(OwnWords {
            grant: AtomicU64::new(grant.0),
            old_grant: AtomicU64::new(grant.0),
            trusted_offset: AtomicU64::new(0),
            trusted_until: AtomicU64::new(0),
            counters: CachePadded::default(),
        })?;
        Ok(Self { words, own, moving_flag: 0 })
    }

    pub(crate) fn counters(&self) -> &Counters {
        &self.own.counters
    }

    /// A caller must load `last` before it loads this.
    #[inline]
    pub(super) fn trusted_offset(&self) -> Offset {
        // Acquire: if the store's answer took the node away, then whoever sees the new offset also
        // sees that `last` was changed for that, and so loses its CAS (5).
        Offset(self.own.trusted_offset.load(Ordering::Acquire))
    }

    /// A caller must load `last` before it loads this.
    pub(super) fn trusted_until(&self) -> Duration {
        // Acquire: as in `trusted_offset`. Either word alone can let a call through.
        Duration::from_millis(self.own.trusted_until.load(Ordering::Acquire))
    }

    pub(crate) fn trust_offset(&self, offset: Offset, until: Duration) {
        // Release, for both: pairs with the loads above.
        self.own.trusted_until.store(whole_ms(until), Ordering::Release);
        self.own.trusted_offset.store(offset.0, Ordering::Release);
    }

    /// A caller must load `last` before it loads this (7).
    #[inline]
    pub(crate) fn grant(&self) -> Grant {
        // Acquire: whoever sees a new node also sees that `last` was raised for it (3).
        Grant(self.own.grant.load(Ordering::Acquire))
    }

    /// The grant of the node that the last slot was issued on, or else the only one.
    pub(crate) fn grant_in_use(&self) -> Grant {
        self.old_grant_if_moving(self.peek().0).unwrap_or_else(|| self.grant())
    }

    fn old_grant_if_moving(&self, word: u64) -> Option<Grant> {
        // Relaxed: it was stored before the flag, and the load of `word` has acquired that.
        (word & self.moving_flag != 0).then(|| Grant(self.own.old_grant.load(Ordering::Relaxed)))
    }

    /// Replaces the grant with one for the same node, or publishes the first. Only a lease does so,
    /// and from one thread at a time.
    pub(crate) fn publish(&self, grant: Grant) {
        // Release: pairs with the load in `grant`.
        self.own.grant.store(grant.0, Ordering::Release);
    }

    /// Ends all issuing (4), and returns the last slot that was issued.
    pub(crate) fn close(&self) -> Slot {
        // A read-modify-write sees the latest value, and every later CAS fails (1). Release: pairs
        // with `last`, so that a call which finds the state closed also sees what replaced it.
        self.slot_in(self.words.last.fetch_or(CLOSED, Ordering::Release))
    }

    fn slot_in(&self, word: u64) -> Slot {
        Slot(word & !(CLOSED | self.moving_flag))
    }

    /// The last slot with its flags, possibly out of date. It is good only for the fast path, as the
    /// first argument of `advance`.
    #[inline]
    pub(crate) fn peek(&self) -> Slot {
        // Acquire: pairs with the write that has cleared `MOVING`, for (7). The CAS checks the value (1).
        Slot(self.words.last.load(Ordering::Acquire))
    }

    /// The last slot, also of a closed state.
    #[cfg(feature = "std")]
    pub(crate) fn last_even_if_closed(&self) -> Slot {
        self.slot_in(self.peek().0)
    }

    /// The last slot, to be compared with a clock that is read afterwards. `None` once closed.
    pub(crate) fn last(&self) -> Option<Slot> {
        self.open_word().map(|word| self.slot_in(word))
    }

    /// Like `last`, with the grants.
    pub(super) fn snapshot(&self) -> Option<Snapshot> {
        let word = self.open_word()?;
        let old_grant = self.old_grant_if_moving(word);
        Some(Snapshot { last: self.slot_in(word), grant: self.grant(), old_grant })
    }

    fn open_word(&self) -> Option<u64> {
        // Acquire: pairs with every write of `last`, for (2) and (7).
        Some(self.words.last.load(Ordering::Acquire)).filter(|word| word & CLOSED == 0)
    }

    /// Takes the slots above `from`, up to `to`. Fails if another call got there first.
    #[inline]
    pub(crate) fn advance(&self, from: Slot, to: Slot) -> bool {
        // Release: pairs with the load in `open_word`, for (2). Relaxed on failure: the value is not used.
        // The CAS is strong because a spurious failure would waste what `claim_move` granted.
        self.words.last.compare_exchange(from.0, to.0, Ordering::Release, Ordering::Relaxed).is_ok()
    }

    /// Like `advance`, for slots that will be issued on `grant`. During a move, a call that opens a tick
    /// on the new node thereby finishes the move (6).
    pub(super) fn advance_on(&self, grant: Grant, from: Snapshot, to: Slot) -> bool {
        let flag_if = |is_set: bool| if is_set { self.moving_flag } else { 0 };
        let flagged_from = Slot(from.last.0 | flag_if(from.old_grant.is_some()));
        self.advance(flagged_from, Slot(to.0 | flag_if(from.old_grant == Some(grant))))
    }

    /// Marks every slot up to `slot` as used.
    pub(crate) fn raise(&self, slot: Slot) {
        let raised = |word: u64| {
            let is_lower = word & CLOSED == 0 && self.slot_in(word) < slot;
            is_lower.then_some(word & self.moving_flag | slot.0)
        };
        // Release: pairs with the load in `open_word`, for (2). Relaxed for the loads: the CAS checks
        // them, and a word that is seen to be high enough stays so (1).
        let _ = self.words.last.fetch_update(Ordering::Release, Ordering::Relaxed, raised);
    }

    /// Offers the node of `grant` to the call that opens the next tick. No move may be under way.
    #[cfg(feature = "std")]
    pub(crate) fn begin_move(&self, grant: Grant) {
        // Relaxed: setting the flag releases it. A call from an earlier move that reads this value loses
        // its CAS, because the lease has acquired the end of that move through `last_even_if_closed`.
        self.own.old_grant.store(self.grant().0, Ordering::Relaxed);
        // Release: pairs with the load in `open_word`. Every CAS under way now fails, so no call takes
        // the new grant for that of the current tick (7).
        self.words.last.fetch_or(self.moving_flag, Ordering::Release);
        self.publish(grant);
    }

    /// Finishes the move that was begun, if `may_end` allows that for the last slot. That ends the
    /// slot's tick. It returns whether the move is over, also if a call has finished it.
    #[cfg(feature = "std")]
    pub(super) fn finish_move_if(
        &self,
        rules: &super::step::Rules,
        may_end: impl Fn(Slot) -> bool,
    ) -> bool {
        let is_moving = |word: u64| word & self.moving_flag != 0 && word & CLOSED == 0;
        let finished = |word: u64| {
            let last = self.slot_in(word);
            // The slot must rise even if its tick is used up (7). That skips the next tick's first slot.
            let end = rules.end_of(rules.tick_of(last)).0.max(last.0 + 1);
            (is_moving(word) && may_end(last)).then_some(end.min(MOVING - 1))
        };
        // Release: whoever finds the flag cleared also sees the new grant (7). Relaxed for the loads:
        // the CAS checks them, and a flag that is seen cleared stays so.
        let outcome = self.words.last.fetch_update(Ordering::Release, Ordering::Relaxed, finished);
        !outcome.is_err_and(is_moving)
    }

    /// While the wall clock is behind, one caller in each tick of monotonic time may open a new
    /// tick. This wins that right, or returns how long to wait for it. A wait of zero means that
    /// another caller has just won it.
    pub(crate) fn claim_move(
        &self,
        tick: Duration,
        monotonic: impl FnOnce() -> Duration,
    ) -> Result<(), Duration> {
        // Acquire and Release: like (2), `now` is no older than the reading that `due` was made from.
        let due = self.words.next_move.load(Ordering::Acquire);
        let now = monotonic().as_nanos() as u64;
        let early_by = Duration::from_nanos(due.wrapping_sub(now));
        // A gap of over a tick means that the move is overdue (the subtraction wrapped), or that a
        // user's monotonic clock went back. Both allow the move.
        if !early_by.is_zero() && early_by <= tick {
            return Err(early_by);
        }
        let next = now.wrapping_add(tick.as_nanos() as u64);
        // Relaxed on failure: the value is not used.
        let raced =
            self.words.next_move.compare_exchange(due, next, Ordering::Release, Ordering::Relaxed);
        raced.map(drop).map_err(|_| Duration::ZERO)
    }
}
