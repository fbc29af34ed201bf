//! An ObjectId generator's settings.

use alloc::sync::Arc;

use super::generator::Generator;
use super::suffix::Suffixes;
use crate::clock::{ClockChoice, ClockSource, clock_setters};
use crate::error::Error;

/// A seed is multiplied by this. It is odd, so no two seeds give the same first suffix, and it
/// spreads small seeds far apart.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// The settings of an ObjectId [`Generator`]. None is required.
///
/// ```
/// use coreflake::{ManualClock, Timestamp, object_id::Generator};
///
/// let clock = ManualClock::new(Timestamp::from_unix_ms(1_704_067_200_000));
/// let ids = Generator::builder().clock(clock).seed(1).build()?;
/// assert_eq!(ids.next_id()?.to_string(), "659200809e3779b97f4a7c15");
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    clock: ClockChoice,
    seed: Option<u64>,
}

impl Builder {
    clock_setters! {
        /// The generator still shares the process's counter, so it repeats no ID.
    }

    /// Makes the random field and the counter from `seed`, for tests or where there is no OS.
    ///
    /// Such a generator shares its counter only with its clones. A second one with the same seed
    /// repeats its IDs, and so does its copy in a forked child.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Builds the generator.
    ///
    /// # Errors
    /// If the operating system refuses random bytes, memory or the cached clock's thread.
    pub fn build(self) -> Result<Generator, Error> {
        let suffixes = match self.seed {
            Some(seed) => Arc::new(Suffixes::starting_at(seed.wrapping_mul(SPREAD))),
            None => Suffixes::of_process()?,
        };
        Ok(Generator { suffixes, clock: ClockSource::start(&self.clock)? })
    }
}
