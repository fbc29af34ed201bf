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
}

pub(crate) struct Tails {
    pub(crate) counter: Counter,
    counter_seed: u64,
    /// The process's word, which a fork wipes. Without one, `fixed_field` stands.
    process_field: Option<&'static AtomicU64>,
    fixed_field: u64,
}

process_wide! {
    static OF_PROCESS: Published<Arc<Tails>> = Published::new();
}

impl Tails {
    /// The tails that all generators without a fixed seed share.
    pub(crate) fn of_process() -> Result<Arc<Self>, Error> {
        let tails = OF_PROCESS.get_or_make(|| {
            let process_field = Some(&os::process_words()?.object_id_field);
            Ok(Arc::new(Self { process_field, ..Self::starting_at(os::random()?) }))
        })?;
        tails.seed()?;
        Ok(Arc::clone(tails))
    }

    pub(crate) fn starting_at(first_tail: u64) -> Self {
        let counter_seed = first_tail & COUNTER_MASK;
        let counter = Counter::new(counter_seed as u32);
        Self { counter, counter_seed, process_field: None, fixed_field: first_tail & !COUNTER_MASK }
    }

    /// Fails only if the process is new or just forked, and the OS has no random bytes.
    #[inline(always)]
    pub(crate) fn seed(&self) -> Result<Seed, Error> {
        let field = match self.process_field {
            // Relaxed: the word stands alone. Any value that it has had gives distinct tails.
            Some(word) => match word.load(Ordering::Relaxed) {
                0 => first_field(word)?,
                field => field,
            },
            None => self.fixed_field,
        };
        Ok(Seed(field & !COUNTER_MASK | self.counter_seed))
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
