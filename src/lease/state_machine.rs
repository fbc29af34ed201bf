//! The life of one lease: claim a node, extend the lease, change node if it is lost, and release.
//!
//! There is no thread and no lock here, so tests can drive each step themselves.

use alloc::string::String;
use alloc::sync::Arc;
use core::ops::RangeInclusive;
use core::time::Duration;

use super::contract::namespace::{Name, Namespace, check_within};
use super::contract::store::{Claim, Claimed, Hold, Store, Token};
use super::events::event;
use crate::error::{Error, ErrorKind};
use crate::snowflake::node_source::NodeControl;
use crate::timestamp::Timestamp;

const RENEWALS_PER_LEASE: u32 = 6;
/// On a change of node, the IDs' time jumps ahead to the old mark. So the change is put off until
/// that mark is at most this far away.
const LONGEST_SKIP: Duration = Duration::from_secs(1);

/// A lease's settings, after they were checked against the generator's.
pub(super) struct CheckedSettings {
    pub(super) store: Arc<dyn Store>,
    pub(super) name: Name,
    /// What to record if the namespace does not exist yet.
    pub(super) proposed: Namespace,
    /// The namespace's nodes, if the user set them.
    pub(super) stated_nodes: Option<RangeInclusive<u32>>,
    /// The nodes to pick from, if they are not all of the namespace's.
    pub(super) wanted: Option<RangeInclusive<u32>>,
    pub(super) holder: String,
    pub(super) time: Duration,
}

enum Phase {
    /// No node is held: none was claimed yet, or it was lost or released.
    NoNode,
    /// A claim for one specific node got no reply. If it did reach the store, no second claim for
    /// that node can succeed, so the next step tries to extend this one.
    Unanswered(Claim),
    Holding {
        hold: Hold,
        /// The node's mark before our claim. A release never goes below it.
        previous_mark: Timestamp,
        /// The monotonic time just before the last request that the store acknowledged.
        renewed_at: Duration,
    },
}

/// What a step did. In each case, a node is now held.
pub(super) enum Step {
    NothingDue,
    /// The lease was extended, or a node was claimed that is the first or the same as the last.
    Renewed,
    ChangedNode,
}

pub(super) struct StateMachine {
    control: NodeControl,
    settings: CheckedSettings,
    phase: Phase,
    /// The mark up to which the generator may issue, or the Unix epoch before the first claim.
    mark: Timestamp,
}

impl StateMachine {
    pub(super) fn new(control: NodeControl, settings: CheckedSettings) -> Self {
        Self { control, settings, phase: Phase::NoNode, mark: Timestamp::UNIX_EPOCH }
    }

    pub(super) fn control(&self) -> &NodeControl {
        &self.control
    }

    pub(super) fn settings(&self) -> &CheckedSettings {
        &self.settings
    }

    pub(super) fn renewal_interval(&self) -> Duration {
        self.settings.time / RENEWALS_PER_LEASE
    }

    /// Does whatever is due, which is mostly nothing.
    pub(super) fn step(&mut self) -> Result<Step, Error> {
        let position = self.control.position().ok_or(Error::lease_released())?;
        let next_mark = self.control.mark_at(position.saturating_add(self.settings.time));
        let (started, interval) = (self.control.clock().monotonic(), self.renewal_interval());

        if let Phase::Holding { hold, renewed_at, .. } = &mut self.phase {
            // The second test keeps the holder live in the store while the wall clock is behind.
            let is_due = next_mark.saturating_duration_since(self.mark) >= interval
                || started.abs_diff(*renewed_at) >= interval;
            if !is_due {
                return Ok(Step::NothingDue);
            }
            let node = hold.node;
            if self.settings.store.extend(hold, next_mark)? {
                *renewed_at = started;
                self.grant(node, next_mark.max(self.mark));
                event!(debug, node, "extended the lease");
                return Ok(Step::Renewed);
            }
            self.phase = Phase::NoNode;
            event!(warn, node, "lost the node to another holder");
        }
        let longest_skip = LONGEST_SKIP.min(interval).min(self.control.max_rollback());
        if self.mark.saturating_duration_since(position) > longest_skip {
            return Err(Error::new(
                ErrorKind::LeaseExpired,
                format_args!(
                    "the store gave the node to another holder; a new one is claimed at {}",
                    self.mark
                ),
            ));
        }
        self.claim(next_mark, started)
    }

    fn claim(&mut self, mark: Timestamp, started: Duration) -> Result<Step, Error> {
        let (hold, previous_mark) = match self.adopt_unanswered(mark)? {
            Some(adopted) => adopted,
            None => self.request(mark)?,
        };
        let (old_node, is_first) = (self.control.granted().0, self.mark == Timestamp::UNIX_EPOCH);
        // The skip must come before the grant. Skipping past the node's previous mark keeps us off
        // the IDs of its earlier holders. Skipping past our own old mark keeps our IDs in order:
        // calls that loaded the old grant then find that it does not cover their tick.
        self.control.skip_past(self.mark.max(previous_mark));
        self.grant(hold.node, mark);
        event!(info, node = hold.node, namespace = %hold.namespace, %mark, "claimed a node");
        let node = hold.node;
        self.phase = Phase::Holding { hold, previous_mark, renewed_at: started };
        if is_first || node == old_node {
            return Ok(Step::Renewed);
        }
        event!(warn, from = old_node, to = node, "changed the node");
        Ok(Step::ChangedNode)
    }

    /// Asks the store for a node up to `mark`. It returns the hold and the node's previous mark.
    fn request(&mut self, mark: Timestamp) -> Result<(Hold, Timestamp), Error> {
        let claim = Claim {
            namespace: self.settings.name.clone(),
            candidates: self.candidates()?,
            holder: self.settings.holder.clone(),
            token: Token::fresh()?,
            now: self.control.clock().true_now().min(mark),
            mark,
            lease_time: self.settings.time,
        };
        match self.settings.store.claim(&claim) {
            Ok(Claimed::Granted { node, previous_mark })
                if claim.candidates.contains(&node) && previous_mark < mark =>
            {
                Ok((Hold::of(&claim, node), previous_mark))
            }
            Ok(Claimed::Busy { earliest_mark }) => Err(no_free_node(&claim, earliest_mark)),
            Ok(wrong) => Err(Error::new(
                ErrorKind::StoreRefused,
                format_args!("the store answered {claim:?} with {wrong:?}"),
            )),
            Err(error) => {
                let is_for_one_node = claim.candidates.start() == claim.candidates.end();
                self.phase = if is_for_one_node { Phase::Unanswered(claim) } else { Phase::NoNode };
                Err(error)
            }
        }
    }

    /// Like `request`, but by extending an unanswered claim, if that did reach the store. Only the
    /// lost reply knew the previous mark. It lay before the claim's `now`, so that stands in for it.
    fn adopt_unanswered(&self, mark: Timestamp) -> Result<Option<(Hold, Timestamp)>, Error> {
        let claim = match &self.phase {
            Phase::Unanswered(claim) if claim.now < mark => claim,
            _ => return Ok(None),
        };
        let hold = Hold::of(claim, *claim.candidates.start());
        Ok(self.settings.store.extend(&hold, mark)?.then_some((hold, claim.now)))
    }

    /// Opens the namespace, checks it against the settings, and returns the nodes to pick from.
    fn candidates(&self) -> Result<RangeInclusive<u32>, Error> {
        let CheckedSettings { store, name, proposed, stated_nodes, wanted, .. } = &self.settings;
        let recorded = store.open(name, proposed)?;
        if recorded.layout != proposed.layout {
            return Err(Error::setting(format_args!(
                "layout {} is not allowed: namespace {name} has layout {}",
                proposed.layout, recorded.layout
            )));
        }
        check_within(&recorded.nodes, "the layout", &(0..=recorded.layout.max_node()))?;
        for nodes in [stated_nodes, wanted].into_iter().flatten() {
            check_within(nodes, format_args!("namespace {name}"), &recorded.nodes)?;
        }
        Ok(wanted.clone().unwrap_or(recorded.nodes))
    }

    /// The store must have acknowledged `mark`.
    fn grant(&mut self, node: u32, mark: Timestamp) {
        self.control.grant(node, mark);
        self.mark = mark;
    }

    /// Stops all issuing, and hands the unused time back. After an error it can be called again.
    pub(super) fn release(&mut self) -> Result<(), Error> {
        // Closing tells us exactly what was issued. Merely looking could miss a call under way.
        let used = self.control.close();
        let Phase::Holding { hold, previous_mark, .. } = &self.phase else { return Ok(()) };
        let mark = used.map_or(*previous_mark, |used| used.min(self.mark).max(*previous_mark));
        self.settings.store.release(hold, mark)?;
        event!(info, node = hold.node, %mark, "released the node");
        self.phase = Phase::NoNode;
        Ok(())
    }
}

fn no_free_node(claim: &Claim, earliest_mark: Timestamp) -> Error {
    let (first, last, name) = (claim.candidates.start(), claim.candidates.end(), &claim.namespace);
    Error::new(
        ErrorKind::NoFreeNode,
        format_args!(
            "no node from {first} to {last} is free in namespace {name}: the earliest may come free after {earliest_mark}"
        ),
    )
}
