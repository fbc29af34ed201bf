//! A UUID generator's settings.

use alloc::sync::Arc;

use super::generator::Generator;
use super::source::Source;
use crate::clock::{ClockChoice, clock_setters};
use crate::error::Error;
use crate::os;

/// The settings of a UUID [`Generator`]. None is required.
///
/// With a clock and a seed, a test gets the same IDs in every run, and in every release:
///
/// ```
/// use coreflake::{ManualClock, Timestamp, uuid_v7::Generator};
///
/// let clock = ManualClock::new(Timestamp::from_unix_ms(1_704_067_200_000));
/// let ids = Generator::builder().clock(clock).seed(1).build()?;
/// assert_eq!(ids.next_id()?.to_string(), "018cc251-f400-7167-8261-51a1fc94b5c2");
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
        /// The generator's IDs are then in order among themselves, but not with those of other
        /// generators. They still get random bits from the operating system.
    }

    /// Takes all the random bits from `seed`. This is for tests: the IDs can be guessed, and take
    /// longer to make.
    ///
    /// Such a generator shares its state only with its clones. A second one with the same seed and
    /// the same clock repeats its IDs.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Builds the generator.
    ///
    /// # Errors
    /// If the operating system refuses random bytes, memory or the cached clock's thread.
    pub fn build(self) -> Result<Generator, Error> {
        if self.seed.is_none() {
            // Threads take their seeds later. This shows at start-up whether they will be able to.
            os::random()?;
        }
        Ok(Generator(Arc::new(Source::new(&self.clock, self.seed)?)))
    }
}
