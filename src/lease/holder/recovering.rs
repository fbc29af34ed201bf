//! Getting a node's record back, after the store has lost it.
//!
//! By now `renewing` has fenced the namespace, which keeps newcomers off every node. The holder then
//! claims its own node again, exempt from that fence. It takes no other node, because any other may
//! have a holder that has not noticed the loss yet.

use super::claiming::{Answer, Granted};
use super::context::Context;
use super::state::{Attempt, Loss, Tenure};
use crate::error::Error;
use crate::lease::contract::requests::{Claim, Purpose};
use crate::timestamp::Timestamp;

const STRANGER: &str =
    "the store lost its record and shows another holder there, unless that is from a backup";

pub(super) enum Recovered {
    /// The store has the holder on its node again, and calls may use the new mark.
    Recorded,
    /// The holder must claim a node as a newcomer does, once the fence has passed.
    Lost(Loss),
}

impl Context {
    pub(super) fn record_again(
        &mut self,
        tenure: &mut Tenure,
        unanswered_at: &mut Option<Timestamp>,
        attempt: Attempt,
    ) -> Result<Recovered, Error> {
        // Once the lease has run out, the node may have had another holder whose record is lost too.
        if self.has_run_out(tenure) {
            return Ok(Recovered::Lost(Loss::ToAnotherHolder));
        }
        let node = tenure.hold.node;
        let candidates = self.namespace.candidates(&self.settings, &self.control, attempt.now)?;
        // The wall clock may have stepped back, and the record must still cover the grant.
        let claim = self.new_claim(attempt.mark.max(tenure.mark), &candidates)?;

        // An earlier request may have reached the store. Only its reply knew the previous mark, which
        // is older than that request.
        let unknown_mark = unanswered_at.unwrap_or_default();
        if unanswered_at.is_some() && self.adopt(&mut tenure.hold, claim.mark)? {
            return Ok(self.resume(tenure, unknown_mark, attempt));
        }

        // The holder keeps every token that it sends, so it knows its own write however late that lands.
        tenure.hold.own_tokens.draw()?;
        tenure.hold.token = tenure.hold.own_tokens.newest();
        *unanswered_at = Some(claim.now.max(unknown_mark));
        let claim = Claim {
            candidates: node..=node,
            token: tenure.hold.token,
            is_exempt_from_fence: true,
            purpose: Purpose::RecordAgain(tenure.hold.own_tokens.clone()),
            ..claim
        };
        Ok(match self.ask(&claim)? {
            Answer::Granted(Granted { previous_mark, .. }) => {
                if previous_mark > tenure.previous_mark {
                    // The other holder has come and gone.
                    self.clashes.note(node, STRANGER);
                }
                self.resume(tenure, previous_mark.max(unknown_mark), attempt)
            }
            Answer::Busy(_) => {
                self.clashes.note(node, STRANGER);
                self.stop_issuing(tenure);
                Recovered::Lost(Loss::ToAnotherHolder)
            }
            // A fixed node learns our mark from the host and not from the store, so it repeats nothing.
            Answer::Fixed(_) => Recovered::Lost(Loss::ToAFixedNode),
        })
    }

    fn resume(&self, tenure: &mut Tenure, previous_mark: Timestamp, attempt: Attempt) -> Recovered {
        tenure.previous_mark = tenure.previous_mark.max(previous_mark);
        self.control.skip_past(previous_mark);
        self.grant(tenure, attempt);
        event!(info, node = tenure.hold.node, namespace = %tenure.hold.namespace, mark = %tenure.mark, "claimed a node");
        Recovered::Recorded
    }
}
