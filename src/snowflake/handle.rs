//! One thread's own way into a generator.

use core::fmt;

use super::cursor::Cursor;
use super::generator::Generator;
use super::id::Snowflake;
use super::wait::IfExhausted;
use crate::error::Error;
use crate::os::Exclusive;

/// Issues IDs from small blocks that it reserves, so most calls write nothing that is shared.
///
/// Its IDs strictly increase. Against those of other handles they are ordered by tick only.
///
/// ```
/// let ids = coreflake::Generator::new(7)?;
/// let mut local = ids.handle();
/// let id = std::thread::spawn(move || local.next_id()).join().unwrap()?;
/// # Ok::<(), coreflake::Error>(())
/// ```
#[repr(align(64))] // Handles that sit side by side must not share a cache line.
pub struct Handle {
    cursor: Exclusive<Cursor>,
    generator: Generator,
}

impl Handle {
    pub(super) fn new(generator: Generator) -> Self {
        Self { cursor: Exclusive::new(Cursor::new()), generator }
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
        let cursor = self.cursor.get_mut();
        match cursor.pop_if_current() {
            Some(id) => Ok(id),
            None => cursor.renew_and_pop(self.generator.issuer(), if_exhausted),
        }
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
