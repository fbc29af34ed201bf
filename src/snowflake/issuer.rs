//! The CAS loop. The numbers in brackets are the invariants of `state`.

use core::time::Duration;

use super::backoff;
use super::block::Series;
use super::id::Snowflake;
use super::layout::Layout;
use super::state::{Grant, State};
use super::step::{Rules, Run, Slot, Step};
use super::wait::IfExhausted;
use crate::clock::Source;
use crate::error::{Error, ErrorKind};
use crate::os::{Generation, Shared};
use crate::timestamp::Timestamp;

/// One node's state, with all that is needed to issue from it.
#[derive(Clone)]
pub(crate) struct Issuer {
    pub(crate) state: Shared<State>,
    pub(crate) clock: Source,
    pub(crate) layout: Layout,
    pub(crate) rules: Rules,
    pub(crate) max_wait: Duration,
    /// The process that built it.
    pub(crate) owner: Generation,
}

impl Issuer {
    /// Takes one ID, or changes nothing.
    ///
    /// It does not go through `try_reserve`, and all the rest is one call: otherwise the compiler
    /// passes the result through memory, and the next CAS waits for those stores.
    #[inline(always)]
    pub(crate) fn next(&self, if_exhausted: IfExhausted) -> Result<Snowflake, Error> {
        let now = self.clock.now();
        match self.attempt(now, 1) {
            Ok(mut block) => Ok(block.pop_first()),
            Err(miss) => self.next_after(miss, now, if_exhausted),
        }
    }

    /// Takes 1 to `wanted` IDs, or changes nothing. `now` may be a stale reading.
    #[inline(always)]
    pub(crate) fn try_reserve(&self, now: Timestamp, wanted: u64) -> Result<Series, Error> {
        self.attempt(now, wanted).or_else(|miss| self.reserve_after(miss, now, wanted))
    }

    /// The fast path: one CAS, within the tick of `now`.
    #[inline(always)]
    fn attempt(&self, now: Timestamp, wanted: u64) -> Result<Series, Miss> {
        let tick = self.layout.tick_at(now).ok_or(Miss::Unusual)?;
        let (grant, last) = (self.state.grant(), self.state.peek());
        match self.rules.run_in(tick, last, wanted) {
            Some(run) if grant.covers(&self.layout, tick) => {
                self.take(grant, last, run).ok_or(Miss::Lost(last))
            }
            _ => Err(Miss::Unusual),
        }
    }

    #[inline(always)]
    fn take(&self, grant: Grant, last: Slot, run: Run) -> Option<Series> {
        let block = Series::new(&self.layout, grant, run);
        self.state.advance(last, run.last).then_some(block)
    }

    #[cold]
    fn next_after(
        &self,
        miss: Miss,
        now: Timestamp,
        if_exhausted: IfExhausted,
    ) -> Result<Snowflake, Error> {
        let first = self.reserve_after(miss, now, 1).map(|mut block| block.pop_first());
        if_exhausted.follow(self, first, || self.next(IfExhausted::Fail))
    }

    #[inline(never)]
    fn reserve_after(&self, mut miss: Miss, now: Timestamp, wanted: u64) -> Result<Series, Error> {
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

    /// A reading older than the state is normal: another thread got ahead. Only the true clock,
    /// read after the state, can show that the tick is used up or that time went back (2).
    #[cold]
    fn reserve_on_true_clock(&self, wanted: u64) -> Result<Series, Error> {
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
            if let Step::Take(run) | Step::Pace(run) = step
                && let Err(error) = self.check_granted(grant, run.tick)
            {
                // A renewal may have come since the grant was loaded (3).
                if self.state.grant() != grant {
                    continue;
                }
                return Err(error);
            }
            let run = match step {
                Step::Take(run) => run,
                Step::Pace(run) => match self.pace(run) {
                    Ok(run) => run,
                    Err(Duration::ZERO) => continue,
                    Err(wait) => return Err(self.exhausted(wait)),
                },
                Step::Wait => return Err(self.exhausted(self.layout.left_of_tick(wall))),
                Step::Refuse => {
                    let allowed = self.layout.span_of(self.rules.max_rollback);
                    return Err(Error::clock_went_back(self.layout.span_of(behind), allowed));
                }
            };
            if let Some(block) = self.take(grant, last, run) {
                self.state.counters.note_lead(run.tick.saturating_add_signed(-now));
                return Ok(block);
            }
            backoff::after_loss(&self.state, last);
        }
    }

    /// Once IDs have been issued, a clock before the epoch is just a long step back.
    fn signed_tick_at(&self, now: Timestamp, last: Slot) -> Result<i64, Error> {
        let to_epoch = self.layout.epoch().unix_ms().saturating_sub(now.unix_ms());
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

    /// In a forked child, nothing will renew the lease once its parent has stopped.
    fn lease_over(&self, error: Error) -> Error {
        let advice = "the lease that this process inherited through fork has ended: build a generator of its own";
        if self.is_inherited() { Error::fixed(ErrorKind::LeaseInherited, advice) } else { error }
    }

    pub(crate) fn is_inherited(&self) -> bool {
        self.clock.process.generation() != self.owner
    }

    /// The later of the clock and the last ID. `None` once sealed.
    #[cfg(feature = "std")]
    pub(crate) fn position(&self) -> Option<Timestamp> {
        let last_tick = self.rules.tick_of(self.state.last()?);
        Some(self.layout.start_of(last_tick).max(self.clock.true_now()))
    }

    fn pace(&self, run: Run) -> Result<Run, Duration> {
        self.state.claim_move(self.layout.tick(), || self.clock.monotonic())?;
        self.state.counters.note_paced(run.tick);
        Ok(run)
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
    /// The reading's tick is used up, passed or out of bounds.
    Unusual,
}
