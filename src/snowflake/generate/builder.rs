//! A generator's settings, and their checks.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::time::Duration;

use super::generator::Generator;
use super::node_source::{NodeControl, NodeSource};
use super::per_core::PerCore;
use crate::clock::{ClockChoice, ClockSource, clock_setters};
use crate::engine::{Engine, Grant, Rules, Slot, State, registry};
use crate::error::Error;
use crate::os::{self, Shared};
use crate::snowflake::value::{Layout, Snowflake};
use crate::timestamp::Timestamp;

const LONGEST_LEAD: Duration = Duration::from_secs(3600);
const DEFAULT_WAIT: Duration = Duration::from_secs(2);

/// The settings of a [`Generator`], from [`Generator::builder`].
///
/// Only the node is required. Either set a fixed [`node`](Self::node) that no other process uses,
/// or let the generator `lease` one from a store, as [Deployment](crate::manual::deployment)
/// describes. The other settings choose the [layout](Self::layout) and the clock, and say what
/// happens [when a tick is used up or the clock steps](crate::manual::hot_path). The setters never
/// fail: [`build`](Self::build) checks all the settings together.
///
/// ```
/// use std::time::Duration;
/// use coreflake::{Generator, Layout};
///
/// let ids = Generator::builder()
///     .layout(Layout::DISCORD)
///     .datacenter(1)
///     .worker(2)
///     .max_lead(Duration::from_millis(50))
///     .build()?;
/// assert_eq!(ids.node(), 34);
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    layout: Layout,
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

    /// Sets a fixed node: the number that tells this process's IDs from those of all others. No
    /// other process may use it at the same time. There is no default, since a guess could clash.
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
    /// comes back as time passes without calls.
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
    /// Until the clock passes that time, a restart with the same `id` repeats IDs. So look up the
    /// greatest stored ID at each start, or lease the node.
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

    /// Builds a set of `count` generators: on the fixed node and those that follow it, or on any
    /// that the lease can get. Like [`build`](Self::build), it may wait for up to one tick in all.
    ///
    /// # Errors
    /// If `count` is 0, or as [`build`](Self::build) for any of the nodes.
    pub fn build_per_core(self, count: u32) -> Result<PerCore, Error> {
        let (fixed, max) = (self.fixed_node()?, self.layout.max_node());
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

    /// Sleeps until the system's clock shows `time`, but for no more than one tick.
    fn wait_until(&self, time: Option<Timestamp>) {
        if let Some(time) = time {
            os::sleep(time.to_wall().saturating_sub(os::wall()).min(self.layout.tick()));
        }
    }

    fn fixed_node(&self) -> Result<Option<u32>, Error> {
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
    fn build_node(&self, node: Option<u32>) -> Result<(Generator, Option<Timestamp>), Error> {
        let (mut engine, usable_from) = self.engine(node)?;
        let control = || NodeControl::new(engine.clone(), self.layout);
        let lease = self.node_source.as_ref().map(|source| source.claim(control(), node));
        let lease = lease.transpose()?;
        engine.renewer = lease.as_ref().map(|lease| lease.renewer());
        Ok((Generator::from_parts(engine, self.layout, lease), usable_from))
    }

    /// With a node source, the engine can issue nothing until the source has granted it a node.
    fn engine(&self, node: Option<u32>) -> Result<(Engine, Option<Timestamp>), Error> {
        let (layout, rules) = (self.layout.bits, self.rules()?);
        let floor = self.floor(node, rules)?;
        let clock = ClockSource::start(&self.clock)?;
        layout.checked_tick_at(clock.true_now())?;
        let unshared = |grant| Shared::new(State::new(grant, Slot(0))).map(|state| (state, None));
        let (state, usable_from) = match node {
            _ if self.node_source.is_some() => unshared(Grant::new(&layout, 0, 0))?,
            Some(node) if clock.is_system() => registry::state_of(node, &layout, rules, &clock)?,
            Some(node) => unshared(Grant::unlimited(&layout, node))?,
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
        Ok((Engine::new(state, clock, layout, rules, max_wait), usable_from))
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
        let (parts, end) = (self.layout.decode(id), rules.end_of(self.layout.tick_of(id)));
        // Another node's ID says nothing of how much of its tick this node has used.
        let unused = if Some(parts.node()) == node {
            self.layout.bits.sequence.max() - u64::from(parts.sequence())
        } else {
            0
        };
        Ok(Some(Slot(end.0 - unused)))
    }
}
