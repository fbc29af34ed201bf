//! The life of one lease: claim a node, extend the lease, recover if the store hands the node over
//! or loses its record, and release.
//!
//! There is no thread and no lock here, so tests can drive each step themselves.

use core::time::Duration;

use super::contract::recovery::Lapse;
use super::contract::store::{Claim, Claimed, Hold, Token};
use super::events::event;
use super::known_namespace::{Candidates, KnownNamespace};
use super::settings::CheckedSettings;
use crate::error::{Error, ErrorKind};
use crate::snowflake::node_source::NodeControl;
use crate::timestamp::Timestamp;

enum Phase {
    /// No node is held: none was claimed yet, or it was lost or released.
    NoNode,
    /// A claim for one specific node got no reply. If it did reach the store, no second claim for
    /// that node can succeed, so the next step tries to extend this one.
    Unanswered(Claim),
    Holding(Hold),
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
    namespace: KnownNamespace,
    phase: Phase,
    /// The latest mark that the store has confirmed, or the Unix epoch before the first claim.
    mark: Timestamp,
    /// The node's mark before our claim. A release never goes below it.
    previous_mark: Timestamp,
    /// The monotonic time just before the last request that the store confirmed.
    renewed_at: Duration,
    /// Whether the store has lost the record of the node that the generator is still using.
    is_record_lost: bool,
}

impl StateMachine {
    pub(super) fn new(control: NodeControl, settings: CheckedSettings) -> Self {
        Self {
            control,
            settings,
            namespace: KnownNamespace::default(),
            phase: Phase::NoNode,
            mark: Timestamp::UNIX_EPOCH,
            previous_mark: Timestamp::UNIX_EPOCH,
            renewed_at: Duration::ZERO,
            is_record_lost: false,
        }
    }

    pub(super) fn control(&self) -> &NodeControl {
        &self.control
    }

    pub(super) fn settings(&self) -> &CheckedSettings {
        &self.settings
    }

    /// Does whatever is due, which is mostly nothing.
    pub(super) fn step(&mut self) -> Result<Step, Error> {
        let position = self.control.position().ok_or(Error::lease_released())?;
        let next_mark = self.control.mark_at(position.saturating_add(self.settings.time));
        let (started, interval) =
            (self.control.clock().monotonic(), self.settings.renewal_interval());
        let offset = self.control.clock().offset();

        if let Phase::Holding(hold) = &self.phase {
            // The second test keeps the holder live in the store while the wall clock is behind.
            let is_due = next_mark.saturating_duration_since(self.mark) >= interval
                || started.abs_diff(self.renewed_at) >= interval
                || self.control.has_clock_jumped();
            if !is_due {
                return Ok(Step::NothingDue);
            }
            if self.extend(hold.clone(), next_mark, started)? {
                self.control.trust_clock(offset);
                return Ok(Step::Renewed);
            }
        }
        // Once the lease has run out, the node may have had another holder whose record is lost too.
        self.is_record_lost &= self.is_current();
        let longest_skip = self.settings.longest_skip().min(self.control.max_rollback());
        if !self.is_record_lost && self.mark.saturating_duration_since(position) > longest_skip {
            return Err(Error::new(
                ErrorKind::LeaseExpired,
                format_args!(
                    "the store gave the node to another holder; a new one is claimed at {}",
                    self.mark
                ),
            ));
        }
        self.claim(next_mark.max(self.mark), started).inspect(|_| self.control.trust_clock(offset))
    }

    /// Whether the lease has not run out, by the wall clock or by the monotonic one.
    fn is_current(&self) -> bool {
        let clock = self.control.clock();
        clock.true_now() <= self.mark
            && clock.monotonic().abs_diff(self.renewed_at) < self.settings.time
    }

    /// Returns `false`, and gives the hold up, if the store no longer has its token.
    fn extend(&mut self, hold: Hold, mark: Timestamp, started: Duration) -> Result<bool, Error> {
        let (store, node) = (&self.settings.store, hold.node);
        let has_lost = || {
            store.has_lost(&Lapse {
                hold: hold.clone(),
                mark: self.mark,
                is_recent: self.is_current(),
            })
        };
        // Once the lease has run out, the node may have gone to another holder, and our token may be
        // there only because a backup was restored. An older mark shows that, and so does a fence.
        let is_stale = !self.is_current() && has_lost()?;
        if !is_stale && store.extend(&hold, mark)? {
            if !self.is_current()
                && let Some(survey) = store.survey(&hold.namespace)?
            {
                self.check_past(survey.fence)?;
                self.control.skip_past(survey.fence);
            }
            self.grant(node, mark.max(self.mark), started);
            event!(debug, node, "extended the lease");
            return Ok(true);
        }
        if is_stale || has_lost()? {
            self.namespace.restore(&self.settings, &self.control)?;
            self.is_record_lost = true;
        } else {
            event!(warn, node, "lost the node to another holder");
        }
        self.phase = Phase::NoNode;
        Ok(false)
    }

    fn claim(&mut self, mark: Timestamp, started: Duration) -> Result<Step, Error> {
        let (old_node, is_first) = (self.control.granted().0, self.mark == Timestamp::UNIX_EPOCH);
        let mut candidates = self.namespace.candidates(&self.settings, &self.control)?;
        if self.is_record_lost {
            // Any other node may have a holder that has not noticed the loss yet.
            candidates = Candidates { nodes: old_node..=old_node, fence: Timestamp::UNIX_EPOCH };
        }
        self.check_past(candidates.fence)?;
        let (hold, previous_mark) = match self.adopt_unanswered(mark, &candidates)? {
            Some(adopted) => adopted,
            None => self.request(mark, candidates)?,
        };

        // The skip must come before the grant, and keeps us off the IDs of the node's earlier
        // holders. On a change of node it also passes our own old mark, to keep our IDs in order:
        // calls that loaded the old grant then find that it does not cover their tick.
        let node = hold.node;
        if core::mem::take(&mut self.is_record_lost) {
            self.control.skip_past(previous_mark);
            self.previous_mark = self.previous_mark.max(previous_mark);
        } else {
            self.control.skip_past(self.mark.max(previous_mark));
            self.previous_mark = previous_mark;
        }
        self.grant(node, mark, started);
        event!(info, node, namespace = %hold.namespace, %mark, "claimed a node");
        self.phase = Phase::Holding(hold);
        if is_first || node == old_node {
            return Ok(Step::Renewed);
        }
        event!(warn, from = old_node, to = node, "changed the node");
        Ok(Step::ChangedNode)
    }

    /// Asks the store for a node up to `mark`. It returns the hold and the node's previous mark.
    fn request(
        &mut self,
        mark: Timestamp,
        candidates: Candidates,
    ) -> Result<(Hold, Timestamp), Error> {
        let claim = Claim {
            namespace: self.settings.name.clone(),
            candidates: candidates.nodes,
            holder: self.settings.holder.clone(),
            token: Token::fresh()?,
            now: self.control.clock().true_now().min(mark),
            mark,
            lease_time: self.settings.time,
            is_exempt_from_fence: self.is_record_lost,
        };
        match self.settings.store.claim(&claim) {
            Ok(Claimed::Granted { node, previous_mark })
                if claim.candidates.contains(&node) && previous_mark < mark =>
            {
                Ok((Hold::new(&claim, node), previous_mark))
            }
            Ok(Claimed::Busy { .. }) if self.is_record_lost => Err(self.stop_issuing()),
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
    fn adopt_unanswered(
        &self,
        mark: Timestamp,
        candidates: &Candidates,
    ) -> Result<Option<(Hold, Timestamp)>, Error> {
        let Phase::Unanswered(claim) = &self.phase else { return Ok(None) };
        let (node, previous_mark) = (*claim.candidates.start(), claim.now.max(candidates.fence));
        if previous_mark >= mark || !candidates.nodes.contains(&node) {
            return Ok(None);
        }
        let hold = Hold::new(claim, node);
        Ok(self.settings.store.extend(&hold, mark)?.then_some((hold, previous_mark)))
    }

    fn check_past(&self, fence: Timestamp) -> Result<(), Error> {
        if fence == Timestamp::UNIX_EPOCH || fence < self.control.clock().true_now() {
            return Ok(());
        }
        let name = &self.settings.name;
        let message =
            format_args!("no node is free in namespace {name}: it is fenced until {fence}");
        Err(Error::new(ErrorKind::NoFreeNode, message))
    }

    /// Ends the grant at once, because a newcomer is using the node whose record was lost.
    fn stop_issuing(&self) -> Error {
        let (node, mark) = self.control.granted();
        let end = self.control.position().map_or(mark, |position| position.min(mark));
        self.control.grant(node, end);
        self.control.skip_past(end);
        Error::new(
            ErrorKind::NoFreeNode,
            format_args!(
                "the store lost the record of node {node}, and shows another holder there: unless that is an old record from a backup, IDs may have been repeated"
            ),
        )
    }

    /// The store must have confirmed `mark`, in a request that began at `started`.
    fn grant(&mut self, node: u32, mark: Timestamp, started: Duration) {
        self.control.grant(node, mark);
        (self.mark, self.renewed_at) = (mark, started);
    }

    /// Stops all issuing, and hands the unused time back. After an error it can be called again.
    pub(super) fn release(&mut self) -> Result<(), Error> {
        // Closing tells us exactly what was issued. Merely looking could miss a call under way.
        let used = self.control.close().unwrap_or(Timestamp::UNIX_EPOCH);
        let Phase::Holding(hold) = &self.phase else { return Ok(()) };
        let mark = used.min(self.mark).max(self.previous_mark);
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
