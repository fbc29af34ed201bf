//! Gathers the parts of each UUID. Slots give order and uniqueness within a process, and random bits
//! give uniqueness across processes.

use core::hash::Hasher;
use core::ops::Range;

use super::bits::{self, COUNTER_BITS, RawUuid};
use super::random::{Random, Stream};
use super::slots::{self, END_OF_CLOCK_MS, OFFSET_BITS, Slots};
use crate::clock::{ClockChoice, ClockSource, Stopwatch};
use crate::engine::{Demand, Wanted};
use crate::error::Error;
use crate::os::{self, OnceBox, Shared, Unnested};
use crate::sync::{const_fn, process_wide, thread_local};
use crate::timestamp::Timestamp;

/// Slots of one tick, and that tick's offset.
pub(super) struct Counters {
    pub(super) slots: Range<u64>,
    pub(super) offset: u64,
}

impl Counters {
    pub(super) const EMPTY: Self = Self { slots: 0..0, offset: 0 };

    #[inline(always)]
    pub(super) fn tick(&self) -> u64 {
        slots::tick_of(self.slots.start)
    }

    #[inline(always)]
    pub(super) fn len(&self) -> u64 {
        self.slots.end - self.slots.start
    }

    #[inline(always)]
    fn first(&self) -> u64 {
        self.offset + slots::sequence_of(self.slots.start)
    }

    /// How many counters, from the first on, have the same high word in their UUIDs.
    #[inline(always)]
    pub(super) fn before_carry(&self) -> u64 {
        bits::next_carry(self.first()) - self.first()
    }

    #[inline(always)]
    pub(super) fn first_id(&self, fresh: u32) -> RawUuid {
        bits::compose(self.tick(), self.first(), fresh)
    }
}

/// The slots after one that a thread has taken, as far as they have its tick and their counters do not
/// carry. The ID of such a slot is `base`, advanced by the slot.
struct Run {
    end: u64,
    base: RawUuid,
}

impl Run {
    #[inline(always)]
    fn after(taken: &Counters) -> Self {
        let slot = taken.slots.start;
        let end = slots::end_of_tick(slot).min(slot + taken.before_carry());
        Self { end, base: taken.first_id(0).rewound(slot) }
    }

    /// The ID of a slot that the thread has taken since, if the run reaches that far.
    #[inline(always)]
    fn id(&self, slot: u64, fresh: u32) -> Option<RawUuid> {
        (slot < self.end).then(|| self.base.advanced(slot, fresh))
    }
}

/// What a thread keeps for the calls that it makes without a handle.
struct Caller {
    random: Random,
    /// The clock's millisecond at the thread's last ID from the process's slots.
    now_ms: u64,
    run: Run,
}

thread_local! {
    static CALLER: Unnested<Caller> = const { Unnested::new(Caller::new()) };
}

impl Caller {
    const_fn! {
        fn new() -> Self {
            Self { random: Random::new(), now_ms: u64::MAX, run: Run { end: 0, base: bits::compose(0, 0, 0) } }
        }
    }

    /// Runs `work` on the calling thread's own, or on a new one if that is gone as the thread ends or
    /// is in use by a call that a signal has interrupted.
    #[inline(always)]
    fn with<T>(mut work: impl FnMut(&mut Self) -> T) -> T {
        Self::with_own(|caller| Some(work(caller))).unwrap_or_else(|| Self::with_new(work))
    }

    #[inline(always)]
    fn with_own<T>(work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        CALLER.try_with(|caller| work(&mut *caller.enter()?)).ok().flatten()
    }

    #[cold]
    #[inline(never)]
    fn with_new<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        work(&mut Self::new())
    }
}

/// What the generators share whose IDs are in one order.
#[derive(Clone)]
struct Order {
    slots: Shared<Slots>,
    /// Gives each past millisecond its offset.
    backfill_key: u128,
}

process_wide! {
    static OF_PROCESS: OnceBox<Order> = OnceBox::new();
}

impl Order {
    fn new(users_seed: Option<u64>) -> Result<Self, Error> {
        let backfill_key = match users_seed {
            Some(seed) => seed.into(),
            None => u128::from_ne_bytes(os::random_bytes()?),
        };
        Ok(Self { slots: Shared::new(Slots::new())?, backfill_key })
    }
}

/// The inside of a generator.
pub(super) struct Source {
    order: Order,
    pub(super) clock: ClockSource,
    /// It gives a time only if `order` is the process's, which is the one that a `Caller` remembers.
    stopwatch: Stopwatch,
    users_seed: Option<u64>,
}

impl Source {
    pub(super) fn new(clock: &ClockChoice, users_seed: Option<u64>) -> Result<Self, Error> {
        let clock = ClockSource::start(clock)?;
        // A test's clock or seed must not affect the rest of the process.
        let (order, span_ms) = if clock.is_system() && users_seed.is_none() {
            (OF_PROCESS.get_or_make(|| Order::new(None))?.clone(), END_OF_CLOCK_MS)
        } else {
            (Order::new(users_seed)?, 0)
        };
        let stopwatch = Stopwatch::new(&clock, Timestamp::UNIX_EPOCH, span_ms);
        Ok(Self { order, clock, stopwatch, users_seed })
    }

    /// Shows at start-up whether threads will be able to take their seeds.
    pub(super) fn check_seed(&self) -> Result<(), Error> {
        Caller::with(|caller| self.seed_if_needed(&mut caller.random).map(drop))
    }

    /// The next ID, straight from the shared word.
    #[inline(always)]
    pub(super) fn next_id(&self) -> Result<RawUuid, Error> {
        match self.stopwatch.elapsed_ms() {
            Some(now_ms) => self.next_id_of_process(now_ms),
            None => self.next_id_without_stopwatch(),
        }
    }

    /// `next_id` for a caller that has read the clock, and knows that the order is the process's.
    #[inline(always)]
    pub(super) fn next_id_of_process(&self, now_ms: u64) -> Result<RawUuid, Error> {
        // Within one millisecond, the salt and the offset of the thread's last ID still hold.
        let quick = Caller::with_own(|caller| {
            if caller.now_ms != now_ms || !caller.random.is_seeded() {
                return None;
            }
            let fresh = caller.random.stream.draw();
            caller.run.id(self.order.slots.take_next(), fresh)
        });
        Ok(match quick {
            Some(id) => id,
            None => self.next_id_slowly(now_ms)?,
        })
    }

    /// In a quiet service, every call comes this way.
    #[inline(never)]
    fn next_id_slowly(&self, now_ms: u64) -> Result<RawUuid, Error> {
        Caller::with(
            #[inline(always)]
            |caller| {
                let counters = self.take(now_ms, Wanted::Count(1), &mut caller.random)?;
                caller.now_ms = now_ms;
                caller.run = Run::after(&counters);
                Ok(counters.first_id(caller.random.stream.draw()))
            },
        )
    }

    #[cold]
    #[inline(never)]
    fn next_id_without_stopwatch(&self) -> Result<RawUuid, Error> {
        let now_ms = self.clock.now().unix_ms();
        Caller::with(|Caller { random, .. }| {
            Ok(self.take(now_ms, Wanted::Count(1), random)?.first_id(random.stream.draw()))
        })
    }

    /// From 1 to `count` counters, and a stream for their random bits.
    pub(super) fn reserve(&self, count: u64) -> Result<(Counters, Stream), Error> {
        let now_ms = self.clock.now().unix_ms();
        Caller::with(|Caller { random, .. }| {
            Ok((self.take(now_ms, Wanted::Count(count), random)?, random.stream.split_off()))
        })
    }

    /// An ID for `unix_ms`, whose counter is a keyed hash of that time plus a count of such calls.
    /// That keeps each millisecond's IDs in order, with nothing to store for it.
    pub(super) fn next_id_at(&self, unix_ms: u64) -> Result<RawUuid, Error> {
        let Order { slots, backfill_key: key } = &self.order;
        #[allow(deprecated, reason = "its successor takes no key, and may change in any release")]
        let mut hash = core::hash::SipHasher::new_with_keys(*key as u64, (key >> 64) as u64);
        hash.write(&unix_ms.to_le_bytes());
        let (now_ms, count) = (self.clock.now().unix_ms(), slots.count_backfilled());
        let counter = ((hash.finish() >> (64 - OFFSET_BITS)) + count) % (1 << COUNTER_BITS);
        Caller::with(|Caller { random, .. }| {
            self.seed_if_needed(random)?;
            match self.users_seed {
                Some(seed) => random.use_users_seed(seed, !count),
                None => random.salt(now_ms, now_ms),
            }
            Ok(bits::compose(unix_ms, counter, random.stream.draw()))
        })
    }

    /// What a handle with this demand asks for. A seed promises the same IDs in every release, so they
    /// must not depend on how a handle guesses.
    #[inline(always)]
    pub(super) fn block_for(&self, demand: Demand) -> Wanted {
        match self.users_seed {
            Some(_) => Wanted::Count(demand.safe_size().max(8)),
            None => Wanted::Block(demand),
        }
    }

    /// Takes 1 to `wanted` counters, and leaves `random` ready for their IDs.
    #[inline(always)]
    pub(super) fn take(
        &self,
        now_ms: u64,
        wanted: Wanted,
        random: &mut Random,
    ) -> Result<Counters, Error> {
        self.seed_if_needed(random)?;
        loop {
            if let Some(counters) =
                self.prepare(self.order.slots.take(now_ms, wanted), now_ms, random)
            {
                return Ok(counters);
            }
        }
    }

    /// Gives `random` a key if it has none or must not use the one it has, and says whether it did.
    #[inline(always)]
    pub(super) fn seed_if_needed(&self, random: &mut Random) -> Result<bool, Error> {
        let is_needed = !random.is_seeded() && self.users_seed.is_none();
        if is_needed {
            random.seed(self.clock.process)?;
        }
        Ok(is_needed)
    }

    /// Makes a seeded `random` ready for `slots`, and finds their offset, unless their tick is over.
    #[inline(always)]
    pub(super) fn prepare(
        &self,
        slots: Range<u64>,
        now_ms: u64,
        random: &mut Random,
    ) -> Option<Counters> {
        let tick = slots::tick_of(slots.start);
        match self.users_seed {
            Some(seed) => random.use_users_seed(seed, slots.start),
            None => random.salt(now_ms, tick),
        }
        let offset = self.order.slots.offset_of(tick, || random.stream.draw_offset())?;
        Some(Counters { slots, offset })
    }

    /// Makes every thread take a new seed, and drop any slots that it has reserved.
    pub(super) fn reseed(&self) -> Result<(), Error> {
        // The current tick's offset is in the snapshot too. The tick ends first, so that whoever sees
        // the new seed version, which is stored with `Release`, takes its slots from a later one.
        self.order.slots.end_tick(self.clock.true_now().unix_ms());
        self.clock.process.change_seed_version();
        self.check_seed()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A random offset comes this close to a carry only once in millions of ticks.
    #[test]
    fn a_callers_run_gives_the_same_ids_as_the_slow_path_and_ends_at_a_carry_or_with_its_tick() {
        let tick = 1_704_067_200_000 << 19;
        for (offset, len) in [((3 << 30) - 300, 295), (3 << 30, (1 << 19) - 5)] {
            let counters = |slot| Counters { slots: slot..slot + 1, offset };
            let run = Run::after(&counters(tick + 5));
            for slot in [tick + 6, tick + 4 + len] {
                assert_eq!(
                    run.id(slot, 9).unwrap().to_uuid(),
                    counters(slot).first_id(9).to_uuid()
                );
            }
            assert!(run.id(tick + 5 + len, 9).is_none());
        }
    }
}
