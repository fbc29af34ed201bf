//! Which slots come next, as pure functions of the last slot and the time.

use super::demand::Wanted;

/// A tick and a sequence in one number, `tick << sequence_bits | sequence`. Each slot of a node
/// gives one ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot(pub(crate) u64);

/// Consecutive slots, all of one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SlotRange {
    pub(super) tick: u64,
    pub(super) first_sequence: u64,
    pub(super) len: u64,
    /// The last slot of the range, which becomes the new state.
    pub(super) last: Slot,
}

/// What a call may do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// These slots may be taken now.
    Take(SlotRange),
    /// The wall clock is behind, and the last tick is used up. These slots open a new tick, so they
    /// may be taken only once a tick of monotonic time has passed since the last such move.
    Pace(SlotRange),
    /// Nothing may be issued until the clock's next tick.
    Wait,
    /// The clock is further behind than `max_rollback` allows.
    Refuse,
}

/// The settings that decide a step. Lengths of time are in ticks. A reading of the clock is signed,
/// because it may lie before the epoch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    /// The number of slots in a tick, a power of two.
    per_tick: u64,
    /// `per_tick - 1`, kept to save the fast path an instruction.
    max_sequence: u64,
    /// How far ahead of the clock a call may issue when the clock's own tick is used up.
    pub(crate) max_lead: u64,
    /// How far behind the last slot, beyond the lead, the clock may be before calls fail.
    pub(crate) max_rollback: u64,
}

impl Rules {
    pub(crate) fn new(per_tick: u64, max_lead: u64, max_rollback: u64) -> Self {
        Self { per_tick, max_sequence: per_tick - 1, max_lead, max_rollback }
    }

    /// Up to `wanted` slots of `tick` that come after `last`, or `None` if the tick has none left.
    #[inline(always)]
    pub(super) fn slots_in(&self, tick: u64, last: Slot, wanted: Wanted) -> Option<SlotRange> {
        let (first, first_sequence) = self.next_in(tick, last)?;
        let count = wanted.count(tick, first_sequence, self.per_tick);
        let more = (count - 1).min(self.max_sequence - first_sequence);
        Some(SlotRange { tick, first_sequence, len: more + 1, last: Slot(first.0 + more) })
    }

    /// The first slot of `tick` that comes after `last`, and its sequence.
    #[inline(always)]
    pub(super) fn next_in(&self, tick: u64, last: Slot) -> Option<(Slot, u64)> {
        let start = tick * self.per_tick;
        let last_sequence = last.0.wrapping_sub(start);
        if last_sequence < self.max_sequence {
            return Some((Slot(last.0 + 1), last_sequence + 1));
        }
        once_a_tick();
        (last.0 < start).then_some((Slot(start), 0))
    }

    /// The whole decision. `now` must come from an uncached clock that was read after `last` was
    /// loaded, or a thread that merely got ahead would look like a clock that went back.
    pub(super) fn step(&self, last: Slot, now: i64, wanted: Wanted) -> Step {
        let behind = self.behind(self.tick_of(last), now);
        if behind > self.max_rollback {
            return Step::Refuse;
        }
        let tick = self.tick_of(Slot(last.0 + 1)).max(now.max(0) as u64);
        // This tick has room, since it is the one of the next slot or a later one.
        let Some(slots) = self.slots_in(tick, last, wanted) else { return Step::Wait };
        if tick == self.tick_of(last) || self.behind(tick, now) == 0 {
            Step::Take(slots)
        } else if 0 < behind && behind < self.max_rollback {
            Step::Pace(slots)
        } else {
            Step::Wait
        }
    }

    /// How many ticks the clock is behind `tick`, not counting those that `max_lead` allows.
    #[inline]
    pub(super) fn behind(&self, tick: u64, now: i64) -> u64 {
        let ahead = tick.saturating_add_signed(now.saturating_neg());
        ahead.saturating_sub(self.max_lead)
    }

    #[inline]
    pub(crate) fn tick_of(&self, slot: Slot) -> u64 {
        slot.0 >> self.per_tick.trailing_zeros()
    }

    /// The last slot of `tick`.
    #[inline]
    pub(crate) fn end_of(&self, tick: u64) -> Slot {
        Slot(tick * self.per_tick + self.max_sequence)
    }
}

/// Tells the compiler to lay the other branch out straight.
#[cold]
#[inline(always)]
fn once_a_tick() {}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Makes the same decision the slow way, by walking to the first free slot that is not in the past.
    fn by_walking(rules: Rules, last: u64, now: i64, wanted: u64) -> Step {
        let tick_of = |slot: u64| (slot / rules.per_tick) as i64;
        let horizon = now + rules.max_lead as i64;
        let gap = tick_of(last) - horizon;
        let first = (last + 1..).find(|&slot| tick_of(slot) >= now).unwrap();
        let slots = (first..).take(wanted as usize).filter(|&slot| tick_of(slot) == tick_of(first));
        let range = SlotRange {
            tick: tick_of(first) as u64,
            first_sequence: first % rules.per_tick,
            len: slots.clone().count() as u64,
            last: Slot(slots.last().unwrap()),
        };
        if gap > rules.max_rollback as i64 {
            Step::Refuse
        } else if tick_of(first) <= horizon.max(tick_of(last)) {
            Step::Take(range)
        } else if gap > 0 && gap < rules.max_rollback as i64 {
            Step::Pace(range)
        } else {
            Step::Wait
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn agrees_with_a_walk(
            sequence_bits in 1..4u8, max_lead in 0..3u64, max_rollback in 0..6u64,
            last in 0..48u64, now in -3..14i64, wanted in 1..10u64,
        ) {
            let rules = Rules::new(1 << sequence_bits, max_lead, max_rollback);
            let step = rules.step(Slot(last), now, Wanted::Count(wanted));
            prop_assert_eq!(step, by_walking(rules, last, now, wanted));
        }

        #[test]
        fn a_single_slot_agrees_with_a_range_of_one(
            sequence_bits in 1..4u8, last in 0..48u64, tick in 0..14u64,
        ) {
            let rules = Rules::new(1 << sequence_bits, 0, 0);
            let range = rules.slots_in(tick, Slot(last), Wanted::Count(1));
            let expected = range.map(|range| (range.last, range.first_sequence));
            prop_assert_eq!(rules.next_in(tick, Slot(last)), expected);
        }

        #[test]
        fn a_range_is_always_above_the_last_slot(
            sequence_bits in 1..=32u8, max_lead in 0..100u64, wanted in 1..=u64::MAX,
            last in prop_oneof![0..=i64::MAX, Just(i64::MAX)],
            now in prop_oneof![any::<i64>(), Just(i64::MIN), Just(i64::MAX)],
        ) {
            let rules = Rules::new(1 << sequence_bits, max_lead, u64::MAX);
            let (last, now) = (Slot(last as u64), now.min(i64::MAX >> sequence_bits));
            let step = rules.step(last, now, Wanted::Count(wanted));
            if let Step::Take(range) | Step::Pace(range) = step {
                prop_assert!(range.last.0 - range.len >= last.0 && range.len <= wanted);
                prop_assert!(range.first_sequence + range.len <= 1 << sequence_bits);
                prop_assert_eq!(rules.tick_of(range.last), range.tick);
            }
        }
    }
}
