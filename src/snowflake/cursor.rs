//! One thread's block of IDs, and the rules for replacing it.

use core::cell::Cell;

use super::block::Series;
use super::id::Snowflake;
use super::issuer::Issuer;
use super::wait::IfExhausted;
use crate::clock::Watch;
use crate::error::Error;
use crate::os::Generation;
use crate::timestamp::Timestamp;

const LARGEST_BLOCK: u64 = 4096;

/// It is made of cells and has no destructor, so a thread-local one needs no borrow flag, and
/// stays usable while its thread shuts down.
pub(super) struct Cursor {
    block: Cell<Series>,
    watch: Watch,
    /// The tick of `block`, and how many IDs this cursor has reserved in it.
    tick: Cell<u64>,
    reserved: Cell<u64>,
    /// The process that reserved `block`.
    owner: Cell<Generation>,
}

impl Cursor {
    pub(super) const fn new() -> Self {
        Self {
            block: Cell::new(Series::EMPTY),
            watch: Watch::new(),
            tick: Cell::new(0),
            reserved: Cell::new(0),
            owner: Cell::new(Generation(0)),
        }
    }

    /// The fast path, which writes nothing that is shared.
    #[inline(always)]
    pub(super) fn pop_if_current(&self) -> Option<Snowflake> {
        if self.watch.is_unchanged() { self.pop() } else { None }
    }

    #[inline(always)]
    fn pop(&self) -> Option<Snowflake> {
        let mut block = self.block.get();
        let id = block.pop()?;
        self.block.set(block);
        Some(id)
    }

    /// Not `#[cold]`: every call of a quiet thread comes here.
    #[inline(never)]
    pub(super) fn renew_and_pop(
        &self,
        issuer: &Issuer,
        if_exhausted: IfExhausted,
    ) -> Result<Snowflake, Error> {
        if_exhausted
            .follow(issuer, self.try_renew_and_pop(issuer), || self.try_renew_and_pop(issuer))
    }

    /// Reads the clock, and replaces the block if it is used up or out of date.
    #[inline(always)]
    fn try_renew_and_pop(&self, issuer: &Issuer) -> Result<Snowflake, Error> {
        let (now, process) = self.watch.read(&issuer.clock);
        if self.owner.replace(process) != process || !self.is_in_date(issuer, now) {
            self.block.set(Series::EMPTY);
            self.reserved.set(0);
        }
        if let Some(id) = self.pop() {
            return Ok(id);
        }

        let mut block = issuer.try_reserve(now, self.block_size(issuer))?;
        let (len, id) = (block.len(), block.pop_first());
        let tick = issuer.layout.tick_of(id);
        let earlier = if self.tick.replace(tick) == tick { self.reserved.get() } else { 0 };
        self.reserved.set(earlier + len);
        self.block.set(block);
        Ok(id)
    }

    /// A block ahead of the clock is kept for as long as the generator would issue in its tick.
    fn is_in_date(&self, issuer: &Issuer, now: Timestamp) -> bool {
        let (tick, rules) = (self.tick.get(), issuer.rules);
        let now = issuer.layout.tick_at(now);
        now.is_some_and(|now| now <= tick && rules.behind(tick, now as i64) <= rules.max_rollback)
    }

    /// What is left of a block is lost when the tick moves. A sixteenth of the demand so far keeps
    /// that loss near 3% for any number of handles, where doubling would lose up to half.
    fn block_size(&self, issuer: &Issuer) -> u64 {
        // A wide sequence can spare a head start: it takes 65,536 handles to use it up.
        let head_start = issuer.layout.ids_per_tick() >> 16;
        (self.reserved.get() / 16).max(head_start).clamp(1, LARGEST_BLOCK)
    }
}
