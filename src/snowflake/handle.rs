//! Faster ways for one thread to get the IDs of a generator or of a set.

use core::fmt;

use super::generator::Generator;
use super::id::Snowflake;
use super::per_core::PerCore;
use crate::engine::{IfExhausted, LocalBlock};
use crate::error::Error;
use crate::os::Exclusive;

impl Generator {
    /// A [`Handle`], through which one thread gets IDs faster.
    pub fn handle(&self) -> Handle {
        Handle::new(self.clone())
    }
}

impl PerCore {
    /// A handle that keeps to one node. Each call gives the next node, and the first again after
    /// the last, so threads that take a handle each are spread over the nodes.
    ///
    /// ```
    /// # use coreflake::lease::{Lease, MemoryStore};
    /// # let lease = Lease::new(MemoryStore::new());
    /// let set = coreflake::Generator::builder().lease(lease).build_per_core(2)?;
    /// let [first, second, third] = [(); 3].map(|()| set.handle());
    /// assert_ne!(first.generator().node(), second.generator().node());
    /// assert_eq!(first.generator().node(), third.generator().node());
    /// # Ok::<(), coreflake::Error>(())
    /// ```
    pub fn handle(&self) -> Handle {
        self.generators()[self.next_in_turn()].handle()
    }

    /// A handle that starts on a node as [`handle`](Self::handle) does, and moves on to another
    /// whenever its node has no IDs left.
    pub fn roaming_handle(&self) -> RoamingHandle {
        RoamingHandle::new(self.clone(), self.next_in_turn())
    }
}

/// Gives one thread the IDs of a [`Generator`] faster than the generator itself does.
///
/// Writing to memory that other threads use is slow. So a handle reserves a block of about as many IDs
/// as it used in its last [tick](crate::manual::guarantees#terms), and hands them out one at a time. It
/// drops the rest of the block when the tick ends or the process forks, so its IDs are as unique and as
/// timely as the generator's.
///
/// The IDs of one handle strictly increase. The IDs of two handles are ordered by their ticks, but
/// within one tick they have no order. Get a handle from [`Generator::handle`], and keep it: it
/// only pays off over many calls. It can be sent to another thread.
///
/// ```
/// # use coreflake::lease::{Lease, MemoryStore};
/// # let lease = Lease::new(MemoryStore::new());
/// let ids = coreflake::Generator::builder().lease(lease).build()?;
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
    fn new(generator: Generator) -> Self {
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

/// Like a [`Handle`], but when its node has no IDs left in this tick, it moves on to
/// another node of its set. One thread can therefore use the capacity of the whole set.
///
/// Its IDs are [ordered by tick only](PerCore#order). Get one from [`PerCore::roaming_handle`].
///
/// ```
/// # use coreflake::lease::{Lease, MemoryStore};
/// # let lease = Lease::new(MemoryStore::new());
/// let set = coreflake::Generator::builder().lease(lease).build_per_core(4)?;
/// let mut ids = set.roaming_handle();
/// for _ in 0..10_000 {
///     let id = ids.next_id()?; // from any of the four nodes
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
    fn new(set: PerCore, index: usize) -> Self {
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
        let from_node = |node: &Generator| {
            // What the handle has used of one node is no reason to take more of the next.
            block.pop_or_refill(node.engine(), IfExhausted::Fail).inspect_err(|_| block.clear())
        };
        let mut attempt = || set.try_each_from(index, from_node);
        if_exhausted.follow(&*set, attempt(), attempt)
    }
}

impl fmt::Debug for RoamingHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RoamingHandle").field(&self.set).finish()
    }
}
