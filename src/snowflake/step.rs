//! What comes next, as pure functions of the last ID and the time.

/// A place in one node's endless run of IDs: `tick << sequence_bits | sequence`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot(pub(crate) u64);

/// Slots in a row, all of one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub(crate) tick: u64,
    pub(crate) first_sequence: u64,
    pub(crate) len: u64,
    /// The run's last slot, and so the next state.
    pub(crate) last: Slot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Take(Run),
    /// The clock is behind and the last tick is used up. The run may be taken at the pace of the
    /// monotonic clock.
    Pace(Run),
    /// Nothing may be issued until the clock's next tick.
    Wait,
    /// The clock is too far behind.
    Refuse,
}

/// Lengths of time are in ticks. A clock reading is signed, since it may lie before the epoch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    /// The slots in a tick, a power of two.
    pub(crate) per_tick: u64,
    pub(crate) max_lead: u64,
    pub(crate) max_rollback: u64,
}

impl Rules {
    /// Up to `wanted` slots of `tick` above `last`; `None` if `last` leaves none.
    #[inline]
    pub(crate) fn run_in(&self, tick: u64, last: Slot, wanted: u64) -> Option<Run> {
        (last < self.end_of(tick)).then(|| self.run(tick, last, wanted))
    }

    /// The same, for a tick that is known to have room.
    #[inline]
    fn run(&self, tick: u64, last: Slot, wanted: u64) -> Run {
        let start = tick * self.per_tick;
        let first = start.max(last.0 + 1);
        let more = (wanted - 1).min(self.end_of(tick).0 - first);
        Run { tick, first_sequence: first - start, len: more + 1, last: Slot(first + more) }
    }

    /// The whole decision, for a reading of the true clock that was taken after `last` was.
    pub(crate) fn step(&self, last: Slot, now: i64, wanted: u64) -> Step {
        let behind = self.behind(self.tick_of(last), now);
        if behind > self.max_rollback {
            return Step::Refuse;
        }
        let tick = self.tick_of(Slot(last.0 + 1)).max(now.max(0) as u64);
        let run = self.run(tick, last, wanted);
        if tick == self.tick_of(last) || self.behind(tick, now) == 0 {
            Step::Take(run)
        } else if 0 < behind && behind < self.max_rollback {
            Step::Pace(run)
        } else {
            Step::Wait
        }
    }

    /// How far the clock is behind `tick`, beyond what the lead explains.
    #[inline]
    pub(crate) fn behind(&self, tick: u64, now: i64) -> u64 {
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
        Slot(tick * self.per_tick + (self.per_tick - 1))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The decision again, the slow way: walk to the first free slot that is not in the past.
    fn by_walking(rules: Rules, last: u64, now: i64, wanted: u64) -> Step {
        let tick_of = |slot: u64| (slot / rules.per_tick) as i64;
        let horizon = now + rules.max_lead as i64;
        let gap = tick_of(last) - horizon;
        let first = (last + 1..).find(|&slot| tick_of(slot) >= now).unwrap();
        let slots = (first..).take(wanted as usize).filter(|&slot| tick_of(slot) == tick_of(first));
        let run = Run {
            tick: tick_of(first) as u64,
            first_sequence: first % rules.per_tick,
            len: slots.clone().count() as u64,
            last: Slot(slots.last().unwrap()),
        };
        if gap > rules.max_rollback as i64 {
            Step::Refuse
        } else if tick_of(first) <= horizon.max(tick_of(last)) {
            Step::Take(run)
        } else if gap > 0 && gap < rules.max_rollback as i64 {
            Step::Pace(run)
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
            let rules = Rules { per_tick: 1 << sequence_bits, max_lead, max_rollback };
            prop_assert_eq!(rules.step(Slot(last), now, wanted), by_walking(rules, last, now, wanted));
        }

        #[test]
        fn a_run_is_always_above_the_last_slot(
            sequence_bits in 1..=32u8, max_lead in 0..100u64, wanted in 1..=u64::MAX,
            last in prop_oneof![0..=i64::MAX, Just(i64::MAX)],
            now in prop_oneof![any::<i64>(), Just(i64::MIN), Just(i64::MAX)],
        ) {
            let rules = Rules { per_tick: 1 << sequence_bits, max_lead, max_rollback: u64::MAX };
            let (last, now) = (Slot(last as u64), now.min(i64::MAX >> sequence_bits));
            if let Step::Take(run) | Step::Pace(run) = rules.step(last, now, wanted) {
                prop_assert!(run.last.0 - run.len >= last.0 && run.len <= wanted);
                prop_assert!(run.first_sequence + run.len <= 1 << sequence_bits);
                prop_assert_eq!(rules.tick_of(run.last), run.tick);
            }
        }
    }
}
