//! A faster way for one thread to get a generator's IDs.

use core::fmt;

use super::generator::Generator;
use crate::engine::{IfExhausted, LocalBlock};
use crate::error::Error;
use crate::os::Exclusive;
use crate::snowflake::value::Snowflake;

/// Gives one thread the IDs of a [`Generator`] faster than the generator itself does.
///
/// A handle reserves a small block of IDs and hands them out one at a time, so most calls touch no
/// memory that other threads write. It drops the rest of the block when the tick ends or the
/// process forks, so its IDs are as unique and as timely as the generator's.
///
/// The IDs of one handle strictly increase. The IDs of two handles are ordered by their ticks, but
/// within one tick they have no order. Get a handle from [`Generator::handle`], and keep it: it
/// only pays off over many calls. It can be sent to another thread.
///
/// ```
/// let ids = coreflake::Generator::new(7)?;
/// let mut local = ids.handle();
/// let id = std::thread::spawn(move || local.next_id()).join().unwrap()?;
/// # Ok::<(), coreflake::Error>(())
/// ```
#[repr(align(64))] // Handles that sit side by side must not share a cache line.
pub struct Handle {
    block: Exclusive<LocalBlock>,
    generator: Generator,
}

impl Handle {
    pub(super) fn new(generator: Generator) -> Self {
        Self { block: Exclusive::new(LocalBlock::new()), generator }
    }

    /// The next ID. If this tick has none left, it sleeps until the next.
    ///
    /// # Errors
    /// As [`Generator::next_id`].
    #[inline]
    pub fn next_id(&mut self) -> Result<Snowflake, Error> {
        self.next(IfExhausted::Wait)
    }

    /// The next ID, without waiting.
    ///
    /// # Errors
    /// As [`Generator::try_next_id`].
    #[inline]
    pub fn try_next_id(&mut self) -> Result<Snowflake, Error> {
        self.next(IfExhausted::Fail)
    }

    #[inline(always)]
    fn next(&mut self, if_exhausted: IfExhausted) -> Result<Snowflake, Error> {
        let block = self.block.get_mut();
        let id = match block.pop_if_cached() {
            Some(id) => Ok(id),
            None => block.pop_or_refill(self.generator.engine(), if_exhausted),
        };
        id.map(Snowflake::from_fields)
    }

    /// The generator that this handle draws from.
    pub fn generator(&self) -> &Generator {
        &self.generator
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(&self.generator).finish()
    }
}
