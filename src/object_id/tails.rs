//! The last 8 bytes of an ObjectId: a random field above a counter.
//!
//! The counter's 24 bits wrap several times a second at full speed. Each lap, counted from the
//! counter's seed, adds one to the random field, so a tail never repeats whatever the clock says.

use alloc::sync::Arc;

use super::counter::Counter;
use crate::error::Error;
use crate::os::{self, Published};
use crate::sync::{AtomicU64, Ordering, process_wide};

const COUNTER_MASK: u64 = 0xff_ffff;

/// A random field in its place, above the counter's seed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seed(u64);

impl Seed {
    /// The tail for a number from the counter.
    #[inline]
    pub(crate) fn tail(self, number: u64) -> u64 {
        let laps = (number - (self.0 & COUNTER_MASK)) & !COUNTER_MASK;
        (self.0 & !COUNTER_MASK).wrapping_add(laps) | number & COUNTER_MASK
    }

    /// The first number above `number` at which the counter wraps or a lap ends.
    pub(super) fn counts_up_until(self, number: u64) -> u64 {
        let left = |count: u64| COUNTER_MASK + 1 - (count & COUNTER_MASK);
        number + left(number).min(left(number - (self.0 & COUNTER_MASK)))
    }
}

pub(crate) struct Tails {
    pub(crate) counter: Counter,
    /// The random field. It is the process's word, which a fork wipes, or `NOT_RANDOM`.
    pub(super) field: &'static AtomicU64,
    /// The counter's seed, and above it the field of a generator with a fixed seed.
    fixed: u64,
}

process_wide! {
    static OF_PROCESS: Published<Arc<Tails>> = Published::new();
}

process_wide! {
    /// A field of zero that counts as drawn.
    static NOT_RANDOM: AtomicU64 = AtomicU64::new(1);
}

impl Tails {
    /// The tails that all generators without a fixed seed share.
    pub(crate) fn of_process() -> Result<Arc<Self>, Error> {
        let tails = OF_PROCESS.get_or_make(|| {
            let field = &os::process_words()?.object_id_field;
            Ok(Arc::new(Self { field, ..Self::starting_at(os::random()? & COUNTER_MASK) }))
        })?;
        tails.read_field()?;
        Ok(Arc::clone(tails))
    }

    pub(crate) fn starting_at(first_tail: u64) -> Self {
        Self {
            counter: Counter::new((first_tail & COUNTER_MASK) as u32),
            field: &NOT_RANDOM,
            fixed: first_tail,
        }
    }

    #[inline(always)]
    pub(crate) fn seed(&self) -> Result<Seed, Error> {
        Ok(self.seed_from(self.read_field()?))
    }

    /// Fails only if the process is new or just forked, and the OS has no random bytes.
    #[inline(always)]
    pub(super) fn read_field(&self) -> Result<u64, Error> {
        // Relaxed: the word stands alone. Any value that it has had gives distinct tails.
        match self.field.load(Ordering::Relaxed) {
            0 => first_field(self.field),
            field => Ok(field),
        }
    }

    #[inline(always)]
    pub(super) fn seed_from(&self, field: u64) -> Seed {
        Seed(field & !COUNTER_MASK | self.fixed)
    }
}

/// The low bit, which no tail uses, tells a drawn field from a wiped word.
fn draw_field() -> Result<u64, Error> {
    Ok(os::random()? | 1)
}

#[cold]
fn first_field(word: &AtomicU64) -> Result<u64, Error> {
    let ours = draw_field()?;
    // Relaxed: the word stands alone.
    Ok(word.compare_exchange(0, ours, Ordering::Relaxed, Ordering::Relaxed).err().unwrap_or(ours))
}

/// The counter goes on, so calls that are under way stay distinct with either field.
#[cfg(feature = "std")]
pub(crate) fn replace_process_field() -> Result<(), Error> {
    // Relaxed: the word stands alone.
    os::process_words()?.object_id_field.store(draw_field()?, Ordering::Relaxed);
    Ok(())
}
