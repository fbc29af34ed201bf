//! The block of IDs that one thread has reserved, and the rules for replacing it.

use core::cell::Cell;

use super::batch::RawBlock;
use super::cas_loop::Engine;
use super::wait::IfExhausted;
use crate::clock::LocalClock;
use crate::error::Error;
use crate::os::Generation;
use crate::sync::const_fn;

const LARGEST_BLOCK: u64 = 4096;

/// The inside of a handle. It is made of cells and has no destructor, so that a thread-local one
/// needs no borrow flag and stays usable while its thread shuts down.
pub(crate) struct LocalBlock {
    block: Cell<RawBlock>,
    clock: LocalClock,
    /// The tick of `block`, and how many IDs this thread has reserved in that tick.
    tick: Cell<u64>,
    reserved: Cell<u64>,
    /// The process that reserved `block`.
    owner: Cell<Generation>,
}

impl LocalBlock {
    const_fn! {
        pub(crate) fn new() -> Self {
            Self {
                block: Cell::new(RawBlock::EMPTY),
                clock: LocalClock::new(),
                tick: Cell::new(0),
                reserved: Cell::new(0),
                owner: Cell::new(Generation(0)),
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
        self.tick.replace(0)
    }

    /// Drops the rest of the block.
    #[inline]
    pub(crate) fn clear(&self) {
        self.block.set(RawBlock::EMPTY);
        self.reserved.set(0);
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
        let (now, process) = self.clock.read(&engine.clock);
        let now = engine.layout.tick_at(now);
        if self.owner.replace(process) != process || !self.is_in_date(engine, now) {
            self.clear();
        }
        if let Some(id) = self.pop() {
            return Ok(id);
        }

        let mut block = engine.try_reserve_in(now, self.block_size(engine))?;
        let (len, id) = (block.len(), block.pop_unchecked());
        let tick = engine.layout.tick_of(id);
        let earlier = if self.tick.replace(tick) == tick { self.reserved.get() } else { 0 };
        self.reserved.set(earlier + len);
        self.block.set(block);
        Ok(id)
    }

    /// A block is out of date once the clock has passed its tick. A block that is ahead of the
    /// clock stays good for as long as the engine itself would issue in its tick.
    fn is_in_date(&self, engine: &Engine, now: Option<u64>) -> bool {
        let (tick, rules) = (self.tick.get(), engine.rules);
        let may_be_ahead_of = |now| {
            rules.behind(tick, now as i64) <= rules.max_rollback && !engine.has_clock_jumped()
        };
        now.is_some_and(|now| now == tick || now < tick && may_be_ahead_of(now))
    }

    /// The unused rest of a block is lost when the tick moves on. Reserving a sixteenth of what the
    /// thread has reserved in this tick keeps that loss near 3%, for any number of threads.
    /// Doubling the size each time would lose up to half.
    fn block_size(&self, engine: &Engine) -> u64 {
        // A wide sequence can afford a larger first block: 65,536 of them fit in a tick.
        let first_size = engine.layout.ids_per_tick() >> 16;
        (self.reserved.get() / 16).max(first_size).clamp(1, LARGEST_BLOCK)
    }
}
