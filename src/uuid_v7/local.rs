//! The UUIDs that a handle or a block has reserved, kept so that each costs a few instructions.

use super::bits::{self, RawUuid};
use super::random::{Random, Stream, WORDS};
use super::slots::LARGEST_BLOCK;
use super::source::{Counters, Source};
use crate::clock::LocalClock;
use crate::error::Error;
use crate::os::Generation;
use crate::sync::const_fn;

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
        self.left_in_run(stream) + (self.later.slots.end - self.later.slots.start) as usize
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
        Some(self.base.advanced(index, word))
    }

    /// A run ends with the counters, with the buffer, or where the counter carries.
    #[cold]
    #[inline(never)]
    fn start_run(&mut self, stream: &mut Stream) {
        let (index, later) = (stream.next_index(), &mut self.later);
        let before_carry = bits::next_carry(later.first()) - later.first();
        let len =
            (later.slots.end - later.slots.start).min(before_carry).min((WORDS - index) as u64);
        self.base = later.first_id(stream.mask()).rewound(index);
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
    /// The latest tick, and how many IDs this handle has reserved in it.
    tick: u64,
    reserved: u64,
    /// The process that reserved `ids`.
    owner: Generation,
}

impl Local {
    const_fn! {
        pub(super) fn new() -> Self {
            Self {
                ids: Reserved::new(Counters::EMPTY),
                random: Random::new(),
                clock: LocalClock::new(),
                tick: 0,
                reserved: 0,
                owner: Generation(0),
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
        let (now, process) = self.clock.read(&source.clock);
        let now_ms = now.unix_ms();
        if is_reseeded || process != self.owner || self.tick < now_ms {
            (self.ids.later, self.reserved, self.owner) = (Counters::EMPTY, 0, process);
        }
        let left = Some(self.ids.later.slots.clone()).filter(|slots| !slots.is_empty());
        self.ids.later =
            match left.and_then(|slots| source.prepare(slots, now_ms, &mut self.random)) {
                Some(counters) => counters,
                None => self.reserve(source, now_ms)?,
            };
        Ok(self.ids.pop(&mut self.random.stream).expect("at least one ID is reserved"))
    }

    /// The unused rest of a block is lost when the tick moves on. Reserving a sixteenth of what the
    /// handle has reserved in this tick keeps that loss near 3%, for any number of handles.
    fn reserve(&mut self, source: &Source, now_ms: u64) -> Result<Counters, Error> {
        let wanted = (self.reserved / 16).clamp(8, LARGEST_BLOCK);
        let counters = source.take(now_ms, wanted, &mut self.random)?;
        let earlier = if counters.tick() == self.tick { self.reserved } else { 0 };
        (self.tick, self.reserved) = (counters.tick(), earlier + wanted);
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
