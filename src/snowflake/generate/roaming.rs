//! A handle that uses all the nodes of a set.

use core::fmt;

use super::per_core::PerCore;
use crate::engine::{IfExhausted, LocalBlock};
use crate::error::Error;
use crate::os::Exclusive;
use crate::snowflake::value::Snowflake;

/// Like a [`Handle`](crate::Handle), but when its node has no IDs left in this tick, it moves on to
/// another node of its set. One thread can therefore use the capacity of the whole set.
///
/// Its IDs are [ordered by tick only](PerCore#order). Get one from [`PerCore::roaming_handle`].
///
/// ```
/// let set = coreflake::Generator::builder().node(8).build_per_core(4)?;
/// let mut ids = set.roaming_handle();
/// for _ in 0..10_000 {
///     let id = ids.next_id()?; // from any of the nodes 8 to 11
/// }
/// # Ok::<(), coreflake::Error>(())
/// ```
#[repr(align(64))] // Handles that sit side by side must not share a cache line.
pub struct RoamingHandle {
    block: Exclusive<LocalBlock>,
    set: PerCore,
    /// The generator of the set that the block came from.
    index: usize,
}

impl RoamingHandle {
    pub(super) fn new(set: PerCore, index: usize) -> Self {
        Self { block: Exclusive::new(LocalBlock::new()), set, index }
    }

    /// The next ID. If no node has any left in this tick, it sleeps until the next.
    ///
    /// # Errors
    /// As [`PerCore::next_id`].
    #[inline]
    pub fn next_id(&mut self) -> Result<Snowflake, Error> {
        self.next(IfExhausted::Wait)
    }

    /// The next ID, without waiting.
    ///
    /// # Errors
    /// As [`PerCore::try_next_id`].
    #[inline]
    pub fn try_next_id(&mut self) -> Result<Snowflake, Error> {
        self.next(IfExhausted::Fail)
    }

    /// The set that this handle draws from.
    pub fn set(&self) -> &PerCore {
        &self.set
    }

    #[inline(always)]
    fn next(&mut self, if_exhausted: IfExhausted) -> Result<Snowflake, Error> {
        let id = match self.block.get_mut().pop_if_cached() {
            Some(id) => Ok(id),
            None => self.pop_or_refill(if_exhausted),
        };
        id.map(Snowflake::from_fields)
    }

    #[inline(never)]
    fn pop_or_refill(&mut self, if_exhausted: IfExhausted) -> Result<u64, Error> {
        let Self { block, set, index } = self;
        let block = block.get_mut();
        let mut attempt = || {
            set.try_each_from(index, |node| block.pop_or_refill(node.engine(), IfExhausted::Fail))
        };
        if_exhausted.follow(&*set, attempt(), attempt)
    }
}

impl fmt::Debug for RoamingHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RoamingHandle").field(&self.set).finish()
    }
}
