//! An ObjectId's *suffix* is its last 8 bytes: a 40-bit random field, and then a 24-bit counter.
//!
//! At full speed the counter goes through all its values several times a second. Each time that it
//! comes back to where it started, which is one *lap*, the random field grows by one. A suffix
//! therefore never repeats, whatever the clock says.
//!
//! The copies of a snapshot have the same field and counter. MongoDB's specification has one field
//! for each process, so it is drawn again only on evidence of a restore: the first ID of each second
//! checks whether the wall clock has jumped against the monotonic one. Some platforms advance both
//! clocks at a restore, which looks like a long time without IDs, so that counts as evidence too.

use super::counter::Counter;
use crate::error::Error;
use crate::os::{self, OnceBox};
use crate::sync::{AtomicU64, Ordering, process_wide};

const COUNTER_MASK: u64 = 0xff_ffff;
/// Time services slew both clocks alike, so only a step or a suspend changes their offset this much.
const LEAST_JUMP_MS: u64 = 100;
/// A busy process checks in every second, so a gap this long means that it was idle or stopped.
const LEAST_GAP_MS: u64 = 10_000;

/// A random field in its place, minus the value that the counter started from. Adding a number from
/// the counter then carries into the field exactly when a lap ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seed(u64);

impl Seed {
    /// The suffix for a number from the counter.
    #[inline]
    pub(crate) fn suffix(self, number: u64) -> u64 {
        self.0.wrapping_add(number) & !COUNTER_MASK | number & COUNTER_MASK
    }

    /// Suffixes normally count up by one. This is the first number above `number` at which they do
    /// not, because the 24 bits wrap or a lap ends.
    pub(super) fn counts_up_until(self, number: u64) -> u64 {
        let left = |count: u64| COUNTER_MASK + 1 - (count & COUNTER_MASK);
        number + left(number).min(left(self.0.wrapping_add(number)))
    }
}

pub(crate) struct Suffixes {
    pub(crate) counter: Counter,
    /// The word with the process's random field, which a fork wipes. A generator with a fixed seed
    /// has `NOT_RANDOM` here.
    pub(super) field: &'static AtomicU64,
    /// The part of the seed that never changes. With a fixed seed, that is all of it.
    fixed: Seed,
    is_random: bool,
    /// The second of the latest check for a restore, and the clocks' offset and the monotonic
    /// milliseconds at that check.
    checked_second: AtomicU64,
    clock_offset: AtomicU64,
    checked_at: AtomicU64,
}

process_wide! {
    static OF_PROCESS: OnceBox<Suffixes> = OnceBox::new();
}

process_wide! {
    /// A random field of zero, with the low bit set so that it is never drawn again.
    static NOT_RANDOM: AtomicU64 = AtomicU64::new(1);
}

impl Suffixes {
    /// The suffixes that all generators without a fixed seed share.
    #[inline(always)]
    pub(crate) fn of_process() -> Result<&'static Self, Error> {
        OF_PROCESS.get_or_make(|| {
            let field = &os::process_words()?.object_id_field;
            Ok(Self { field, is_random: true, ..Self::starting_at(os::random()? & COUNTER_MASK) })
        })
    }

    pub(crate) fn starting_at(first_suffix: u64) -> Self {
        Self {
            counter: Counter::new((first_suffix & COUNTER_MASK) as u32),
            field: &NOT_RANDOM,
            is_random: false,
            fixed: Seed((first_suffix & !COUNTER_MASK).wrapping_sub(first_suffix & COUNTER_MASK)),
            checked_second: AtomicU64::new(0),
            clock_offset: AtomicU64::new(clock_offset_ms()),
            checked_at: AtomicU64::new(monotonic_ms()),
        }
    }

    /// The next suffix, for an ID that is made in the second `now`.
    #[inline(always)]
    pub(super) fn next(&self, now: u32) -> Result<u64, Error> {
        // The seed comes first, because on x86-64 no load can start until the addition has ended.
        let seed = self.seed(now)?;
        Ok(seed.suffix(self.counter.take(1)))
    }

    #[inline(always)]
    pub(crate) fn seed(&self, now: u32) -> Result<Seed, Error> {
        Ok(self.seed_from(self.field_at(now)?))
    }

    /// The random field for the IDs that are made in the second `now`.
    #[inline(always)]
    pub(super) fn field_at(&self, now: u32) -> Result<u64, Error> {
        // Acquire: whoever finds its second checked also sees any field that the check drew.
        if self.checked_second.load(Ordering::Acquire) != u64::from(now) {
            self.check_for_restore(now)?;
        }
        self.field_or_first()
    }

    /// Threads that race here may each draw a field, which is as harmless as two reseeds.
    #[cold]
    #[inline(never)]
    fn check_for_restore(&self, now: u32) -> Result<(), Error> {
        // Acquire and Release, for both words: as for `checked_second`, since a thread that finds the
        // new values draws no field of its own.
        let last_offset = self.clock_offset.load(Ordering::Acquire);
        let last_check = self.checked_at.load(Ordering::Acquire);
        let offset = clock_offset_ms();
        let this_check = monotonic_ms();
        let has_jumped = (offset.wrapping_sub(last_offset) as i64).unsigned_abs() > LEAST_JUMP_MS;
        let was_idle = this_check.abs_diff(last_check) >= LEAST_GAP_MS;
        if (has_jumped || was_idle) && self.is_random {
            replace_field(self.field)?;
        }
        self.clock_offset.store(offset, Ordering::Release);
        self.checked_at.store(this_check, Ordering::Release);
        // Release: pairs with the load in `field_at`.
        self.checked_second.store(now.into(), Ordering::Release);
        Ok(())
    }

    /// Fails only if the process is new or just forked, and the OS has no random bytes.
    #[inline(always)]
    pub(super) fn field_or_first(&self) -> Result<u64, Error> {
        // Relaxed: no other data depends on this word. Any value that it has had gives distinct suffixes.
        match self.field.load(Ordering::Relaxed) {
            0 => first_field(self.field),
            field => Ok(field),
        }
    }

    #[inline(always)]
    pub(super) fn seed_from(&self, field: u64) -> Seed {
        Seed((field & !COUNTER_MASK).wrapping_add(self.fixed.0))
    }
}

/// The low bit is not part of the field. Setting it tells a drawn field from a wiped word.
fn draw_field() -> Result<u64, Error> {
    Ok(os::random()? | 1)
}

#[cold]
fn first_field(word: &AtomicU64) -> Result<u64, Error> {
    let ours = draw_field()?;
    // Relaxed: no other data depends on this word.
    Ok(word.compare_exchange(0, ours, Ordering::Relaxed, Ordering::Relaxed).err().unwrap_or(ours))
}

/// The counter is not reset, so calls that are under way get distinct IDs with either field.
pub(super) fn replace_field(word: &AtomicU64) -> Result<(), Error> {
    // Relaxed: no other data depends on this word.
    word.store(draw_field()?, Ordering::Relaxed);
    Ok(())
}

fn monotonic_ms() -> u64 {
    os::monotonic().as_millis() as u64
}

/// The wall clock minus the monotonic one. A pause between the two reads makes it too large, so the
/// lesser of two tries counts.
fn clock_offset_ms() -> u64 {
    let read = || {
        let monotonic = monotonic_ms();
        (os::wall().as_millis() as i64).wrapping_sub(monotonic as i64)
    };
    read().min(read()) as u64
}
