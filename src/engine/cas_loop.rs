//! The compare-and-swap (CAS) loop. The numbers in brackets are the invariants listed in `state`.

use core::time::Duration;

use super::backoff;
use super::bit_layout::BitLayout;
use super::grant::Grant;
use super::raw_block::RawBlock;
use super::state::State;
use super::step::{Rules, Slot, SlotRange, Step};
use super::wait::IfExhausted;
use crate::clock::ClockSource;
use crate::error::{Error, ErrorKind};
use crate::os::{Generation, Shared};
use crate::timestamp::Timestamp;

/// One node's state, with the clock and the settings that are needed to issue IDs from it.
#[derive(Clone)]
pub(crate) struct Engine {
    pub(crate) state: Shared<State>,
    pub(crate) clock: ClockSource,
    pub(crate) layout: BitLayout,
    pub(crate) rules: Rules,
    pub(crate) max_wait: Duration,
    /// The process that built this engine.
    owner: Generation,
}

impl Engine {
    pub(crate) fn new(
        state: Shared<State>,
        clock: ClockSource,
        layout: BitLayout,
        rules: Rules,
        max_wait: Duration,
    ) -> Self {
        Self { state, owner: clock.process.generation(), clock, layout, rules, max_wait }
    }

    /// Takes one ID, or changes nothing.
    ///
    /// This does not go through `try_reserve`, and its whole slow path is one call. Otherwise the
    /// compiler passes the result through memory, and the next CAS has to wait for those stores.
    #[inline(always)]
    pub(crate) fn next(&self, if_exhausted: IfExhausted) -> Result<u64, Error> {
        let now = self.clock.now();
        match self.attempt(now, 1) {
            Ok(mut block) => Ok(block.pop_unchecked()),
            Err(miss) => self.next_after(miss, now, if_exhausted),
        }
    }

    /// Takes 1 to `wanted` IDs, or changes nothing. `now` may be a stale reading.
    #[inline(always)]
    pub(crate) fn try_reserve(&self, now: Timestamp, wanted: u64) -> Result<RawBlock, Error> {
        self.attempt(now, wanted).or_else(|miss| self.reserve_after(miss, now, wanted))
    }

    /// The fast path: one CAS, within the tick of `now`.
    #[inline(always)]
    fn attempt(&self, now: Timestamp, wanted: u64) -> Result<RawBlock, Miss> {
        let tick = self.layout.tick_at(now).ok_or(Miss::Unusual)?;
        let (grant, last) = (self.state.grant(), self.state.peek());
        match self.rules.slots_in(tick, last, wanted) {
            Some(slots) if grant.covers(&self.layout, tick) => {
                self.take(grant, last, slots).ok_or(Miss::Lost(last))
            }
            _ => Err(Miss::Unusual),
        }
    }

    #[inline(always)]
    fn take(&self, grant: Grant, last: Slot, slots: SlotRange) -> Option<RawBlock> {
        let block = RawBlock::new(&self.layout, grant, slots);
        self.state.advance(last, slots.last).then_some(block)
    }

    #[cold]
    fn next_after(
        &self,
        miss: Miss,
        now: Timestamp,
        if_exhausted: IfExhausted,
    ) -> Result<u64, Error> {
        let first = self.reserve_after(miss, now, 1).map(|mut block| block.pop_unchecked());
        if_exhausted.follow(self, first, || self.next(IfExhausted::Fail))
    }

    #[inline(never)]
    fn reserve_after(
        &self,
        mut miss: Miss,
        now: Timestamp,
        wanted: u64,
    ) -> Result<RawBlock, Error> {
        while let Miss::Lost(expected) = miss {
            backoff::after_loss(&self.state, expected);
            // Each attempt loads the word again. The value that a lost CAS returns is stale after
            // the pause, and a thread that retries with it can starve for milliseconds.
            match self.attempt(now, wanted) {
                Ok(block) => return Ok(block),
                Err(again) => miss = again,
            }
        }
        self.reserve_on_true_clock(wanted)
    }

    /// The slow path. A reading that is older than the state usually means only that another thread
    /// got ahead. To show that the tick is used up or that time went back, the clock must be read
    /// without any cache, and after the state (2).
    #[cold]
    fn reserve_on_true_clock(&self, wanted: u64) -> Result<RawBlock, Error> {
        loop {
            let (grant, last) = (self.state.grant(), self.state.last());
            let last = last.ok_or_else(|| self.lease_over(Error::lease_released()))?;
            let wall = self.clock.wall();
            let now = self.signed_tick_at(Timestamp::from_wall(wall), last)?;
            let last_tick = self.rules.tick_of(last);
            let behind = self.rules.behind(last_tick, now);
            if behind > 0 {
                self.state.counters.note_behind(last_tick);
            }
            let step = self.rules.step(last, now, wanted);
            if let Step::Take(slots) | Step::Pace(slots) = step
                && let Err(error) = self.check_granted(grant, slots.tick)
            {
                // A renewal may have come since the grant was loaded (3).
                if self.state.grant() != grant {
                    continue;
                }
                return Err(error);
            }
            let slots = match step {
                Step::Take(slots) => slots,
                Step::Pace(slots) => match self.pace(slots) {
                    Ok(slots) => slots,
                    Err(Duration::ZERO) => continue,
                    Err(wait) => return Err(self.exhausted(wait)),
                },
                Step::Wait => return Err(self.exhausted(self.layout.left_of_tick(wall))),
                Step::Refuse => {
                    let allowed = self.layout.span_of(self.rules.max_rollback);
                    return Err(Error::clock_went_back(self.layout.span_of(behind), allowed));
                }
            };
            if let Some(block) = self.take(grant, last, slots) {
                self.state.counters.note_lead(slots.tick.saturating_add_signed(-now));
                return Ok(block);
            }
            backoff::after_loss(&self.state, last);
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
        if !grant.covers(layout, tick) {
            let mark = layout.end_of(grant.last_tick(layout));
            return Err(self.lease_over(Error::lease_expired(grant.node(layout), mark)));
        }
        Ok(())
    }

    /// A forked child gets other advice than `error`, because only its parent can renew the lease.
    fn lease_over(&self, error: Error) -> Error {
        let advice = "the lease that this process inherited through fork has ended: build a generator of its own";
        if self.is_inherited() { Error::fixed(ErrorKind::LeaseInherited, advice) } else { error }
    }

    pub(crate) fn is_inherited(&self) -> bool {
        self.clock.process.generation() != self.owner
    }

    fn pace(&self, slots: SlotRange) -> Result<SlotRange, Duration> {
        self.state.claim_move(self.layout.tick(), || self.clock.monotonic())?;
        self.state.counters.note_paced(slots.tick);
        Ok(slots)
    }

    fn exhausted(&self, retry_after: Duration) -> Error {
        self.state.counters.count_exhaustion();
        Error::exhausted(retry_after)
    }
}

/// Why the fast path gave no IDs.
#[derive(Clone, Copy)]
enum Miss {
    /// Another call moved the state on from this slot first.
    Lost(Slot),
    /// The reading's tick is used up, already passed, or outside the layout or the grant.
    Unusual,
}
