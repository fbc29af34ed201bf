//! An ObjectId's *suffix* is its last 8 bytes: a 40-bit random field, and then a 24-bit counter.
//!
//! At full speed the counter goes through all its values several times a second. Each time that it
//! comes back to where it started, which is one *lap*, the random field grows by one. A suffix
//! therefore never repeats, whatever the clock says.

use alloc::sync::Arc;

use super::counter::Counter;
use crate::error::Error;
use crate::os::{self, OnceBox};
use crate::sync::{AtomicU64, Ordering, process_wide};

const COUNTER_MASK: u64 = 0xff_ffff;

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
}

process_wide! {
    static OF_PROCESS: OnceBox<Arc<Suffixes>> = OnceBox::new();
}

process_wide! {
    /// A random field of zero, with the low bit set so that it is never drawn again.
    static NOT_RANDOM: AtomicU64 = AtomicU64::new(1);
}

impl Suffixes {
    /// The suffixes that all generators without a fixed seed share.
    pub(crate) fn of_process() -> Result<Arc<Self>, Error> {
        let suffixes = OF_PROCESS.get_or_make(|| {
            let field = &os::process_words()?.object_id_field;
            Ok(Arc::new(Self { field, ..Self::starting_at(os::random()? & COUNTER_MASK) }))
        })?;
        suffixes.read_field()?;
        Ok(Arc::clone(suffixes))
    }

    pub(crate) fn starting_at(first_suffix: u64) -> Self {
        Self {
            counter: Counter::new((first_suffix & COUNTER_MASK) as u32),
            field: &NOT_RANDOM,
            fixed: Seed((first_suffix & !COUNTER_MASK).wrapping_sub(first_suffix & COUNTER_MASK)),
        }
    }

    #[inline(always)]
    pub(crate) fn seed(&self) -> Result<Seed, Error> {
        Ok(self.seed_from(self.read_field()?))
    }

    /// Fails only if the process is new or just forked, and the OS has no random bytes.
    #[inline(always)]
    pub(super) fn read_field(&self) -> Result<u64, Error> {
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
#[cfg(feature = "std")]
pub(crate) fn replace_process_field() -> Result<(), Error> {
    // Relaxed: no other data depends on this word.
    os::process_words()?.object_id_field.store(draw_field()?, Ordering::Relaxed);
    Ok(())
}
