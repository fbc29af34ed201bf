//! The generator that threads share, with its builder and the blocks that it reserves.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::iter::FusedIterator;
use core::panic::RefUnwindSafe;
use core::time::Duration;

use super::fixed_node;
use super::id::Snowflake;
use super::layout::Layout;
use super::node_source::{NodeControl, NodeLease, NodeSource};
use crate::clock::{ClockChoice, ClockSource, clock_setters};
use crate::engine::{Engine, Grant, IfExhausted, RawBlock, Rules, Slot, State, Stats, batch};
use crate::error::Error;
use crate::os;
use crate::timestamp::Timestamp;

const LONGEST_LEAD: Duration = Duration::from_secs(3600);
const DEFAULT_WAIT: Duration = Duration::from_secs(2);

/// Makes [`Snowflake`] IDs for any number of threads, without a lock.
///
/// Each ID holds the current tick, this generator's node and a sequence, which the crate's
/// [terms](crate::manual::guarantees#terms) explain. The IDs strictly increase, across all the threads that use the
/// generator.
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
/// The [guide](crate::manual::guide#which-call) covers handles, clocks and errors, and
/// [Guarantees](crate::manual::guarantees) lists what is promised and where that ends.
///
/// ```
/// # let ids = coreflake::Generator::new(7)?;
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
    /// The node is [fixed](Builder::node), so you must see that no other process uses it.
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
    /// If a lease has run out or the wall clock has jumped, as after a suspend, this wakes the renewal
    /// thread and waits for it. If the last renewal failed, it waits only in the first `max_wait` after a jump.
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
    /// # let ids = coreflake::Generator::new(7)?;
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
    /// # let ids = coreflake::Generator::new(7)?;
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

    /// The layout of this generator's IDs.
    pub fn layout(&self) -> Layout {
        self.0.layout
    }

    /// The node in this generator's IDs. A leased node can change: once in a
    /// [young namespace](crate::manual::deployment#which-node-a-claim-takes), and whenever it is lost.
    pub fn node(&self) -> u32 {
        self.engine().state.grant_in_use().node(&self.engine().layout)
    }

    /// How often this node has run out of IDs, waited, or seen its clock go back.
    pub fn stats(&self) -> Stats {
        self.engine().state.counters().snapshot(&self.engine().layout)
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

/// The settings of a [`Generator`], from [`Generator::builder`].
///
/// Only the node is required. Either set a fixed [`node`](Self::node) that no other process uses,
/// or let the generator `lease` one from a store, as [Deployment](crate::manual::deployment)
/// describes. The other settings choose the [layout](Self::layout) and the clock, and say what
/// happens [when a tick is used up or the clock steps](crate::manual::guide#when-a-snowflake-must-wait). The setters never
/// fail: [`build`](Self::build) checks all the settings together.
///
/// ```
/// use std::time::Duration;
/// use coreflake::lease::Lease;
/// use coreflake::{Generator, Layout};
///
/// # let store = coreflake::lease::MemoryStore::new();
/// let ids = Generator::builder()
///     .layout(Layout::DISCORD)
///     .lease(Lease::new(store))
///     .max_lead(Duration::from_millis(50))
///     .build()?;
/// assert_eq!(ids.layout(), Layout::DISCORD);
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    pub(super) layout: Layout,
    node: Option<u32>,
    datacenter: Option<u32>,
    worker: Option<u32>,
    clock: ClockChoice,
    max_lead: Duration,
    max_rollback: Option<Duration>,
    max_wait: Option<Duration>,
    after: Option<Snowflake>,
    node_source: Option<Arc<dyn NodeSource>>,
}

impl Builder {
    /// The layout of the IDs. The default is [`Layout::TWITTER`].
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// Sets a fixed [node](crate::manual::guarantees#terms), which no other process may use at the same time.
    /// There is no default, since a guess could clash. If you cannot be sure of that rule, lease the node.
    ///
    /// On Linux, [a shared file](crate::manual::guarantees#a-fixed-node-on-one-linux-host) catches some
    /// breaches of the rule on one host. It does not reach into other containers, so do not rely on it.
    pub fn node(self, node: u32) -> Self {
        Self { node: Some(node), ..self }
    }

    /// With [`worker`](Self::worker), another way to give the node.
    pub fn datacenter(self, datacenter: u32) -> Self {
        Self { datacenter: Some(datacenter), ..self }
    }

    /// With [`datacenter`](Self::datacenter), another way to give the node.
    pub fn worker(self, worker: u32) -> Self {
        Self { worker: Some(worker), ..self }
    }

    clock_setters! {
        /// Such a generator shares its state only with its clones. A second one that you build for
        /// the same node repeats its IDs.
    }

    /// Lets a burst borrow IDs from up to this far in the future, rather than wait.
    ///
    /// The lead is rounded down to whole ticks, and is at most an hour. The default is zero.
    ///
    /// On a fixed node, a new process starts this far ahead of the clock, because the process
    /// before it may have borrowed the whole lead. The lead therefore starts out used up, and only
    /// comes back as time passes without calls. Processes that share a node each have their own
    /// setting, and one with a smaller lead takes the others' for a clock that went back.
    pub fn max_lead(self, max_lead: Duration) -> Self {
        Self { max_lead, ..self }
    }

    /// Makes calls fail while the clock is more than this far behind the time of the last ID. Time
    /// that was borrowed within [`max_lead`](Self::max_lead) does not count.
    ///
    /// By default there is no limit, and IDs keep flowing through any step back.
    pub fn max_rollback(self, max_rollback: Duration) -> Self {
        Self { max_rollback: Some(max_rollback), ..self }
    }

    /// How long a call such as [`next_id`](Generator::next_id) may wait, for the next tick or for
    /// the renewal of its lease, before it fails.
    /// The default is two seconds plus two ticks.
    pub fn max_wait(self, max_wait: Duration) -> Self {
        Self { max_wait: Some(max_wait), ..self }
    }

    /// Issues only IDs above `id`, to take a node over from another system.
    ///
    /// If the time in `id` is in the future, the generator behaves as if the clock had gone back.
    /// Until the clock passes that time, a restart with the same `id` can repeat IDs. So look up the
    /// greatest stored ID at each start, or lease the node.
    ///
    /// The time also reaches every generator that shares a fixed node with this one. On Linux, `build`
    /// therefore fails if that would put a node which is in use more than an hour ahead of the clock.
    pub fn after(self, id: Snowflake) -> Self {
        Self { after: Some(id), ..self }
    }

    #[cfg(feature = "std")]
    pub(crate) fn node_source(self, source: Arc<dyn NodeSource>) -> Self {
        Self { node_source: Some(source), ..self }
    }

    /// Builds the generator. On the system clock, the first build for a fixed node waits up to
    /// one tick, in case a process that has just exited used the node in the current one.
    ///
    /// # Errors
    /// If a setting is missing or out of range, the clock is outside the layout's time, or a lease
    /// cannot be had.
    pub fn build(self) -> Result<Generator, Error> {
        let (generator, usable_from) = self.build_node(self.fixed_node()?)?;
        self.wait_until(usable_from);
        Ok(generator)
    }

    /// Sleeps until the system's clock shows `time`, but for no more than one tick.
    pub(super) fn wait_until(&self, time: Option<Timestamp>) {
        if let Some(time) = time {
            os::sleep(time.to_wall().saturating_sub(os::wall()).min(self.layout.tick()));
        }
    }

    pub(super) fn fixed_node(&self) -> Result<Option<u32>, Error> {
        match (self.node, self.datacenter, self.worker) {
            (Some(node), None, None) => self.layout.check_node(node).map(|()| Some(node)),
            (None, Some(datacenter), Some(worker)) => {
                self.layout.node_of(datacenter, worker).map(Some)
            }
            // A layout without node bits leaves no choice to make.
            (None, None, None) => Ok((self.layout.max_node() == 0).then_some(0)),
            (None, Some(_), None) => Err(Error::setting("worker is not set: datacenter needs it")),
            (None, None, Some(_)) => Err(Error::setting("datacenter is not set: worker needs it")),
            (Some(_), ..) => {
                Err(Error::setting("give either node, or datacenter and worker, not both"))
            }
        }
    }

    /// Also returns the time from which the generator has IDs, if that may still be to come.
    pub(super) fn build_node(
        &self,
        node: Option<u32>,
    ) -> Result<(Generator, Option<Timestamp>), Error> {
        let (mut engine, usable_from) = self.engine(node)?;
        let control = || NodeControl::new(engine.clone(), self.layout);
        let lease = self.node_source.as_ref().map(|source| source.claim(control(), node));
        let lease = lease.transpose()?;
        engine.renewer = lease.as_ref().map(|lease| lease.renewer());
        Ok((Generator::from_parts(engine, self.layout, lease), usable_from))
    }

    /// With a node source, the engine can issue nothing until the source has granted it a node.
    fn engine(&self, node: Option<u32>) -> Result<(Engine, Option<Timestamp>), Error> {
        let layout = self.layout.bits;
        let rules = self.rules()?;
        let floor = self.floor(node, rules)?;
        let clock = ClockSource::start(&self.clock)?;
        layout.checked_tick_at(clock.true_now())?;
        let (state, usable_from) = match node {
            _ if self.node_source.is_some() => (State::for_a_lease(&layout)?, None),
            Some(node) if clock.is_system() => {
                if let Some(floor) = floor {
                    fixed_node::check_floor(node, &layout, rules, floor, clock.true_now())?;
                }
                fixed_node::state_of(node, &layout, rules, &clock)?
            }
            Some(node) => (State::new(Grant::unlimited(&layout, node), Slot(0))?, None),
            None => {
                let max = self.layout.max_node();
                return Err(Error::setting(format_args!(
                    "node is not set: give one from 0 to {max} that no other process uses, or lease one"
                )));
            }
        };
        if let Some(floor) = floor {
            state.raise(floor);
        }
        let max_wait = self.max_wait.unwrap_or(DEFAULT_WAIT + layout.span_of(2));
        let mut engine = Engine::new(state, clock, layout, rules, max_wait);
        engine.watches_clock = self.node_source.is_some() && engine.clock.is_system();
        Ok((engine, usable_from))
    }

    fn rules(&self) -> Result<Rules, Error> {
        if self.max_lead > LONGEST_LEAD {
            return Err(Error::setting(format_args!(
                "max_lead {:?} is out of range: 0s to {LONGEST_LEAD:?} is allowed",
                self.max_lead
            )));
        }
        let layout = &self.layout.bits;
        let max_rollback = self.max_rollback.map_or(u64::MAX, |limit| layout.ticks_in(limit));
        Ok(Rules::new(layout.ids_per_tick(), layout.ticks_in(self.max_lead), max_rollback))
    }

    /// The last slot that the setting `after` rules out.
    fn floor(&self, node: Option<u32>, rules: Rules) -> Result<Option<Slot>, Error> {
        let Some(id) = self.after else { return Ok(None) };
        if !self.layout.contains(id) {
            return Err(Error::setting(format_args!(
                "after({id}) is too wide for layout {}",
                self.layout
            )));
        }
        let parts = self.layout.decode(id);
        let end = rules.end_of(self.layout.tick_of(id));
        // Another node's ID says nothing of how much of its tick this node has used.
        let unused = if Some(parts.node()) == node {
            self.layout.bits.sequence.max() - u64::from(parts.sequence())
        } else {
            0
        };
        Ok(Some(Slot(end.0 - unused)))
    }
}

/// Increasing IDs of one tick, from [`Generator::reserve`](crate::Generator::reserve).
///
/// A block is an iterator. Its IDs count as issued from the moment they are reserved, so those that
/// you do not take are never used. A block is not `Clone`, but `fork` copies it: if both processes
/// go on to use it, they get the same IDs.
#[derive(Debug)]
#[must_use = "the IDs of a block are lost unless it is iterated"]
pub struct Block(RawBlock);

impl Iterator for Block {
    type Item = Snowflake;

    #[inline]
    fn next(&mut self) -> Option<Snowflake> {
        self.0.pop().map(Snowflake::from_fields)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        // The length is at most the `usize` that the caller asked for.
        let len = self.0.len() as usize;
        (len, Some(len))
    }

    /// A counted loop, which the compiler can unroll.
    #[inline]
    fn fold<Sum, Add: FnMut(Sum, Snowflake) -> Sum>(mut self, start: Sum, mut add: Add) -> Sum {
        (0..self.0.len())
            .fold(start, |sum, _| add(sum, Snowflake::from_fields(self.0.pop_unchecked())))
    }
}

impl ExactSizeIterator for Block {}
impl FusedIterator for Block {}
