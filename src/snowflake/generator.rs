//! The generator that threads share.

use alloc::sync::Arc;
use core::fmt;
use core::panic::RefUnwindSafe;

use super::block::Block;
use super::builder::Builder;
use super::handle::Handle;
use super::id::Snowflake;
use super::issuer::Issuer;
use super::layout::Layout;
use super::node_source::Tenure;
use super::stats::Stats;
use super::wait::IfExhausted;
use crate::error::Error;

/// Issues the Snowflakes of one node, to any number of threads, without a lock.
///
/// Clones share their state. So do generators that are built again for the same layout and node,
/// so building one for each request is safe.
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
    issuer: Issuer,
    #[cfg_attr(not(feature = "std"), allow(dead_code))]
    tenure: Option<Tenure>,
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

    /// Starts on a generator with other settings.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn from_parts(issuer: Issuer, tenure: Option<Tenure>) -> Self {
        Self(Arc::new(Inner { issuer, tenure }))
    }

    #[inline]
    pub(crate) fn issuer(&self) -> &Issuer {
        &self.0.issuer
    }

    #[cfg(feature = "std")]
    pub(crate) fn tenure(&self) -> Option<&(dyn core::any::Any + Send + Sync)> {
        self.0.tenure.as_deref()
    }

    /// The next ID. If this tick has none left, it sleeps until the next.
    ///
    /// # Errors
    /// [`TimedOut`](crate::ErrorKind::TimedOut) after [`max_wait`](Builder::max_wait), or any error of
    /// [`try_next_id`](Self::try_next_id) that waiting does not cure.
    #[inline]
    pub fn next_id(&self) -> Result<Snowflake, Error> {
        self.issuer().next(IfExhausted::Wait)
    }

    /// The next ID, without waiting.
    ///
    /// # Errors
    /// [`Exhausted`](crate::ErrorKind::Exhausted), with the time to [retry after](Error::retry_after);
    /// [`ClockWentBack`](crate::ErrorKind::ClockWentBack) if you set a
    /// [`max_rollback`](Builder::max_rollback); [`TimeOutOfRange`](crate::ErrorKind::TimeOutOfRange) once
    /// the layout has run out; [`LeaseExpired`](crate::ErrorKind::LeaseExpired) and its kin if the
    /// node is leased.
    #[inline]
    pub fn try_next_id(&self) -> Result<Snowflake, Error> {
        self.issuer().next(IfExhausted::Fail)
    }

    /// From 1 to `count` IDs of one tick, for the price of one. It waits as
    /// [`next_id`](Self::next_id) does.
    ///
    /// ```
    /// let ids = coreflake::Generator::new(7)?;
    /// let mut batch = Vec::new();
    /// while batch.len() < 10_000 {
    ///     batch.extend(ids.reserve(10_000 - batch.len())?);
    /// }
    /// # Ok::<(), coreflake::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `count` is 0, or as [`next_id`](Self::next_id).
    #[inline]
    pub fn reserve(&self, count: usize) -> Result<Block, Error> {
        IfExhausted::Wait.follow(self.issuer(), self.try_reserve(count), || self.try_reserve(count))
    }

    /// [`reserve`](Self::reserve), without waiting.
    ///
    /// # Errors
    /// If `count` is 0, or as [`try_next_id`](Self::try_next_id).
    #[inline]
    pub fn try_reserve(&self, count: usize) -> Result<Block, Error> {
        let issuer = self.issuer();
        issuer.try_reserve(issuer.clock.now(), Error::check_count(count)?).map(Block)
    }

    /// A faster way in for one thread.
    pub fn handle(&self) -> Handle {
        Handle::new(self.clone())
    }

    /// The layout of this generator's IDs.
    pub fn layout(&self) -> Layout {
        self.issuer().layout
    }

    /// The node in this generator's IDs. A leased one changes if it is lost.
    pub fn node(&self) -> u32 {
        self.issuer().state.grant().node(&self.layout())
    }

    /// How often the node has left the fast path.
    pub fn stats(&self) -> Stats {
        self.issuer().state.counters.snapshot(&self.layout())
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

// The tenure is opaque, but a lease is sound between any two of its calls to a store.
impl RefUnwindSafe for Inner {}
