//! Turns the engine's slots into UUIDs. Every public way to get a UUID goes through here.
//!
//! The engine gives order and uniqueness within a process. Random bits give them across processes.

use core::cell::RefCell;
use core::time::Duration;

use chacha20::ChaCha12Rng;
use chacha20::rand_core::Rng;

use super::bits::{self, RawUuid};
use super::offset::Offsets;
use super::random::{self, Random};
use crate::clock::{ClockChoice, ClockSource};
use crate::engine::{BitLayout, Engine, Field, Grant, IfExhausted, Rules, Slot, State};
use crate::error::Error;
use crate::os::{OnceBox, Shared};
use crate::sync::{process_wide, thread_local};
use crate::timestamp::Timestamp;

const SEQUENCE_BITS: u8 = 19;

/// There is no node, so the engine's numbers are plain slots, and a tick is a Unix millisecond.
const LAYOUT: BitLayout = BitLayout {
    epoch: Timestamp::UNIX_EPOCH,
    // A clock reading after the year 2492 is ignored. That keeps the last sixteenth of the ticks
    // for running ahead, which is more than any process can use up.
    span_ms: 15 << 40,
    tick_ms: 1,
    time: Field::new(44, SEQUENCE_BITS),
    node: Field::new(0, 0),
    sequence: Field::new(SEQUENCE_BITS, 0),
};

/// The words that keep IDs in order. Forked children go on sharing them.
#[derive(Clone)]
struct Words {
    state: Shared<State>,
    offsets: Shared<Offsets>,
}

impl Words {
    fn new() -> Result<Self, Error> {
        let state = Shared::new(State::new(Grant::unlimited(&LAYOUT, 0), Slot(0)))?;
        Ok(Self { state, offsets: Shared::new(Offsets::new())? })
    }
}

process_wide! {
    static OF_PROCESS: OnceBox<Words> = OnceBox::new();
}

thread_local! {
    static RANDOM: RefCell<Random> = const { RefCell::new(Random::new()) };
}

/// Runs `work` with the calling thread's random generator.
#[inline(always)]
pub(super) fn with_random<T>(mut work: impl FnMut(&mut Random) -> T) -> T {
    let own = RANDOM.try_with(|random| Some(work(&mut *random.try_borrow_mut().ok()?)));
    // The thread's generator may be gone as the thread ends, or in use by an interrupted call.
    own.ok().flatten().unwrap_or_else(|| with_new_random(work))
}

#[cold]
#[inline(never)]
fn with_new_random<T>(mut work: impl FnMut(&mut Random) -> T) -> T {
    work(&mut Random::new())
}

pub(super) struct Source {
    pub(super) engine: Engine,
    offsets: Shared<Offsets>,
    users_seed: Option<u64>,
}

impl Source {
    pub(super) fn new(clock: &ClockChoice, users_seed: Option<u64>) -> Result<Self, Error> {
        let clock = ClockSource::start(clock)?;
        // A test's clock or seed must not affect the rest of the process.
        let Words { state, offsets } = if clock.is_system() && users_seed.is_none() {
            OF_PROCESS.get_or_make(Words::new)?.clone()
        } else {
            Words::new()?
        };
        let rules = Rules::never_waiting(LAYOUT.ids_per_tick());
        let engine = Engine::new(state, clock, LAYOUT, rules, Duration::ZERO);
        Ok(Self { engine, offsets, users_seed })
    }

    /// The next ID, straight from the shared word.
    #[inline(always)]
    pub(super) fn next_id(&self) -> Result<RawUuid, Error> {
        let slot = self.engine.next(IfExhausted::Fail)?;
        let draw = |tick| {
            let fresh = RANDOM.try_with(|random| random.try_borrow_mut().ok()?.quick_draw(tick));
            fresh.ok().flatten()
        };
        self.quick_id(slot, draw).map_or_else(|| self.next_id_slowly(slot), Ok)
    }

    #[inline(never)]
    fn next_id_slowly(&self, mut slot: u64) -> Result<RawUuid, Error> {
        loop {
            if let Some(id) = with_random(|random| self.id_of(slot, random))? {
                return Ok(id);
            }
            slot = self.engine.next(IfExhausted::Fail)?;
        }
    }

    /// The ID of `slot`, in the usual case that neither an offset nor a seed has to be drawn.
    /// `draw` gives the fresh bits for a tick.
    #[inline(always)]
    pub(super) fn quick_id(
        &self,
        slot: u64,
        draw: impl FnOnce(u64) -> Option<u32>,
    ) -> Option<RawUuid> {
        let tick = LAYOUT.tick_of(slot);
        let offset = self.offsets.get(tick).filter(|_| self.users_seed.is_none())?;
        Some(compose(slot, offset, draw(tick)?))
    }

    /// The ID of `slot`, or `None` if the slot's tick is over and the caller must take another.
    pub(super) fn id_of(&self, slot: u64, random: &mut Random) -> Result<Option<RawUuid>, Error> {
        self.with_offset(slot, random, |offset, generator| {
            compose(slot, offset, generator.next_u32())
        })
    }

    /// Calls `make` with the offset for `slot` and a random generator, unless the slot's tick is over.
    pub(super) fn with_offset<T>(
        &self,
        slot: u64,
        random: &mut Random,
        make: impl FnOnce(u64, &mut ChaCha12Rng) -> T,
    ) -> Result<Option<T>, Error> {
        self.with_generator(slot, random, |generator| {
            let offset = self.offsets.get_or_draw(LAYOUT.tick_of(slot), || generator.next_u32())?;
            Some(make(offset, generator))
        })
    }

    /// Calls `work` with the random generator that `slot` must use.
    pub(super) fn with_generator<T>(
        &self,
        slot: u64,
        random: &mut Random,
        work: impl FnOnce(&mut ChaCha12Rng) -> T,
    ) -> Result<T, Error> {
        if let Some(seed) = self.users_seed {
            return Ok(work(&mut random::from_users_seed(seed, slot)));
        }
        // This call is here only for its `Acquire` load. If the slot was taken after a reseed ended
        // its tick, that load makes the new seed version visible below. So no thread of this process
        // draws a later tick's offset from an old seed.
        self.engine.state.last();
        Ok(work(random.renewed(self.engine.clock.process, LAYOUT.tick_of(slot))?))
    }

    /// Makes every thread take a new seed, and drop any slots that it has reserved.
    pub(super) fn reseed(&self) -> Result<(), Error> {
        self.engine.clock.process.change_seed_version();
        // The current tick's offset is in the snapshot too, so the tick must not be used again.
        self.engine.state.end_tick(&self.engine.rules);
        // Taking an ID replaces that offset, which makes the slots of all earlier ticks useless.
        self.next_id().map(drop)
    }
}

#[inline(always)]
pub(super) fn compose(slot: u64, offset: u64, fresh: u32) -> RawUuid {
    bits::compose(LAYOUT.tick_of(slot), offset + LAYOUT.sequence.read(slot), fresh)
}
