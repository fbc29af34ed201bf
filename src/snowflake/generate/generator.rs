//! The generator that threads share.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::panic::RefUnwindSafe;

use super::block::Block;
use super::builder::Builder;
use super::handle::Handle;
use super::node_source::NodeLease;
use crate::engine::{Engine, IfExhausted, Stats, batch};
use crate::error::Error;
use crate::snowflake::value::{Layout, Snowflake};

/// Makes [`Snowflake`] IDs for any number of threads, without a lock.
///
/// Each ID holds the current *tick* (normally the millisecond), this generator's *node* (a number
/// that no other process is using), and a *sequence* that counts up within the tick. The IDs
/// strictly increase, across all the threads that use the generator.
///
/// Build one at start-up, with [`new`](Self::new) or [`builder`](Self::builder), and keep it in
/// your application's state. A clone is cheap, and shares the original's state. So does a second
/// generator that is built for the same layout and fixed node, so even building one for each
/// request is safe.
///
/// # Which call?
///
/// | Call | Use it when |
/// |---|---|
/// | [`next_id`](Self::next_id) | You need one ID. If the tick has none left, it sleeps until the next. |
/// | [`try_next_id`](Self::try_next_id) | You would rather get an error than sleep. |
/// | [`append_ids`](Self::append_ids) | You need a known number of IDs, as for a bulk insert. |
/// | [`reserve`](Self::reserve) | You want many IDs at once, without a `Vec`. |
/// | [`handle`](Self::handle) | One thread makes many IDs, one at a time. |
///
/// One node has a fixed number of IDs in each tick: 4,096 a millisecond on the default layout. For
/// more, use a [`PerCore`](crate::PerCore) set of several nodes.
///
/// [Hot path](crate::manual::hot_path) covers handles, clocks and errors, and
/// [Guarantees](crate::manual::guarantees) lists what is promised and where that ends.
///
/// ```
/// let ids = coreflake::Generator::new(7)?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| println!("{:?}", ids.next_id()));
///     scope.spawn(|| println!("{:?}", ids.next_id()));
/// });
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone)]
pub struct Generator(Arc<Inner>);

struct Inner {
    engine: Engine,
    layout: Layout,
    /// Dropping the lease releases the node.
    #[cfg_attr(not(feature = "std"), allow(dead_code))]
    lease: Option<Box<dyn NodeLease>>,
}

impl Generator {
    /// A generator for `node` on Twitter's layout and the default clock.
    ///
    /// No other process may use the same node at the same time.
    ///
    /// # Errors
    /// If `node` is above 1023, or as [`Builder::build`].
    pub fn new(node: u32) -> Result<Self, Error> {
        Self::builder().node(node).build()
    }

    /// A builder, for a generator with another layout, a leased node or other settings.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn from_parts(
        engine: Engine,
        layout: Layout,
        lease: Option<Box<dyn NodeLease>>,
    ) -> Self {
        Self(Arc::new(Inner { engine, layout, lease }))
    }

    #[inline]
    pub(crate) fn engine(&self) -> &Engine {
        &self.0.engine
    }

    #[cfg(feature = "std")]
    pub(crate) fn lease(&self) -> Option<&dyn NodeLease> {
        self.0.lease.as_deref()
    }

    #[cfg(feature = "std")]
    pub(super) fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The next ID. If this tick has none left, it sleeps until the next.
    ///
    /// If a lease has run out although no renewal has failed, as after a suspend, this wakes the
    /// renewal thread and waits for it.
    ///
    /// # Errors
    /// [`TimedOut`](crate::ErrorKind::TimedOut) after [`max_wait`](Builder::max_wait), or any error of
    /// [`try_next_id`](Self::try_next_id) that waiting does not cure.
    #[inline]
    pub fn next_id(&self) -> Result<Snowflake, Error> {
        self.engine().next(IfExhausted::Wait).map(Snowflake::from_fields)
    }

    /// The next ID, without waiting.
    ///
    /// # Errors
    /// [`Exhausted`](crate::ErrorKind::Exhausted), with the time to [retry after](Error::retry_after);
    /// [`ClockWentBack`](crate::ErrorKind::ClockWentBack) if you set a
    /// [`max_rollback`](Builder::max_rollback); [`TimeOutOfRange`](crate::ErrorKind::TimeOutOfRange) once
    /// the layout has run out; [`LeaseExpired`](crate::ErrorKind::LeaseExpired) or another lease
    /// error if the node is leased.
    #[inline]
    pub fn try_next_id(&self) -> Result<Snowflake, Error> {
        self.engine().next(IfExhausted::Fail).map(Snowflake::from_fields)
    }

    /// Reserves up to `count` IDs in one step, which costs as much as taking one. The block is
    /// shorter if the current tick has fewer left, but never empty: if the tick has none, this
    /// waits as [`next_id`](Self::next_id) does.
    ///
    /// ```
    /// let ids = coreflake::Generator::new(7)?;
    /// let block = ids.reserve(1000)?;
    /// assert!((1..=1000).contains(&block.len()));
    /// # Ok::<(), coreflake::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `count` is 0, or as [`next_id`](Self::next_id).
    #[inline]
    pub fn reserve(&self, count: usize) -> Result<Block, Error> {
        IfExhausted::Wait.follow(self.engine(), self.try_reserve(count), || self.try_reserve(count))
    }

    /// [`reserve`](Self::reserve), without waiting.
    ///
    /// # Errors
    /// If `count` is 0, or as [`try_next_id`](Self::try_next_id).
    #[inline]
    pub fn try_reserve(&self, count: usize) -> Result<Block, Error> {
        self.engine().try_reserve(Error::check_count(count)?).map(Block)
    }

    /// Appends exactly `count` increasing IDs to `ids`, waiting for as many ticks as that takes.
    /// The `Vec` may hold Snowflakes, [typed IDs](crate::Id), `i64` or `u64`.
    ///
    /// ```
    /// let ids = coreflake::Generator::new(7)?;
    /// let mut keys: Vec<i64> = Vec::new();
    /// ids.append_ids(&mut keys, 10_000)?;
    /// assert!(keys.len() == 10_000 && keys.is_sorted());
    /// # Ok::<(), coreflake::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no memory for that many, or as [`next_id`](Self::next_id). The IDs that were
    /// appended before an error stay in `ids`, and are good to use.
    /// [`max_wait`](Builder::max_wait) limits each wait for a tick, not the whole call.
    pub fn append_ids<T: From<Snowflake>>(
        &self,
        ids: &mut Vec<T>,
        count: usize,
    ) -> Result<(), Error> {
        batch::append(ids, count, |missing| self.reserve(missing))
    }

    /// A [`Handle`], through which one thread gets IDs faster.
    pub fn handle(&self) -> Handle {
        Handle::new(self.clone())
    }

    /// The layout of this generator's IDs.
    pub fn layout(&self) -> Layout {
        self.0.layout
    }

    /// The node in this generator's IDs. A leased node changes if the store hands it to another
    /// process.
    pub fn node(&self) -> u32 {
        self.engine().state.grant().node(&self.engine().layout)
    }

    /// How often this node has run out of IDs, waited, or seen its clock go back.
    pub fn stats(&self) -> Stats {
        self.engine().state.counters.snapshot(&self.engine().layout)
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator")
            .field("layout", &self.layout())
            .field("node", &self.node())
            .finish_non_exhaustive()
    }
}

// The compiler cannot see into the lease. A panic in a user's store leaves it in a valid state.
impl RefUnwindSafe for Inner {}
