//! The UUIDs that a handle or a block has reserved, kept so that each costs a few instructions.

use super::bits::{self, RawUuid};
use super::random::{Random, Stream, WORDS};
use super::source::{Counters, Source};
use crate::clock::LocalClock;
use crate::engine::Demand;
use crate::error::Error;
use crate::sync::const_fn;
use crate::timestamp::Timestamp;

/// Reserved counters, which are issued in *runs*. Each ID of a run takes the next counter and the
/// next word in a stream's buffer, so the buffer's index counts both. Nothing else may draw from that
/// stream until the run has ended.
pub(super) struct Reserved {
    /// The run's ID for index 0, before its word is mixed in.
    base: RawUuid,
    /// The index at which the run ends.
    run_end: usize,
    /// The counters that come after the run.
    later: Counters,
}

impl Reserved {
    pub(super) const fn new(counters: Counters) -> Self {
        Self { base: bits::compose(0, 0, 0), run_end: 0, later: counters }
    }

    #[inline]
    pub(super) fn len(&self, stream: &Stream) -> usize {
        self.left_in_run(stream) + self.later.len() as usize
    }

    #[inline(always)]
    pub(super) fn pop(&mut self, stream: &mut Stream) -> Option<RawUuid> {
        if stream.used() >= self.run_end {
            if self.later.slots.is_empty() {
                return None;
            }
            self.start_run(stream);
        }
        let (index, word) = stream.draw_from_buffer();
        Some(self.base.advanced(index as u64, word))
    }

    /// A run ends with the counters, with the buffer, or where the counter carries.
    #[cold]
    #[inline(never)]
    fn start_run(&mut self, stream: &mut Stream) {
        let index = stream.next_index();
        let later = &mut self.later;
        let len = later.len().min(later.before_carry()).min((WORDS - index) as u64);
        self.base = later.first_id(stream.mask()).rewound(index as u64);
        self.run_end = index + len as usize;
        later.slots.start += len;
    }

    /// Puts the rest of the run back with the later counters.
    #[inline]
    fn end_run(&mut self, stream: &Stream) {
        self.later.slots.start -= self.left_in_run(stream) as u64;
        self.run_end = 0;
    }

    #[inline]
    fn left_in_run(&self, stream: &Stream) -> usize {
        self.run_end.saturating_sub(stream.used())
    }
}

/// The inside of a handle.
pub(super) struct Local {
    ids: Reserved,
    random: Random,
    clock: LocalClock,
    demand: Demand,
}

impl Local {
    const_fn! {
        pub(super) fn new() -> Self {
            Self {
                ids: Reserved::new(Counters::EMPTY),
                random: Random::new(),
                clock: LocalClock::new(),
                demand: Demand::NONE,
            }
        }
    }

    #[inline(always)]
    pub(super) fn next_id(&mut self, source: &Source) -> Result<RawUuid, Error> {
        Ok(match self.ready_id() {
            Some(id) => id,
            None => self.next_id_slowly(source)?,
        })
    }

    /// The next reserved ID, if the millisecond is the same and there was no fork or reseed.
    #[inline(always)]
    pub(super) fn ready_id(&mut self) -> Option<RawUuid> {
        let is_same_time =
            self.clock.is_cached_time_unchanged() || self.clock.is_exact_time_unchanged();
        if is_same_time && self.random.is_seeded() {
            self.ids.pop(&mut self.random.stream)
        } else {
            None
        }
    }

    /// Reads the clock, and replaces the reserved IDs if they are used up or out of date.
    #[cold]
    #[inline(never)]
    pub(super) fn next_id_slowly(&mut self, source: &Source) -> Result<RawUuid, Error> {
        self.ids.end_run(&self.random.stream);
        let is_reseeded = source.seed_if_needed(&mut self.random)?;
        let has_forked = self.clock.notice_fork(&source.clock);
        let now = self.clock.read(&source.clock);
        let now_ms = now.unix_ms();
        if is_reseeded || has_forked || self.demand.tick() < now_ms {
            self.demand = self.demand.after_leaving(self.ids.later.len());
            self.ids.later = Counters::EMPTY;
        }
        let left = Some(self.ids.later.slots.clone()).filter(|slots| !slots.is_empty());
        self.ids.later =
            match left.and_then(|slots| source.prepare(slots, now_ms, &mut self.random)) {
                Some(counters) => counters,
                None => self.reserve(source, now)?,
            };
        Ok(self.ids.pop(&mut self.random.stream).expect("at least one ID is reserved"))
    }

    fn reserve(&mut self, source: &Source, now: Timestamp) -> Result<Counters, Error> {
        source.clock.note_demand(now, self.demand.expected());
        let counters =
            source.take(now.unix_ms(), source.block_for(self.demand), &mut self.random)?;
        self.demand = self.demand.with_block(counters.tick(), counters.len());
        Ok(counters)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A random offset comes this close to a carry only once in millions of blocks.
    #[test]
    fn runs_give_the_same_ids_as_single_calls_across_a_carry() {
        let (slots, offset) = ((7 << 19) + 5..(7 << 19) + 1005, (3 << 30) - 300);
        let [mut stream, mut twin] = [(); 2].map(|()| Stream::new([1; 32], 2));
        let mut ids = Reserved::new(Counters { slots: slots.clone(), offset });
        for slot in slots {
            let single = Counters { slots: slot..slot + 1, offset }.first_id(twin.draw());
            assert_eq!(ids.pop(&mut stream).map(RawUuid::to_uuid), Some(single.to_uuid()));
            if slot % 100 == 0 {
                ids.end_run(&stream);
            }
        }
        assert!(ids.pop(&mut stream).is_none());
    }
}
