//! A faster way for one thread to get a generator's UUIDs.

use core::fmt;

use uuid::Uuid;

use super::bits::RawUuid;
use super::generator::Generator;
use super::random::Random;
use super::source::Source;
use crate::engine::{IfExhausted, LocalBlock};
use crate::error::Error;
use crate::os::Exclusive;
use crate::sync::const_fn;

/// One thread's slots and random generator.
pub(super) struct Local {
    slots: LocalBlock,
    random: Random,
}

impl Local {
    const_fn! {
        pub(super) fn new() -> Self {
            Self { slots: LocalBlock::new(), random: Random::new() }
        }
    }

    #[inline(always)]
    pub(super) fn next_id(&mut self, source: &Source) -> Result<RawUuid, Error> {
        let slot = match self.slots.pop_if_cached() {
            Some(slot) => slot,
            None => self.slots.pop_or_refill(&source.engine, IfExhausted::Fail)?,
        };
        match source.quick_id(slot, |tick| self.random.quick_draw(tick)) {
            Some(id) => Ok(id),
            None => self.next_id_slowly(source, slot),
        }
    }

    #[inline(never)]
    fn next_id_slowly(&mut self, source: &Source, mut slot: u64) -> Result<RawUuid, Error> {
        loop {
            if let Some(id) = source.id_of(slot, &mut self.random)? {
                return Ok(id);
            }
            self.slots.clear();
            slot = self.slots.pop_or_refill(&source.engine, IfExhausted::Fail)?;
        }
    }
}

/// Gives one thread the IDs of a [`Generator`] faster than the generator itself does.
///
/// A handle reserves a small block of IDs, so most calls write no memory that other threads use.
/// Its IDs strictly increase. The IDs of two handles are ordered by their milliseconds only.
///
/// Get one from [`Generator::handle`], and keep it: its first call takes a seed from the operating
/// system. It stays correct across a `fork` and a reseed, and can be sent to another thread.
#[repr(align(64))] // Handles that sit side by side must not share a cache line.
pub struct Handle {
    local: Exclusive<Local>,
    generator: Generator,
}

impl Handle {
    pub(super) fn new(generator: Generator) -> Self {
        Self { local: Exclusive::new(Local::new()), generator }
    }

    /// The next ID.
    ///
    /// # Errors
    /// As [`Generator::next_id`].
    #[inline]
    pub fn next_id(&mut self) -> Result<Uuid, Error> {
        self.local.get_mut().next_id(&self.generator.0).map(RawUuid::to_uuid)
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
