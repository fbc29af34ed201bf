//! Getting a node: the first one, or another after a loss.

use super::Step;
use super::context::Context;
use super::known_namespace::{Candidates, latest_mark};
use super::state::{Attempt, NodeLoss, Tenure, Unanswered};
use crate::error::{Error, ErrorKind};
use crate::lease::contract::choice::lower_half;
use crate::lease::contract::requests::{Claim, Claimed, Extension, Hold};
use crate::timestamp::Timestamp;

/// The store's answer to a claim.
pub(super) enum Answer {
    Granted(Granted),
    /// Every candidate has a holder, or a mark that is still to come.
    Busy(Error),
    /// The only candidates that the store has free are fixed nodes on this host.
    OnlyFixedNodes(Error),
}

pub(super) struct Granted {
    pub(super) hold: Hold,
    pub(super) previous_mark: Timestamp,
}

impl Context {
    /// Claims a node, and makes the generator use it.
    pub(super) fn claim(
        &mut self,
        loss: Option<NodeLoss>,
        unanswered: &mut Option<Unanswered>,
        attempt: Attempt,
    ) -> Result<(Tenure, Step), Error> {
        let old_node = self.control.node();
        let tenure = self.find_a_node(unanswered, attempt).map_err(|error| match loss {
            // A wipe can look like a lawful handover, so calls do not stay beside the other holder.
            Some(NodeLoss::ToAnotherHolder) => {
                self.control.end_grant();
                error
            }
            Some(NodeLoss::ToAFixedNode) => error.reworded(format_args!(
                "node {old_node} was taken as a fixed node on this host; {error}"
            )),
            Some(NodeLoss::RanOut) | None => error,
        })?;

        let node = tenure.hold.node;
        // The generator passes the IDs of the node's earlier holders before it gets the node.
        self.control.skip_past(tenure.previous_mark);
        let step = if loss.is_none() || node == old_node {
            self.control.grant(node, tenure.mark);
            Step::Confirmed
        } else {
            self.control.begin_move(node, tenure.mark);
            self.control.finish_move_now();
            event!(warn, from = old_node, to = node, "changed the node");
            Step::ChangedNode
        };
        self.accept_clock(attempt);
        Ok((tenure, step))
    }

    fn find_a_node(
        &mut self,
        unanswered: &mut Option<Unanswered>,
        attempt: Attempt,
    ) -> Result<Tenure, Error> {
        let candidates =
            self.namespace.open_for_claim(&self.settings, &self.control, attempt.now)?;
        let mut claim = self.new_claim(attempt.mark, &candidates)?;
        candidates.check_fence(&claim)?;

        unanswered.take_if(|earlier| !claim.candidates.contains(&earlier.hold.node));
        if let Some(Unanswered { hold, claimed_at }) = unanswered {
            // Only the lost reply knew the previous mark. That mark is older than the claim, so the
            // claim's time is a safe bound.
            let previous_mark = candidates.fence.max(*claimed_at);
            if previous_mark < claim.mark && self.adopt(hold, attempt)? {
                let granted = Granted { hold: hold.clone(), previous_mark };
                return Ok(self.new_tenure(granted, attempt, &candidates));
            }
            claim.token = hold.token_for_another_claim()?;
        }

        match self.ask(&claim) {
            Ok(Answer::Granted(granted)) => Ok(self.new_tenure(granted, attempt, &candidates)),
            Ok(Answer::Busy(error) | Answer::OnlyFixedNodes(error)) => Err(error),
            Err(error) => {
                if claim.can_be_adopted() {
                    let hold = Hold::new(&claim, *claim.candidates.start());
                    let noted =
                        unanswered.get_or_insert(Unanswered { hold, claimed_at: claim.now });
                    noted.claimed_at = noted.claimed_at.max(claim.now);
                }
                Err(error)
            }
        }
    }

    pub(super) fn new_claim(
        &self,
        mark: Timestamp,
        candidates: &Candidates,
    ) -> Result<Claim, Error> {
        let clock = self.control.clock();
        let name = self.settings.name.clone();
        let now = clock.true_now().min(mark);
        Ok(Claim {
            holder: self.settings.holder.clone(),
            mark,
            settings: Some(candidates.recorded.clone()),
            is_on_system_clock: clock.is_system(),
            ..Claim::new(name, candidates.nodes.clone(), now, self.settings.time)?
        })
    }

    pub(super) fn ask(&self, claim: &Claim) -> Result<Answer, Error> {
        match self.settings.store.claim(claim) {
            Ok(Claimed::Granted { node, previous_mark })
                if claim.candidates.contains(&node) && previous_mark < claim.mark =>
            {
                Ok(Answer::Granted(Granted { hold: Hold::new(claim, node), previous_mark }))
            }
            Ok(Claimed::Busy { earliest_mark }) => Ok(Answer::Busy(
                claim
                    .no_free_node(format_args!("the earliest may come free after {earliest_mark}")),
            )),
            Ok(wrong) => Err(Error::new(
                ErrorKind::StoreRefused,
                format_args!("the store answered {claim:?} with {wrong:?}"),
            )),
            Err(error) if error.kind() == ErrorKind::NoFreeNode => {
                Ok(Answer::OnlyFixedNodes(error))
            }
            Err(error) => Err(error),
        }
    }

    /// Extends a claim that got no reply, and says whether that claim had reached the store.
    pub(super) fn adopt(&mut self, hold: &mut Hold, attempt: Attempt) -> Result<bool, Error> {
        // No ID rests on that claim yet, so a copy that has adopted it first need not be warned.
        let shares_no_ids = true;
        Ok(self.extend(hold, attempt, shares_no_ids)? == Extension::Recorded)
    }

    pub(super) fn new_tenure(
        &self,
        Granted { hold, previous_mark }: Granted,
        attempt: Attempt,
        candidates: &Candidates,
    ) -> Tenure {
        let now = self.control.clock().true_now();
        // By then, every holder that the store may have forgotten has passed its mark.
        let move_at = (!lower_half(&candidates.nodes).contains(&hold.node))
            .then(|| latest_mark(&self.settings, &self.control, now));
        event!(info, node = hold.node, namespace = %hold.namespace, mark = %attempt.mark, "claimed a node");
        let mut tenure = Tenure {
            hold,
            previous_mark,
            end_of_first_tick: self.control.mark_at(now),
            mark: attempt.mark,
            renewed_at: attempt.monotonic,
            move_at,
        };
        tenure.confirm(attempt);
        tenure
    }
}
