//! Getting a node's record back, after the store has forgotten it.
//!
//! By now `renewing` has fenced the namespace, which refuses new claims. The holder claims its own node
//! again, exempt from that fence, and may find a newcomer there who came before the fence. It takes no
//! other node, because any other may have a holder that has not noticed anything yet.

use super::claiming::{Answer, Granted};
use super::context::Context;
use super::state::{Attempt, NodeLoss, Tenure};
use crate::error::Error;
use crate::lease::contract::requests::{Claim, Purpose};
use crate::timestamp::Timestamp;

const STRANGER: &str = "the store lost this holder's record and has another holder's there, which does no harm if it came from a backup";

pub(super) enum RecoveryOutcome {
    /// The store has the holder on its node again, and calls may use the new mark.
    Recorded,
    /// The holder must claim a node as a newcomer does, once the fence has passed.
    Lost(NodeLoss),
}

impl Context {
    pub(super) fn record_again(
        &mut self,
        tenure: &mut Tenure,
        unanswered_at: &mut Option<Timestamp>,
        attempt: Attempt,
    ) -> Result<RecoveryOutcome, Error> {
        // The node may since have had another holder, whom the store has forgotten too.
        if self.has_run_out(tenure) {
            return Ok(RecoveryOutcome::Lost(NodeLoss::RanOut));
        }
        let node = tenure.hold.node;
        let candidates =
            self.namespace.open_for_claim(&self.settings, &self.control, attempt.now)?;
        // The wall clock may have stepped back, and the record must still cover the grant.
        let attempt = Attempt { mark: attempt.mark.max(tenure.mark), ..attempt };

        // An earlier request may have reached the store. Only its reply knew the previous mark. That
        // mark is older than the request, so the request's time is a safe bound.
        let bound = unanswered_at.unwrap_or(Timestamp::UNIX_EPOCH);
        if unanswered_at.is_some() && self.adopt(&mut tenure.hold, attempt)? {
            return self.resume(tenure, bound, attempt);
        }

        let token = tenure.hold.token_for_another_claim()?;
        let claim = Claim {
            candidates: node..=node,
            token,
            is_exempt_from_fence: true,
            purpose: Purpose::RecordAgain(tenure.hold.own_tokens.clone()),
            ..self.new_claim(attempt.mark, &candidates)?
        };
        *unanswered_at = Some(claim.now.max(bound));
        match self.ask(&claim)? {
            Answer::Granted(Granted { previous_mark, .. }) => {
                if previous_mark > tenure.previous_mark {
                    // The other holder has come and gone.
                    self.clashes.note(node, STRANGER);
                }
                self.resume(tenure, previous_mark.max(bound), attempt)
            }
            // The store has also left a report on the record, which the other holder will find.
            Answer::Busy(_) => {
                self.clashes.note(node, STRANGER);
                self.control.end_grant();
                Ok(RecoveryOutcome::Lost(NodeLoss::ToAnotherHolder))
            }
            Answer::OnlyFixedNodes(_) => Ok(RecoveryOutcome::Lost(NodeLoss::ToAFixedNode)),
        }
    }

    fn resume(
        &self,
        tenure: &mut Tenure,
        previous_mark: Timestamp,
        attempt: Attempt,
    ) -> Result<RecoveryOutcome, Error> {
        tenure.previous_mark = tenure.previous_mark.max(previous_mark);
        self.control.skip_past(previous_mark);
        self.confirm_and_grant(tenure, attempt)?;
        event!(info, node = tenure.hold.node, mark = %tenure.mark, "recorded the node again");
        Ok(RecoveryOutcome::Recorded)
    }
}
