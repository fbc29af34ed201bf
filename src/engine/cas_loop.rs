//! The compare-and-swap (CAS) loop. The numbers in brackets are the invariants listed in `state`.

use alloc::sync::Arc;
use core::time::Duration;

use super::batch::RawBlock;
use super::bit_layout::{BitLayout, Grant};
use super::demand::Wanted;
use super::state::State;
use super::step::{Rules, Slot, SlotRange, Step};
use super::wait::{Backoff, IfExhausted, Renewer, Timing, Waitable};
use crate::clock::{ClockSource, Offset, Stopwatch};
use crate::error::{Error, ErrorKind};
use crate::os::{self, Generation};
use crate::timestamp::Timestamp;

/// One node's state, with the clock and the settings that are needed to issue IDs from it.
#[derive(Clone)]
pub(crate) struct Engine {
    pub(crate) state: State,
    pub(crate) clock: ClockSource,
    /// Gives the tick directly, in the usual case that a tick is a millisecond.
    stopwatch: Stopwatch,
    pub(crate) layout: BitLayout,
    pub(crate) rules: Rules,
    pub(crate) max_wait: Duration,
    /// `None` for a fixed node.
    pub(crate) renewer: Option<Arc<dyn Renewer>>,
    /// Whether a jump of the clock stops the IDs (5).
    pub(crate) watches_clock: bool,
    /// The process that built this engine.
    owner: Generation,
}

impl Engine {
    pub(crate) fn new(
        state: State,
        clock: ClockSource,
        layout: BitLayout,
        rules: Rules,
        max_wait: Duration,
    ) -> Self {
        let span_ms = if layout.tick_ms == 1 { layout.span_ms } else { 0 };
        let stopwatch = Stopwatch::new(&clock, layout.epoch, span_ms);
        Self {
            renewer: None,
            watches_clock: false,
            state,
            owner: clock.process.generation(),
            clock,
            stopwatch,
            layout,
            rules,
            max_wait,
        }
    }

    /// Takes one ID, or changes nothing.
    ///
    /// Each way in which it can fail calls its own cold function, so that the fast path sets up no
    /// arguments for them.
    #[inline(always)]
    pub(crate) fn next(&self, if_exhausted: IfExhausted) -> Result<u64, Error> {
        let Some(tick) = self.stopwatch.elapsed_ms() else {
            return self.next_without_stopwatch(if_exhausted);
        };
        match self.attempt_one(tick) {
            Ok(id) => Ok(id),
            Err(Miss::Lost { tick }) => self.next_after_loss(tick, if_exhausted),
            Err(Miss::Unusual) => self.next_as_a_block(tick, if_exhausted),
        }
    }

    /// This is `attempt` written out for a single ID. Through `attempt`, the compiler adds a third
    /// more instructions and passes the result through memory, and the next CAS has to wait for those
    /// stores.
    #[inline(always)]
    fn attempt_one(&self, tick: u64) -> Result<u64, Miss> {
        let state = &self.state;
        let last = state.peek();
        let grant = state.grant();
        match self.rules.next_in(tick, last) {
            Some((_, 0)) if self.watches_clock => Err(Miss::Unusual),
            Some((slot, sequence)) if grant.covers(&self.layout, tick) => {
                if state.advance(last, slot) {
                    Ok(grant.id(&self.layout, tick, sequence))
                } else {
                    Err(Miss::Lost { tick })
                }
            }
            _ => Err(Miss::Unusual),
        }
    }

    #[cold]
    #[inline(never)]
    fn next_without_stopwatch(&self, if_exhausted: IfExhausted) -> Result<u64, Error> {
        let tick = self.layout.tick_at(self.clock.now());
        self.finish_next(self.try_reserve_in(tick, Wanted::Count(1)), if_exhausted)
    }

    #[cold]
    #[inline(never)]
    fn next_as_a_block(&self, tick: u64, if_exhausted: IfExhausted) -> Result<u64, Error> {
        self.finish_next(self.try_reserve_in(Some(tick), Wanted::Count(1)), if_exhausted)
    }

    /// The shorter the way from a load to its CAS, the less often another core takes the word away.
    #[cold]
    #[inline(never)]
    fn next_after_loss(&self, tick: u64, if_exhausted: IfExhausted) -> Result<u64, Error> {
        let mut backoff = Backoff::default();
        loop {
            backoff.after_loss();
            match self.attempt_one(tick) {
                Ok(id) => return Ok(id),
                Err(Miss::Lost { .. }) => {}
                Err(Miss::Unusual) => return self.next_as_a_block(tick, if_exhausted),
            }
        }
    }

    #[inline]
    fn finish_next(
        &self,
        first: Result<RawBlock, Error>,
        if_exhausted: IfExhausted,
    ) -> Result<u64, Error> {
        let first = first.map(|mut block| block.pop_unchecked());
        if_exhausted.follow(self, first, || self.next(IfExhausted::Fail))
    }

    /// Takes 1 to `count` IDs, or changes nothing.
    #[inline(always)]
    pub(crate) fn try_reserve(&self, count: u64) -> Result<RawBlock, Error> {
        let tick = self.stopwatch.elapsed_ms().or_else(|| self.layout.tick_at(self.clock.now()));
        self.try_reserve_in(tick, Wanted::Count(count))
    }

    /// Like `try_reserve`, for a caller that has read the clock. `tick` may be out of date, and is
    /// `None` if the reading lies outside the layout's time.
    #[inline(always)]
    pub(super) fn try_reserve_in(
        &self,
        tick: Option<u64>,
        wanted: Wanted,
    ) -> Result<RawBlock, Error> {
        let first = tick.map_or(Err(Miss::Unusual), |tick| self.attempt(tick, wanted));
        first.or_else(|miss| self.reserve_after(miss, wanted))
    }

    /// The fast path: one CAS, within `tick`.
    #[inline(always)]
    fn attempt(&self, tick: u64, wanted: Wanted) -> Result<RawBlock, Miss> {
        let state = &self.state;
        let last = state.peek();
        let grant = state.grant();
        let slots = self.rules.slots_in(tick, last, wanted).ok_or(Miss::Unusual)?;
        let needs_check = slots.first_sequence == 0 && self.watches_clock;
        if !grant.covers(&self.layout, tick) || needs_check && self.may_have_jumped_to(tick) {
            return Err(Miss::Unusual);
        }
        let block = RawBlock::new(&self.layout, grant, slots);
        if state.advance(last, slots.last) { Ok(block) } else { Err(Miss::Lost { tick }) }
    }

    #[inline(never)]
    fn reserve_after(&self, mut miss: Miss, wanted: Wanted) -> Result<RawBlock, Error> {
        let mut backoff = Backoff::default();
        while let Miss::Lost { tick } = miss {
            backoff.after_loss();
            // Each attempt loads the word again. The value that a lost CAS returns is stale after a
            // pause, and a thread that retries with it can starve for milliseconds.
            match self.attempt(tick, wanted) {
                Ok(block) => return Ok(block),
                Err(again) => miss = again,
            }
        }
        self.reserve_on_true_clock(wanted, backoff)
    }

    /// The slow path. A reading that is older than the state usually means only that another thread
    /// got ahead. To show that the tick is used up or that time went back, the clock must be read
    /// without any cache, and after the state (2).
    #[cold]
    fn reserve_on_true_clock(
        &self,
        wanted: Wanted,
        mut backoff: Backoff,
    ) -> Result<RawBlock, Error> {
        // The right to open a tick stays with this call, since the start of a move can fail its CAS.
        let mut may_open = None;
        loop {
            let seen = self.state.snapshot();
            let seen = seen.ok_or_else(|| self.lease_over(Error::lease_released()))?;
            let last = seen.last;
            let wall = self.clock.wall();
            let now = self.signed_tick_at(Timestamp::from_wall(wall), last)?;
            let last_tick = self.rules.tick_of(last);
            let behind = self.rules.behind(last_tick, now);
            if behind > 0 {
                self.state.counters().note_behind(last_tick);
            }
            let step = self.rules.step(last, now, wanted);
            let grant_for = |slots: SlotRange| seen.grant_for(slots.tick > last_tick);
            if let Step::Take(slots) | Step::Pace(slots) = step
                && let Err(error) = self.check_granted(grant_for(slots), slots.tick)
            {
                // A renewal may have come since the grant was loaded (3).
                if self.state.grant() != seen.grant {
                    continue;
                }
                return Err(error);
            }
            let slots = match step {
                Step::Take(slots) => slots,
                Step::Pace(slots) if may_open == Some(slots.tick) => slots,
                Step::Pace(slots) => match self.pace(slots) {
                    Ok(slots) => {
                        may_open = Some(slots.tick);
                        slots
                    }
                    Err(Duration::ZERO) => continue,
                    Err(wait) => return Err(self.exhausted(wait)),
                },
                Step::Wait => return Err(self.exhausted(self.layout.left_of_tick(wall))),
                Step::Refuse => {
                    let allowed = self.layout.span_of(self.rules.max_rollback);
                    return Err(Error::clock_went_back(self.layout.span_of(behind), allowed));
                }
            };
            let grant = grant_for(slots);
            if self.state.advance_on(grant, seen, slots.last) {
                self.state.counters().note_lead(slots.tick.saturating_add_signed(-now));
                return Ok(RawBlock::new(&self.layout, grant, slots));
            }
            backoff.after_loss();
        }
    }

    /// The tick of `now`. Once IDs have been issued, a clock that reads a time before the epoch is
    /// treated as a long step back, and gives a negative tick.
    fn signed_tick_at(&self, now: Timestamp, last: Slot) -> Result<i64, Error> {
        let to_epoch = self.layout.epoch.unix_ms().saturating_sub(now.unix_ms());
        if to_epoch > 0 && last != Slot(0) {
            return Ok(-(to_epoch.div_ceil(self.layout.tick_ms.into()) as i64));
        }
        Ok(self.layout.checked_tick_at(now)? as i64)
    }

    fn check_granted(&self, grant: Grant, tick: u64) -> Result<(), Error> {
        let layout = &self.layout;
        if tick > layout.time.max() {
            return Err(layout.out_of_range(layout.start_of(tick)));
        }
        let has_clashed = || self.renewer.as_ref().is_some_and(|renewer| renewer.has_clashed());
        let expired = if !grant.covers(layout, tick) && has_clashed() {
            let message = "another process was using this node, so IDs may have been repeated: IDs resume once the lease has a node of its own";
            Error::fixed(ErrorKind::LeaseExpired, message)
        } else if !grant.covers(layout, tick) {
            Error::lease_expired(grant.node(layout), layout.end_of(grant.last_tick(layout)))
        } else if self.has_clock_jumped() {
            let message = "the wall clock has jumped, as when a snapshot is restored: IDs resume once the lease is renewed";
            Error::fixed(ErrorKind::LeaseExpired, message)
        } else {
            return Ok(());
        };
        // While the parent is alive, a child's IDs resume with the parent's next renewal.
        let is_silent = self.renewer.as_ref().is_some_and(|renewer| renewer.is_silent());
        Err(if is_silent { self.lease_over(expired) } else { expired })
    }

    /// Whether the lease must ask the store before the next ID (5).
    ///
    /// A wall clock that has fallen behind has usually just stepped back, which stops nothing. But the
    /// offset also falls if a checkpoint is restored on a host that has been up for longer. The
    /// monotonic clock tells the two apart, as it is then past the end of the lease.
    pub(crate) fn has_clock_jumped(&self) -> bool {
        self.finds_a_step(|offset, trusted, monotonic| {
            let has_fallen = offset.0.wrapping_sub(trusted.0).cast_signed() < 0;
            !has_fallen || monotonic >= self.state.trusted_until()
        })
    }

    /// Whether the wall clock has jumped or stepped back, either of which makes a renewal due.
    #[cfg(feature = "std")]
    pub(crate) fn has_clock_stepped(&self) -> bool {
        self.finds_a_step(|_, _, _| true)
    }

    /// `counts` is given the clock's offset, the trusted one, and the monotonic time.
    fn finds_a_step(&self, counts: impl Fn(Offset, Offset, Duration) -> bool) -> bool {
        if !self.watches_clock {
            return false;
        }
        let trusted = self.state.trusted_offset();
        // A thread that is paused between its readings of the two clocks sees a jump, but only once.
        // In the other order it would see a step back, which could hide a jump.
        (0..2).all(|_| {
            let monotonic = self.clock.monotonic();
            let offset = Offset::between(self.clock.true_now(), monotonic);
            offset.has_jumped_from(trusted) && counts(offset, trusted, monotonic)
        })
    }

    /// A cheap guess at `has_clock_jumped`, for a clock that has shown `tick`. Every call of a quiet
    /// service opens a tick, and so comes here.
    #[inline(never)]
    fn may_have_jumped_to(&self, tick: u64) -> bool {
        let offset = Offset::between(self.layout.start_of(tick), os::coarse_monotonic());
        offset.has_jumped_from(self.state.trusted_offset())
    }

    /// A forked child gets other advice than `error`, because only its parent can renew the lease.
    fn lease_over(&self, error: Error) -> Error {
        let advice = "the lease that this process inherited through fork has ended: build a generator of its own";
        if self.is_inherited() { Error::fixed(ErrorKind::LeaseInherited, advice) } else { error }
    }

    /// The start of the last tick that was used or skipped.
    #[cfg(feature = "std")]
    pub(crate) fn last_time(&self) -> Timestamp {
        self.layout.start_of(self.rules.tick_of(self.state.last_even_if_closed()))
    }

    /// Makes every later ID come after the tick of `time`.
    pub(crate) fn skip_past(&self, time: Timestamp) {
        if let Some(tick) = self.layout.tick_at(time) {
            self.state.raise(self.rules.end_of(tick));
        }
    }

    pub(crate) fn is_inherited(&self) -> bool {
        self.clock.process.generation() != self.owner
    }

    fn pace(&self, slots: SlotRange) -> Result<SlotRange, Duration> {
        self.state.claim_move(self.layout.tick(), || self.clock.monotonic())?;
        self.state.counters().note_paced(slots.tick);
        Ok(slots)
    }

    fn exhausted(&self, retry_after: Duration) -> Error {
        self.state.counters().count_exhaustion();
        Error::exhausted(retry_after)
    }
}

impl Waitable for Engine {
    fn timing(&self) -> Timing<'_> {
        Timing { clock: &self.clock, max_wait: self.max_wait, counters: self.state.counters() }
    }

    fn request_renewal(&self) -> bool {
        self.renewer.as_ref().is_some_and(|renewer| renewer.request_renewal())
    }
}

/// Why the fast path gave no IDs.
#[derive(Clone, Copy)]
enum Miss {
    /// Another call changed the state first.
    Lost { tick: u64 },
    /// The reading's tick is used up, already passed, outside the layout or the grant, or
    /// not to be trusted. Or the state is closed, or moving to another node.
    Unusual,
}
