//! The atomic words of one node, and the counts of its rare events.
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
//! 6. A call loads `last` and then the grant. To change the node, a lease withdraws the grant, then
//!    changes `last` so that its tick is over, and then publishes the new grant. A call that saw the
//!    old grant thus also saw the old `last`, and its CAS either comes first or fails. So no tick has
//!    IDs of both nodes.

use core::time::Duration;

use crossbeam_utils::CachePadded;

use super::bit_layout::{BitLayout, Grant};
use super::step::Slot;
use crate::clock::Offset;
use crate::error::Error;
use crate::os::{NodeWords, Shared};
use crate::sync::{AtomicU64, Ordering, Statistic};

const CLOSED: u64 = 1 << 63;

/// Clones share the state, and on Unix so do forked children.
#[derive(Clone)]
pub(crate) struct State {
    /// Those of a fixed node may also be shared with other processes of the host.
    words: Shared<NodeWords>,
    own: Shared<OwnWords>,
}

/// The words that no unrelated process shares.
struct OwnWords {
    /// Every call reads the grant and few write it, so the counters are kept off its cache line.
    grant: AtomicU64,
    /// The clock's [`Offset`] when the lease last asked the store.
    trusted_offset: AtomicU64,
    counters: CachePadded<Counters>,
}

impl State {
    pub(crate) fn new(grant: Grant, last: Slot) -> Result<Self, Error> {
        Self::on(Shared::new(NodeWords::new(last.0))?, grant)
    }

    /// A state that goes on from `words`, beside whoever else uses them.
    pub(crate) fn on(words: Shared<NodeWords>, grant: Grant) -> Result<Self, Error> {
        let own = Shared::new(OwnWords {
            grant: AtomicU64::new(grant.0),
            trusted_offset: AtomicU64::new(0),
            counters: CachePadded::default(),
        })?;
        Ok(Self { words, own })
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

    pub(crate) fn trust_offset(&self, offset: Offset) {
        // Release: pairs with the load in `trusted_offset`.
        self.own.trusted_offset.store(offset.0, Ordering::Release);
    }

    /// A caller must load `last` before it loads this (6).
    #[inline]
    pub(crate) fn grant(&self) -> Grant {
        // Acquire: whoever sees a new node also sees that `last` was raised for it (3).
        Grant(self.own.grant.load(Ordering::Acquire))
    }

    /// Replaces the grant. Only a lease does so, and from one thread at a time.
    pub(crate) fn publish(&self, grant: Grant) {
        // Release: pairs with the load in `grant`.
        self.own.grant.store(grant.0, Ordering::Release);
    }

    /// Ends all issuing (4), and returns the last slot that was issued.
    pub(crate) fn close(&self) -> Slot {
        // A read-modify-write sees the latest value, and every later CAS fails (1). Release: pairs
        // with `last`, so that a call which finds the state closed also sees what replaced it.
        Slot(self.words.last.fetch_or(CLOSED, Ordering::Release) & !CLOSED)
    }

    /// The last slot, possibly out of date. It is good only as the first argument of `advance`.
    #[inline]
    pub(crate) fn peek(&self) -> Slot {
        // Acquire: pairs with `interrupt`, for (6). The CAS checks the value (1).
        Slot(self.words.last.load(Ordering::Acquire))
    }

    /// The last slot, also of a closed state.
    #[cfg(feature = "std")]
    pub(crate) fn last_even_if_closed(&self) -> Slot {
        Slot(self.peek().0 & !CLOSED)
    }

    /// The last slot, to be compared with a clock that is read afterwards. `None` once closed.
    pub(crate) fn last(&self) -> Option<Slot> {
        // Acquire: pairs with `advance`, for (2).
        Some(self.words.last.load(Ordering::Acquire)).filter(|last| last & CLOSED == 0).map(Slot)
    }

    /// Takes the slots above `from`, up to `to`. Fails if another call got there first.
    #[inline]
    pub(crate) fn advance(&self, from: Slot, to: Slot) -> bool {
        // Release: pairs with the load in `last`, for (2). Relaxed on failure: the value is not used.
        // The CAS is strong because a spurious failure would waste what `claim_move` granted.
        self.words.last.compare_exchange(from.0, to.0, Ordering::Release, Ordering::Relaxed).is_ok()
    }

    /// Marks every slot up to `slot` as used.
    pub(crate) fn raise(&self, slot: Slot) {
        // Release: pairs with the load in `last`, for (2).
        self.words.last.fetch_max(slot.0, Ordering::Release);
    }

    /// Makes the CAS of every call under way fail, and every later slot lie in a later tick than the
    /// last one that was issued, which this returns.
    #[cfg(feature = "std")]
    pub(super) fn interrupt(&self, rules: &super::step::Rules) -> Slot {
        // The word must change even if its tick is used up. It then skips the next tick's first slot.
        let next = |last: u64| Some((last | rules.end_of(0).0).max(last.saturating_add(1)));
        // Release: whoever loads the new value also sees that the grant was withdrawn (6). Relaxed
        // for the loads: the CAS checks them.
        let (Ok(last) | Err(last)) =
            self.words.last.fetch_update(Ordering::Release, Ordering::Relaxed, next);
        Slot(last & !CLOSED)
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

/// How often a node has run out of IDs, waited, or seen its clock go back, as returned by
/// [`Generator::stats`](crate::Generator::stats).
///
/// Clones of the generator, its handles, forked children, and other generators that this process
/// builds for the same fixed node all add to the same counts. Other processes do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// How many attempts found that their tick had no IDs left.
    pub exhaustions: u64,
    /// How many times a waiting call went to sleep.
    pub waits: u64,
    /// How many times the clock fell behind the last ID. One step back counts once, however long the
    /// clock takes to catch up.
    pub steps_back: u64,
    /// The furthest that an ID's time was ahead of the clock.
    pub largest_lead: Duration,
}

/// Only the slow path writes these. Every access is `Relaxed`, because the counts are only reported and decide nothing.
#[derive(Default)]
pub(crate) struct Counters {
    exhaustions: Statistic,
    waits: Statistic,
    steps_back: Statistic,
    largest_lead: Statistic,
    /// The latest tick that was in use while the clock was behind. The state gets beyond it only if
    /// the clock catches up, so being behind at a later tick means a new step back.
    behind_at: Statistic,
}

impl Counters {
    pub(crate) fn count_exhaustion(&self) {
        self.exhaustions.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn count_wait(&self) {
        self.waits.fetch_add(1, Ordering::Relaxed);
    }

    /// Notes that the clock is behind `tick`, and counts a step back if this one is new.
    pub(crate) fn note_behind(&self, tick: u64) {
        if raise(&self.behind_at, tick) {
            self.steps_back.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Notes that the state is about to move to `tick` while the clock is still behind.
    pub(crate) fn note_paced(&self, tick: u64) {
        raise(&self.behind_at, tick);
    }

    pub(crate) fn note_lead(&self, ticks: u64) {
        raise(&self.largest_lead, ticks);
    }

    pub(crate) fn snapshot(&self, layout: &BitLayout) -> Stats {
        Stats {
            exhaustions: self.exhaustions.load(Ordering::Relaxed),
            waits: self.waits.load(Ordering::Relaxed),
            steps_back: self.steps_back.load(Ordering::Relaxed),
            largest_lead: layout.span_of(self.largest_lead.load(Ordering::Relaxed)),
        }
    }
}

/// Raises `word` to `value`, and says whether this call changed it. Loading first spares most calls
/// a contended write.
fn raise(word: &Statistic, value: u64) -> bool {
    word.load(Ordering::Relaxed) < value && word.fetch_max(value, Ordering::Relaxed) < value
}
