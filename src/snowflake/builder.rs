//! A generator's settings, and their checks.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::time::Duration;

use super::generator::Generator;
use super::id::Snowflake;
use super::issuer::Issuer;
use super::layout::Layout;
use super::node_source::NodeSource;
use super::per_core::PerCore;
use super::registry;
use super::state::{Grant, State};
use super::step::{Rules, Slot};
use crate::clock::{Clock, ClockChoice, Source};
use crate::error::Error;
use crate::os::Shared;

const LONGEST_LEAD: Duration = Duration::from_secs(3600);
const DEFAULT_WAIT: Duration = Duration::from_secs(2);

/// The settings of a [`Generator`]. Only the node, or a lease for one, is required.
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

    /// The number that tells this process's IDs from all others'. It is never guessed.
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

    /// Takes the time from a word that a background thread updates, which is the fastest clock.
    ///
    /// An ID's time then lags by as long as that thread waits for a core. There is one thread for
    /// the process, and it sleeps while calls are few.
    #[cfg(feature = "std")]
    pub fn cached_clock(self) -> Self {
        Self { clock: ClockChoice::Cached, ..self }
    }

    /// Takes the time from a clock of your own, such as a [`ManualClock`](crate::ManualClock).
    ///
    /// The generator then stands alone: another that is built for the same node repeats its IDs.
    pub fn clock(self, clock: impl Clock) -> Self {
        Self { clock: ClockChoice::Callers(Arc::new(clock)), ..self }
    }

    /// Lets a burst borrow IDs from up to this far in the future, rather than wait.
    ///
    /// It is rounded down to whole ticks, and is at most an hour. The default is zero. A restarted
    /// process begins this far ahead, in case the last one had borrowed it all.
    pub fn max_lead(self, max_lead: Duration) -> Self {
        Self { max_lead, ..self }
    }

    /// Fails calls while the clock is further than this behind the last ID, the lead aside.
    ///
    /// By default there is no limit, and IDs keep flowing through any step back.
    pub fn max_rollback(self, max_rollback: Duration) -> Self {
        Self { max_rollback: Some(max_rollback), ..self }
    }

    /// The deadline of a call that waits. The default is two seconds plus two ticks.
    pub fn max_wait(self, max_wait: Duration) -> Self {
        Self { max_wait: Some(max_wait), ..self }
    }

    /// Issues only IDs above `id`, to take a node over from another system.
    ///
    /// An `id` from the future has the effect of a clock that went back. Until the clock passes
    /// it, a restart with the same `id` repeats IDs: look the greatest up at each start, or lease
    /// the node.
    pub fn after(self, id: Snowflake) -> Self {
        Self { after: Some(id), ..self }
    }

    #[cfg(feature = "std")]
    pub(crate) fn node_source(self, source: Arc<dyn NodeSource>) -> Self {
        Self { node_source: Some(source), ..self }
    }

    /// Builds the generator. On the system clock, the first build of a given node waits up to one
    /// tick, which makes an immediate restart safe.
    ///
    /// # Errors
    /// If a setting is missing or out of range, the clock is outside the layout's time, or a lease
    /// cannot be had.
    pub fn build(self) -> Result<Generator, Error> {
        self.build_node(self.given_node()?)
    }

    /// Builds `count` generators: on the given node and those that follow it, or on any that the
    /// lease can get.
    ///
    /// # Errors
    /// If `count` is 0, or as [`build`](Self::build) for any of the nodes.
    pub fn build_per_core(self, count: u32) -> Result<PerCore, Error> {
        let (given, max) = (self.given_node()?, self.layout.max_node());
        let first = given.unwrap_or(0);
        if count.saturating_sub(1) > max - first {
            return Err(Error::setting(format_args!(
                "{count} nodes from node {first} are out of range: the layout allows 0 to {max}"
            )));
        }
        let generators =
            (0..count).map(|offset| self.build_node(given.map(|first| first + offset)));
        PerCore::new(generators.collect::<Result<Vec<_>, _>>()?)
    }

    fn given_node(&self) -> Result<Option<u32>, Error> {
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

    fn build_node(&self, node: Option<u32>) -> Result<Generator, Error> {
        let issuer = self.issuer(node)?;
        let tenure =
            self.node_source.as_ref().map(|source| source.supply(&issuer, node)).transpose()?;
        Ok(Generator::from_parts(issuer, tenure))
    }

    /// With a node source, it can issue nothing until the source has published a grant.
    pub(crate) fn issuer(&self, node: Option<u32>) -> Result<Issuer, Error> {
        let (layout, rules) = (self.layout, self.rules()?);
        let floor = self.floor(node, rules)?;
        let clock = Source::start(&self.clock)?;
        layout.checked_tick_at(clock.true_now())?;
        let alone = |grant| Shared::new(State::new(grant, Slot(0)));
        let state = match node {
            _ if self.node_source.is_some() => alone(Grant::new(&layout, 0, 0))?,
            Some(node) if clock.is_system() => registry::state_of(node, &layout, rules, &clock)?,
            Some(node) => alone(Grant::for_ever(&layout, node))?,
            None => {
                let max = layout.max_node();
                return Err(Error::setting(format_args!(
                    "node is not set: give one from 0 to {max} that no other process uses, or lease one"
                )));
            }
        };
        if let Some(floor) = floor {
            state.raise(floor);
        }
        let max_wait = self.max_wait.unwrap_or(DEFAULT_WAIT + layout.span_of(2));
        Ok(Issuer { state, owner: clock.process.generation(), clock, layout, rules, max_wait })
    }

    fn rules(&self) -> Result<Rules, Error> {
        if self.max_lead > LONGEST_LEAD {
            return Err(Error::setting(format_args!(
                "max_lead {:?} is out of range: 0s to {LONGEST_LEAD:?} is allowed",
                self.max_lead
            )));
        }
        Ok(Rules {
            per_tick: self.layout.ids_per_tick(),
            max_lead: self.layout.ticks_in(self.max_lead),
            max_rollback: self.max_rollback.map_or(u64::MAX, |limit| self.layout.ticks_in(limit)),
        })
    }

    /// The slot that `after` uses up.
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
            self.layout.sequence.max() - u64::from(parts.sequence())
        } else {
            0
        };
        Ok(Some(Slot(end.0 - unused)))
    }
}
