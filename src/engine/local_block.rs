//! The block of IDs that one thread has reserved, and the rules for replacing it.

use core::cell::Cell;

use super::batch::RawBlock;
use super::cas_loop::Engine;
use super::demand::{Demand, Wanted};
use super::wait::IfExhausted;
use crate::clock::LocalClock;
use crate::error::Error;
use crate::sync::const_fn;

/// The inside of a handle. It is made of cells and has no destructor, so that a thread-local one
/// needs no borrow flag and stays usable while its thread shuts down.
pub(crate) struct LocalBlock {
    block: Cell<RawBlock>,
    clock: LocalClock,
    /// The tick that the clock showed when `block` was reserved. It is earlier than the block's own
    /// tick if the node was ahead of the clock.
    reserved_in: Cell<u64>,
    demand: Cell<Demand>,
}

impl LocalBlock {
    const_fn! {
        pub(crate) fn new() -> Self {
            Self {
                block: Cell::new(RawBlock::EMPTY),
                clock: LocalClock::new(),
                reserved_in: Cell::new(0),
                demand: Cell::new(Demand::NONE),
            }
        }
    }

    /// The fast path for the cached clock. It gives `None` on any other clock, if the block is
    /// empty, or if the time has moved on or the process has forked.
    ///
    /// Only this much is inlined, so that the compiler also inlines the caller's closures around it.
    /// The exact clock reads the CPU's counter, which takes long enough to hide a function call.
    #[inline(always)]
    pub(crate) fn pop_if_cached(&self) -> Option<u64> {
        if self.clock.is_cached_time_unchanged() { self.pop() } else { None }
    }

    #[inline(always)]
    fn pop(&self) -> Option<u64> {
        let mut block = self.block.get();
        let id = block.pop()?;
        self.block.set(block);
        Some(id)
    }

    /// Drops the block before a move to another engine, and returns the latest block's tick. The
    /// tick is forgotten too, because it may mean another time in the next engine's layout.
    #[cfg(feature = "std")]
    pub(crate) fn leave_engine(&self) -> u64 {
        self.clear();
        self.demand.replace(Demand::NONE).tick()
    }

    /// Drops the rest of the block.
    #[inline]
    pub(crate) fn clear(&self) {
        let unused = self.block.replace(RawBlock::EMPTY).len();
        self.demand.set(self.demand.get().after_leaving(unused));
    }

    /// Everything that `pop_if_cached` leaves out.
    #[inline(never)]
    pub(crate) fn pop_or_refill(
        &self,
        engine: &Engine,
        if_exhausted: IfExhausted,
    ) -> Result<u64, Error> {
        self.pop_if_exact().map_or_else(|| self.refill_and_pop(engine, if_exhausted), Ok)
    }

    /// As `pop_if_cached`, for the exact clock.
    #[inline(always)]
    pub(crate) fn pop_if_exact(&self) -> Option<u64> {
        if self.clock.is_exact_time_unchanged() { self.pop() } else { None }
    }

    #[inline(always)]
    pub(crate) fn refill_and_pop(
        &self,
        engine: &Engine,
        if_exhausted: IfExhausted,
    ) -> Result<u64, Error> {
        if_exhausted
            .follow(engine, self.try_refill_and_pop(engine), || self.try_refill_and_pop(engine))
    }

    /// Reads the clock, and replaces the block if it is used up or out of date.
    #[inline(always)]
    fn try_refill_and_pop(&self, engine: &Engine) -> Result<u64, Error> {
        if self.clock.notice_fork(&engine.clock) {
            self.clear();
        }
        let time = self.clock.read(&engine.clock);
        let now = engine.layout.tick_at(time);
        let mut demand = self.demand.get();
        if !self.is_in_date(now) {
            demand = demand.after_leaving(self.block.get().len());
        } else if let Some(id) = self.pop() {
            return Ok(id);
        }

        engine.clock.note_demand(time, demand.expected());
        let reserved = engine.try_reserve_in(now, Wanted::Block(demand));
        // After an error the old block is still there, so the fast path must not trust the clock.
        let mut block = reserved.inspect_err(|_| self.clock.forget())?;
        let len = block.len();
        let id = block.pop_unchecked();
        let tick = engine.layout.tick_of(id);
        self.reserved_in.set(now.unwrap_or(tick));
        self.demand.set(demand.with_block(tick, len));
        self.block.set(block);
        Ok(id)
    }

    /// A block that is ahead of the clock does not stay good until the clock gets there. The clock may
    /// have gone back or jumped meanwhile, and only the engine can tell whether IDs may then be issued.
    #[inline(always)]
    fn is_in_date(&self, now: Option<u64>) -> bool {
        now == Some(self.demand.get().tick()) || now == Some(self.reserved_in.get())
    }
}
