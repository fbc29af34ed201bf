//! The interface between a generator and its lease, so that neither sees the inside of the other.
//!
//! The builder asks a [`NodeSource`] for a node, and hands it a [`NodeControl`] with which to steer
//! the generator. In return it gets a [`NodeLease`], which the generator keeps.

// Leases need `std`, and without them nothing uses this interface.
#![cfg_attr(not(feature = "std"), allow(dead_code))]

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::fmt::Debug;
use core::time::Duration;

use super::layout::Layout;
use crate::clock::{ClockSource, Offset};
use crate::engine::{Engine, Grant, Renewer, Slot};
use crate::error::Error;
use crate::timestamp::Timestamp;

/// The settings of a lease, as the builder sees them.
pub(crate) trait NodeSource: Debug + Send + Sync {
    /// Gets a node, which must be `node` if that is set, and grants it through `control`.
    fn claim(&self, control: NodeControl, node: Option<u32>) -> Result<Box<dyn NodeLease>, Error>;
}

/// A lease, as its generator sees it. It is dropped with the generator's last clone.
pub(crate) trait NodeLease: Send + Sync {
    fn control(&self) -> &NodeControl;
    /// What the generator's waiting calls ask for a renewal.
    fn renewer(&self) -> Arc<dyn Renewer>;
    fn status(&self) -> Status;
    #[cfg(feature = "metrics")]
    fn report_metrics(&self);
    fn renew(&self) -> Result<(), Error>;
    fn release(&self) -> Result<(), Error>;
    /// Stops issuing and renewing, and leaves the node's record as it is.
    fn abandon(&self);
    /// Hands the node back after all. If that fails, the node comes free at its mark.
    fn release_abandoned(&self);
}

/// The state of a lease, from [`Generator::lease_status`](crate::Generator::lease_status). It suits a readiness probe.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(not(feature = "std"), allow(unreachable_pub))]
pub struct Status {
    /// The node in the generator's IDs. It changes once in a young namespace, and if the node is lost.
    pub node: u32,
    /// How long IDs would flow without another renewal. It is zero once the lease has
    /// expired or was released.
    pub time_left: Duration,
    /// How far the node's time is ahead of the clock. More than a few seconds means that the clock
    /// is behind, or was ahead for a while.
    pub lead: Duration,
    /// Why the latest renewal failed, or the clash that it found. `None` if all is well.
    pub last_error: Option<Error>,
    /// How many renewals the store has confirmed.
    pub renewals: u64,
    /// How many attempts to renew have failed.
    pub failures: u64,
    /// How many times the generator has lost its node and taken another.
    pub node_changes: u64,
    /// How many times another process was found on the node, so that IDs may have been repeated.
    pub clashes: u64,
}

/// A generator, as its lease sees it. A *mark* here is the last millisecond of a tick.
#[derive(Clone)]
pub(crate) struct NodeControl {
    engine: Engine,
    layout: Layout,
}

impl NodeControl {
    pub(crate) fn new(engine: Engine, layout: Layout) -> Self {
        Self { engine, layout }
    }

    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    pub(crate) fn clock(&self) -> &ClockSource {
        &self.engine.clock
    }

    pub(crate) fn max_lead(&self) -> Duration {
        self.engine.layout.span_of(self.engine.rules.max_lead)
    }

    pub(crate) fn max_wait(&self) -> Duration {
        self.engine.max_wait
    }

    #[cfg(feature = "metrics")]
    pub(crate) fn stats(&self) -> crate::engine::Stats {
        self.engine.state.counters().snapshot(&self.engine.layout)
    }

    /// Whether this process is a forked child of the one that built the generator.
    pub(crate) fn is_inherited(&self) -> bool {
        self.engine.is_inherited()
    }

    /// The time that the generator has reached: the clock's, or the last ID's if that is later.
    /// It is `None` once the generator is closed.
    pub(crate) fn position(&self) -> Option<Timestamp> {
        Some(self.last_used()?.max(self.clock().true_now()))
    }

    /// The start of the last tick that was used or skipped, or `None` once the generator is closed.
    pub(crate) fn last_used(&self) -> Option<Timestamp> {
        Some(self.engine.layout.start_of(self.engine.rules.tick_of(self.engine.state.last()?)))
    }

    /// The mark that ends the tick of `time`, or the nearest one that the layout has.
    pub(crate) fn mark_at(&self, time: Timestamp) -> Timestamp {
        self.engine.layout.end_of(self.engine.layout.nearest_tick(time))
    }

    /// The first millisecond of the tick of `time`.
    pub(crate) fn start_of_tick(&self, time: Timestamp) -> Timestamp {
        self.engine.layout.start_of(self.engine.layout.nearest_tick(time))
    }

    /// The node that calls now use.
    pub(crate) fn node(&self) -> u32 {
        self.engine.state.grant_in_use().node(&self.engine.layout)
    }

    /// The mark up to which calls may go on.
    pub(crate) fn mark(&self) -> Timestamp {
        let layout = &self.engine.layout;
        layout.end_of(self.engine.state.grant().last_tick(layout))
    }

    /// Lets calls use `node` up to `mark`. The store must have recorded that mark already.
    pub(crate) fn grant(&self, node: u32, mark: Timestamp) {
        self.engine.state.publish(self.grant_of(node, mark));
    }

    /// Takes the rest of the grant back, because another process is using the node.
    pub(crate) fn end_grant(&self) {
        let node = self.engine.state.grant().node(&self.engine.layout);
        let end = self.position().map_or(self.mark(), |position| position.min(self.mark()));
        self.grant(node, end);
        self.skip_past(end);
    }

    /// Like `grant`, for another node than the one in use. Calls take it up with their next tick. The
    /// generator must have skipped past the node's previous mark, and finished any earlier move.
    #[cfg(feature = "std")]
    pub(crate) fn begin_move(&self, node: u32, mark: Timestamp) {
        self.engine.state.begin_move(self.grant_of(node, mark));
    }

    /// Whether the move is over. This finishes it if that takes no ID away from a call.
    #[cfg(feature = "std")]
    pub(crate) fn try_finish_move(&self) -> bool {
        self.engine.try_finish_move()
    }

    /// Stops calls from using the old node, though they may then have to wait for the next tick. It
    /// returns a mark that no ID of the old node exceeds.
    #[cfg(feature = "std")]
    pub(crate) fn finish_move_now(&self) -> Timestamp {
        self.mark_of(self.engine.finish_move_now())
    }

    fn grant_of(&self, node: u32, mark: Timestamp) -> Grant {
        Grant::new(&self.engine.layout, node, self.engine.layout.nearest_tick(mark))
    }

    /// The mark of the tick of `last`, or the Unix epoch if no slot was ever used or skipped.
    fn mark_of(&self, last: Slot) -> Timestamp {
        match last {
            Slot(0) => Timestamp::UNIX_EPOCH,
            _ => self.engine.layout.end_of(self.engine.rules.tick_of(last)),
        }
    }

    /// Whether calls fail because the wall clock has jumped since `trust_clock`. It is never so on a
    /// user's clock.
    pub(crate) fn has_clock_jumped(&self) -> bool {
        self.engine.has_clock_jumped()
    }

    /// Like `has_clock_jumped`, but a step back counts too, though it fails no call.
    #[cfg(feature = "std")]
    pub(crate) fn has_clock_stepped(&self) -> bool {
        self.engine.has_clock_stepped()
    }

    /// Notes that the store has confirmed the grant, in a request that began after `offset` was read.
    /// The lease lasts `until` that monotonic time. Any change to the grant must come before this.
    pub(crate) fn trust_clock(&self, offset: Offset, until: Duration) {
        self.engine.state.trust_offset(offset, until);
    }

    /// Makes every later ID come after the tick of `time`.
    pub(crate) fn skip_past(&self, time: Timestamp) {
        self.engine.skip_past(time);
    }

    /// Stops all issuing for good. It returns the mark of the last tick that was used or skipped.
    pub(crate) fn close(&self) -> Timestamp {
        self.mark_of(self.engine.state.close())
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.engine.state.last().is_none()
    }
}
