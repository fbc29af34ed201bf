//! Several nodes in one process, used as one pool.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use crossbeam_utils::CachePadded;

use super::generator::{Block, Builder, Generator};
use super::id::Snowflake;
use crate::engine::{Engine, IfExhausted, Stats, Timing, Waitable, batch};
use crate::error::Error;
use crate::sync::{AtomicU64, Ordering};

/// A set of generators on different nodes, for a process that needs more IDs than one node can make.
///
/// A [node](crate::manual::guarantees#terms) has a limited number of IDs in each [tick](crate::manual::guarantees#terms), by
/// default 4,096 in a millisecond. A set pools those of its nodes. Its calls use one node until
/// that has no IDs left in the tick, and then move on to the next, so even a single thread can use them
/// all. A call waits only when every node is used up, and fails only when no node can serve it. So a
/// node whose lease has expired does not stop the set. Clones share the set.
///
/// ```
/// use coreflake::{Generator, lease::Lease};
///
/// # let store = coreflake::lease::MemoryStore::new();
/// let set = Generator::builder().lease(Lease::new(store)).build_per_core(4)?; // four nodes
/// let id = set.next_id()?;
///
/// let mut keys: Vec<i64> = Vec::new();
/// set.append_ids(&mut keys, 100_000)?; // four times as fast as one node
/// # Ok::<(), coreflake::Error>(())
/// ```
///
/// # Order
///
/// | IDs from | Their order |
/// |---|---|
/// | [`next_id`](Self::next_id), [`append_ids`](Self::append_ids), a [roaming handle](Self::roaming_handle) | By tick only. Within a tick, a later ID may be smaller, because it has another node. |
/// | [`reserve`](Self::reserve) | Strictly increasing within a block, which has one node and one tick. Blocks are ordered by tick only. |
/// | A [handle](Self::handle), which keeps its node | Strictly increasing |
///
/// The order by tick holds while no node is ahead of the clock. A node that has borrowed time under
/// [`max_lead`](crate::Builder::max_lead), or has seen the clock step back, can be at a later tick
/// than the node that is used after it. On the [cached clock](crate::Builder::cached_clock), a node
/// that is used up reads the exact clock, so it can also be ahead of the others by that clock's lag.
#[derive(Clone)]
pub struct PerCore(Arc<Members>);

struct Members {
    /// Never empty.
    generators: Box<[Generator]>,
    /// Counts the handles that were made, to spread them over the nodes.
    turn: AtomicU64,
    /// The index of the generator that last had IDs. Every call of the set reads it.
    current: CachePadded<AtomicU64>,
}

impl PerCore {
    /// A set of these generators. [`build_per_core`](crate::Builder::build_per_core) is shorter
    /// where the nodes are in a row.
    ///
    /// # Errors
    /// If there are none, their layouts differ, or two have the same node.
    pub fn new(generators: impl IntoIterator<Item = Generator>) -> Result<Self, Error> {
        let generators: Box<[Generator]> = generators.into_iter().collect();
        let Some(layout) = generators.first().map(Generator::layout) else {
            return Err(Error::setting(
                "a per-core set of 0 nodes is out of range: give 1 or more",
            ));
        };
        let mut nodes = BTreeSet::new();
        for generator in &generators {
            let node = generator.node();
            let other = generator.layout();
            if other != layout {
                return Err(Error::setting(format_args!(
                    "a per-core set takes one layout, not both {layout} and {other}"
                )));
            } else if !nodes.insert(node) {
                return Err(Error::setting(format_args!(
                    "node {node} stands twice in the per-core set"
                )));
            }
        }
        Ok(Self::of(generators))
    }

    fn of(generators: Box<[Generator]>) -> Self {
        let turn = AtomicU64::new(0);
        let current = CachePadded::new(AtomicU64::new(0));
        Self(Arc::new(Members { generators, turn, current }))
    }

    /// The next ID, from any node. If no node has any left in this tick, it sleeps until the next.
    ///
    /// # Errors
    /// [`TimedOut`](crate::ErrorKind::TimedOut) after the first generator's
    /// [`max_wait`](crate::Builder::max_wait), or any error of [`try_next_id`](Self::try_next_id)
    /// that waiting does not cure.
    #[inline]
    pub fn next_id(&self) -> Result<Snowflake, Error> {
        IfExhausted::Wait.follow(self, self.try_next_id(), || self.try_next_id())
    }

    /// The next ID, from any node, without waiting.
    ///
    /// # Errors
    /// Only if [`Generator::try_next_id`] fails on every node. If waiting would cure any of those
    /// errors, this is the one with the shortest wait.
    #[inline]
    pub fn try_next_id(&self) -> Result<Snowflake, Error> {
        self.try_any(Generator::try_next_id)
    }

    /// Up to `count` IDs of one node and one tick, as from [`Generator::reserve`]. It waits as
    /// [`next_id`](Self::next_id) does.
    ///
    /// # Errors
    /// If `count` is 0, or as [`next_id`](Self::next_id).
    #[inline]
    pub fn reserve(&self, count: usize) -> Result<Block, Error> {
        let attempt = || self.try_reserve(count);
        IfExhausted::Wait.follow(self, attempt(), attempt)
    }

    /// [`reserve`](Self::reserve), without waiting.
    ///
    /// # Errors
    /// If `count` is 0, or as [`try_next_id`](Self::try_next_id).
    #[inline]
    pub fn try_reserve(&self, count: usize) -> Result<Block, Error> {
        self.try_any(|generator| generator.try_reserve(count))
    }

    /// Appends exactly `count` IDs to `ids`, as [`Generator::append_ids`] does, but from all the
    /// nodes. This is the fastest way to get many IDs.
    ///
    /// # Errors
    /// If there is no memory for that many, or as [`next_id`](Self::next_id). The IDs that were
    /// appended before an error stay in `ids`, and are good to use.
    pub fn append_ids<T: From<Snowflake>>(
        &self,
        ids: &mut Vec<T>,
        count: usize,
    ) -> Result<(), Error> {
        batch::append(ids, count, |missing| self.reserve(missing))
    }

    /// The generators, for a thread that picks its own, or to read each node's status.
    #[inline]
    pub fn generators(&self) -> &[Generator] {
        &self.0.generators
    }

    /// The [statistics](Generator::stats) of the whole set: the sum of each count over its nodes, and
    /// the largest lead of any.
    ///
    /// A node that runs out counts an exhaustion even if the next node serves the call, so watch
    /// `waits` to see whether the set is too small. A step back counts on each node that sees it.
    pub fn stats(&self) -> Stats {
        let nodes = self.generators().iter().map(Generator::stats);
        nodes.fold(Stats::default(), |total, node| Stats {
            exhaustions: total.exhaustions + node.exhaustions,
            waits: total.waits + node.waits,
            steps_back: total.steps_back + node.steps_back,
            largest_lead: total.largest_lead.max(node.largest_lead),
        })
    }

    #[inline]
    pub(super) fn first_engine(&self) -> &Engine {
        self.generators()[0].engine()
    }

    /// The index of the generator for the next handle.
    pub(super) fn next_in_turn(&self) -> usize {
        // Relaxed: any choice of generator is safe.
        (self.0.turn.fetch_add(1, Ordering::Relaxed) % self.generators().len() as u64) as usize
    }

    #[inline]
    fn try_any<T>(&self, attempt: impl FnMut(&Generator) -> Result<T, Error>) -> Result<T, Error> {
        // Relaxed, here and below: the index is only a hint, and any choice of generator is safe.
        let first = self.0.current.load(Ordering::Relaxed) as usize;
        let mut index = first;
        let result = self.try_each_from(&mut index, attempt);
        if index != first {
            self.0.current.store(index as u64, Ordering::Relaxed);
        }
        result
    }

    /// Tries the generator at `index`, and then each of the others. It leaves `index` at the one
    /// that worked.
    #[inline]
    pub(super) fn try_each_from<T>(
        &self,
        index: &mut usize,
        mut attempt: impl FnMut(&Generator) -> Result<T, Error>,
    ) -> Result<T, Error> {
        attempt(&self.generators()[*index]).or_else(|error| self.try_others(index, error, attempt))
    }

    #[cold]
    fn try_others<T>(
        &self,
        index: &mut usize,
        mut error: Error,
        mut attempt: impl FnMut(&Generator) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let wait_of = |error: &Error| error.retry_after().unwrap_or(Duration::MAX);
        for other in (*index + 1..self.generators().len()).chain(0..*index) {
            match attempt(&self.generators()[other]) {
                Ok(value) => {
                    *index = other;
                    return Ok(value);
                }
                Err(next) if wait_of(&next) < wait_of(&error) => error = next,
                Err(_) => {}
            }
        }
        Err(error)
    }
}

impl Builder {
    /// Builds a set of `count` generators: on the fixed node and those that follow it, or on any
    /// that the lease can get. Like [`build`](Self::build), it may wait for up to one tick in all.
    ///
    /// # Errors
    /// If `count` is 0, or as [`build`](Self::build) for any of the nodes.
    pub fn build_per_core(self, count: u32) -> Result<PerCore, Error> {
        let fixed = self.fixed_node()?;
        let max = self.layout.max_node();
        let first = fixed.unwrap_or(0);
        if count.saturating_sub(1) > max - first {
            return Err(Error::setting(format_args!(
                "{count} nodes from node {first} are out of range: the layout allows 0 to {max}"
            )));
        }
        let built = (0..count).map(|offset| self.build_node(fixed.map(|first| first + offset)));
        let (generators, usable_from): (Vec<_>, Vec<_>) = built.collect::<Result<_, _>>()?;
        self.wait_until(usable_from.into_iter().flatten().max());
        PerCore::new(generators)
    }
}

impl Waitable for PerCore {
    fn timing(&self) -> Timing<'_> {
        self.first_engine().timing()
    }

    fn request_renewal(&self) -> bool {
        // Every node is asked, not only those up to the first that says yes.
        self.generators().iter().fold(false, |any, node| node.engine().request_renewal() | any)
    }
}

/// A set of one.
impl From<Generator> for PerCore {
    fn from(generator: Generator) -> Self {
        Self::of(Box::new([generator]))
    }
}

impl fmt::Debug for PerCore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PerCore").field(&self.generators()).finish()
    }
}
