//! The default clock. Reading the system's clock is slow, so each thread keeps its last reading, and
//! reuses it while the CPU's counter shows that the millisecond cannot have changed.
//!
//! That needs a lower bound on the counter's rate. A bound that is too low only costs more readings,
//! but one that is too high would date IDs late. So each thread starts from a rate that every counter
//! reaches, and raises it only on the evidence of its own readings.

use core::cell::Cell;
use core::time::Duration;

use crate::os::{self, counter, counter::Rate};
use crate::timestamp::Timestamp;

const NS_IN_MS: u32 = 1_000_000;
/// Calls that are closer together than this are *dense*. Only then does reading the counter save
/// more time than it costs. It is less than the last eighth of a millisecond, which no reading is
/// trusted for, so a single call in each millisecond never counts as dense.
const DENSE_GAP_NS: u32 = 120_000;
/// Two readings that are closer together than this would give a rate that is far too low.
const SHORTEST_SAMPLE_NS: u32 = 32_000;
/// Between two readings that are this far apart, the machine may have been suspended or moved to
/// another host, so the rate is learned afresh.
const LONGEST_SAMPLE_MS: u32 = 4;

/// One thread's latest reading of the wall clock.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    time: Timestamp,
    /// How far the clock was into that millisecond.
    nanos: u32,
    /// The counter, from just before the clock was read.
    taken_at: u64,
    /// How many counts later the clock had surely been read.
    took: u16,
    /// For how many counts from `taken_at` the `time` stays right.
    fresh_for: u32,
    /// The last two rates that were measured. The lower one counts, because a step of the clock or a
    /// jump of the counter spoils only the one that spans it.
    rates: [Rate; 2],
    /// Whether calls are dense at present.
    is_dense: bool,
}

impl Reading {
    pub(crate) const STALE: Self = Self {
        time: Timestamp::UNIX_EPOCH,
        nanos: 0,
        taken_at: 0,
        took: 0,
        fresh_for: 0,
        rates: [Rate::NONE; 2],
        is_dense: false,
    };

    /// A counter that jumped either way, as after a suspend, makes the reading stale.
    #[inline]
    pub(crate) fn is_fresh(&self) -> bool {
        self.fresh_for != 0
            && counter::read().wrapping_sub(self.taken_at) < u64::from(self.fresh_for)
    }

    /// Reads the clock. `least` is the rate that the counter is known to reach without measuring.
    #[inline(always)]
    pub(crate) fn refresh(kept: &Cell<Self>, least: Rate) -> Timestamp {
        if kept.get().is_dense {
            return Self::refresh_with_counts(kept, least);
        }
        let wall = os::wall();
        kept.set(kept.get().followed_by(wall, least));
        kept.get().time
    }

    #[inline(never)]
    fn refresh_with_counts(kept: &Cell<Self>, least: Rate) -> Timestamp {
        let before = counter::read();
        let wall = os::wall();
        let after = counter::read();
        kept.set(kept.get().followed_by_counted(before, wall, after, least));
        kept.get().time
    }

    /// The next reading, which was taken without the counter, and so is not trusted at all.
    #[inline(always)]
    fn followed_by(&self, wall: Duration, least: Rate) -> Self {
        let time = Timestamp::from_wall(wall);
        let nanos = wall.subsec_nanos() % NS_IN_MS;
        let is_dense = self.nanos_until(time, nanos) < DENSE_GAP_NS && least.is_usable();
        Self { time, nanos, is_dense, rates: [least; 2], ..Self::STALE }
    }

    /// The next reading, which was taken between the counts `before` and `after`. It expires by the
    /// earlier one, so that a pause makes it expire early and never late.
    #[inline(always)]
    fn followed_by_counted(&self, before: u64, wall: Duration, after: u64, least: Rate) -> Self {
        let Ok(took) = after.wrapping_sub(before).try_into() else {
            return self.followed_by(wall, least);
        };
        let time = Timestamp::from_wall(wall);
        let nanos = wall.subsec_nanos() % NS_IN_MS;
        let span_ns = self.nanos_until(time, nanos);
        let rates = if Rate::IS_STATED || span_ns < SHORTEST_SAMPLE_NS {
            self.rates
        } else {
            [self.rates[1], self.rate_until(before, span_ns).unwrap_or(least)]
        };
        let fresh_for = rates[0].min(rates[1]).counts_within(trusted_ns(nanos));
        // Calls that came while this reading was trusted did not come here.
        let is_dense = span_ns < trusted_ns(self.nanos) + DENSE_GAP_NS;
        Self { time, nanos, taken_at: before, took, fresh_for, rates, is_dense }
    }

    /// The time from this reading to a later one. It is very large if that one is much later, or earlier.
    #[inline(always)]
    fn nanos_until(&self, time: Timestamp, nanos: u32) -> u32 {
        let ms = time.unix_ms().wrapping_sub(self.time.unix_ms());
        if ms >= LONGEST_SAMPLE_MS.into() {
            return u32::MAX;
        }
        (ms as u32 * NS_IN_MS + nanos).wrapping_sub(self.nanos)
    }

    /// The counter's rate from this reading to one that is `span_ns` later, if it can be told. Only the
    /// counts that surely lie between the two readings are used, so a pause can only lower it.
    #[inline(always)]
    fn rate_until(&self, before_next: u64, span_ns: u32) -> Option<Rate> {
        if self.fresh_for == 0 || span_ns >= LONGEST_SAMPLE_MS * NS_IN_MS {
            return None;
        }
        let after_this = self.taken_at.wrapping_add(self.took.into());
        Rate::measured(before_next.wrapping_sub(after_this), span_ns)
    }
}

/// For how long a reading is trusted if it lies `nanos` into its millisecond: seven eighths of what is
/// left. The last eighth covers a time service that slews the clock, which chrony does by up to 8%.
#[inline(always)]
fn trusted_ns(nanos: u32) -> u32 {
    (NS_IN_MS - nanos) / 8 * 7
}

/// The time, from the calling thread's own reading while that is fresh.
#[cfg(feature = "std")]
#[inline]
pub(crate) fn now(rate: Rate) -> Timestamp {
    crate::sync::thread_local! {
        static READING: Cell<Reading> = const { Cell::new(Reading::STALE) };
    }

    #[inline(never)]
    fn refresh(rate: Rate) -> Timestamp {
        // A thread that is shutting down may have nowhere to keep a reading.
        READING
            .try_with(|kept| Reading::refresh(kept, rate))
            .unwrap_or_else(|_| Timestamp::from_wall(os::wall()))
    }

    let fresh = |kept: &Cell<Reading>| kept.get().is_fresh().then(|| kept.get().time);
    READING.try_with(fresh).ok().flatten().unwrap_or_else(|| refresh(rate))
}

#[cfg(not(feature = "std"))]
pub(crate) fn now(rate: Rate) -> Timestamp {
    Reading::refresh(&Cell::new(Reading::STALE), rate)
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIGAHERTZ: Rate = Rate::at_least(1000);
    const US: u64 = 1000;
    const MS: u64 = 1_000_000;

    /// One thread on a machine whose clock and counter the test moves.
    struct Machine {
        wall_ns: u64,
        count: u64,
        counts_per_us: u64,
        least: Rate,
        /// How long the thread is paused between the counter and the clock.
        pause_ns: u64,
        reading: Reading,
        clock_reads: u32,
        counter_reads: u32,
    }

    impl Machine {
        fn new(counts_per_us: u64) -> Self {
            Self {
                wall_ns: 1_704_067_200_000 * MS + 1234,
                count: 77,
                counts_per_us,
                least: GIGAHERTZ,
                pause_ns: 0,
                reading: Reading::STALE,
                clock_reads: 0,
                counter_reads: 0,
            }
        }

        fn pass(&mut self, nanos: u64) {
            self.wall_ns += nanos;
            self.count += nanos * self.counts_per_us / 1000;
        }

        /// Does what `now` does, and gives how long ago the millisecond that it tells has ended.
        fn call(&mut self) -> u64 {
            let last = self.reading;
            self.counter_reads += u32::from(last.fresh_for != 0 || last.is_dense);
            if self.count.wrapping_sub(last.taken_at) >= last.fresh_for.into() {
                let before = self.count;
                self.pass(self.pause_ns);
                let wall = Duration::from_nanos(self.wall_ns);
                self.reading = if last.is_dense {
                    last.followed_by_counted(before, wall, self.count, self.least)
                } else {
                    last.followed_by(wall, self.least)
                };
                self.clock_reads += 1;
            }
            self.wall_ns.saturating_sub((self.reading.time.unix_ms() + 1) * MS - 1)
        }

        /// Calls evenly for some milliseconds, counts the reads afresh, and gives the worst lateness.
        fn run(&mut self, calls_in_ms: u64, ms: u64) -> u64 {
            self.clock_reads = 0;
            self.counter_reads = 0;
            let call = |_| {
                self.pass(MS / calls_in_ms);
                self.call()
            };
            (0..calls_in_ms * ms).map(call).max().unwrap()
        }

        fn warm(counts_per_us: u64) -> Self {
            let mut machine = Self::new(counts_per_us);
            assert_eq!(machine.run(100, 5), 0);
            machine
        }
    }

    #[test]
    #[cfg(not(target_arch = "aarch64"))]
    fn a_millisecond_takes_only_a_few_readings_and_none_is_late() {
        for counts_per_us in [1000, 2100, 2600, 5000] {
            for (calls_in_ms, most_reads) in [(10, 2), (33, 3), (100, 3), (1000, 5), (20_000, 7)] {
                let mut machine = Machine::new(counts_per_us);
                assert_eq!(machine.run(calls_in_ms, 5), 0);
                assert_eq!(machine.run(calls_in_ms, 20), 0);
                let reads = machine.clock_reads;
                assert!(reads <= 20 * most_reads, "{reads} at {calls_in_ms}, {counts_per_us}");
            }
        }
    }

    #[test]
    fn a_burst_in_the_middle_of_a_millisecond_takes_three_readings() {
        let mut machine = Machine::new(1000);
        machine.pass(500 * US);
        for _ in 0..20 {
            machine.pass(10 * US);
            assert_eq!(machine.call(), 0);
        }
        assert_eq!(machine.clock_reads, 3);
    }

    #[test]
    fn a_rate_is_measured_only_from_a_counted_reading_of_the_last_few_milliseconds() {
        let counted = Reading { fresh_for: 1, ..Reading::STALE };
        let counts = 2001 * 2600;
        assert_eq!(counted.rate_until(counts, 2 * NS_IN_MS), Some(Rate::at_least(2600)));
        assert_eq!(counted.rate_until(counts, 4 * NS_IN_MS), None);
        assert_eq!(Reading::STALE.rate_until(counts, 2 * NS_IN_MS), None);
    }

    #[test]
    fn calls_that_are_far_apart_skip_the_counter() {
        for phase in (0..MS).step_by(10_007) {
            let mut machine = Machine::warm(2600);
            machine.pass(phase);
            machine.run(1, 3);
            assert_eq!(machine.run(1, 20), 0);
            assert_eq!((machine.counter_reads, machine.clock_reads), (0, 20));
        }
    }

    #[test]
    fn an_untrusted_counter_is_never_read() {
        let mut machine = Machine { least: Rate::NONE, ..Machine::new(2600) };
        assert_eq!(machine.run(100, 2), 0);
        assert_eq!((machine.counter_reads, machine.clock_reads), (0, 200));
    }

    #[test]
    fn pauses_between_the_counter_and_the_clock_make_no_reading_late() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut machine = Machine::warm(2600);
        for _ in 0..100_000 {
            machine.pause_ns =
                [0, 0, random.u64(..25 * US), random.u64(..2 * MS)][random.usize(..4)];
            machine.pass(random.u64(..50 * US));
            assert_eq!(machine.call(), 0);
        }
    }

    #[test]
    fn a_step_of_the_clock_or_a_jump_of_the_counter_does_not_raise_the_rate() {
        let events: [fn(&mut Machine); 5] = [
            |machine| machine.wall_ns -= 300 * US,
            |machine| machine.wall_ns -= 3_600_000 * MS,
            |machine| machine.count += 1_500_000,
            |machine| machine.count += 1 << 40,
            |machine| machine.count = 0,
        ];
        for event in events {
            for phase in 0..100 {
                let mut machine = Machine::warm(2600);
                (0..phase).for_each(|_| machine.pass(10 * US));
                machine.call();
                event(&mut machine);
                assert_eq!(machine.run(1000, 4), 0);
            }
        }
    }

    #[test]
    fn a_step_forward_is_seen_by_the_end_of_the_millisecond() {
        let mut machine = Machine::warm(2600);
        machine.wall_ns += 3_600_000 * MS;
        assert!(machine.run(100, 1) > 3_000_000 * MS);
        assert_eq!(machine.run(100, 3), 0);
    }

    #[test]
    fn after_a_move_to_a_host_with_a_slower_counter_the_rate_is_learned_afresh() {
        for blackout in [5 * MS, 4295 * MS] {
            let mut machine = Machine::warm(4000);
            machine.pass(blackout);
            machine.counts_per_us = 1100;
            assert_eq!(machine.run(1000, 4), 0);
        }
    }

    /// A clock that is slewed to run fast sees fewer counts in each of its microseconds.
    #[test]
    fn a_slew_makes_no_reading_late_and_a_reversed_one_less_than_50_microseconds() {
        for (slow, fast, latest) in [(2600, 2400, 0), (2836, 2400, 50 * US)] {
            let mut machine = Machine::warm(slow);
            machine.counts_per_us = fast;
            assert!(machine.run(1000, 4) <= latest);
        }
    }

    #[test]
    fn a_reading_is_fresh_within_its_window() {
        let taken_now =
            || Reading { taken_at: counter::read(), fresh_for: u32::MAX, ..Reading::STALE };
        // A pause of a second or more would outlast even this window.
        assert!((0..100).any(|_| taken_now().is_fresh()));
    }

    #[test]
    fn a_counter_that_jumped_either_way_is_stale() {
        for jump in [1 << 40, u64::MAX - (1 << 40)] {
            let taken_at = counter::read().wrapping_add(jump);
            assert!(!Reading { taken_at, fresh_for: 32_768, ..Reading::STALE }.is_fresh());
        }
    }
}
