//! The planned move from the upper half of the nodes to the lower. It fails no call and makes none wait.

use super::claiming::Answer;
use super::context::Context;
use super::renewing::RenewalOutcome;
use super::state::{Attempt, Tenure};
use crate::error::Error;
use crate::lease::contract::choice::lower_half;
use crate::lease::contract::requests::{Claim, Purpose};
use crate::timestamp::Timestamp;

impl Context {
    /// Follows a renewal of `old`. It claims a node in the lower half, and offers that to the call that
    /// opens the next tick. If it gets none, the holder stays where it is for now, which does no harm.
    pub(super) fn move_down(
        &mut self,
        old: &mut Tenure,
        move_at: Timestamp,
        attempt: Attempt,
    ) -> Result<RenewalOutcome, Error> {
        let new = match self.claim_below(old, attempt) {
            Ok(Some(new)) => new,
            Ok(None) => return Ok(RenewalOutcome::Extended),
            Err(_error) => {
                event!(debug, error = %_error, "cannot move to another node yet");
                return Ok(RenewalOutcome::Extended);
            }
        };

        // If the store was wiped since the renewal, the new node may have a holder that it has forgotten.
        let is_forgotten = self.is_forgotten(old);
        if is_forgotten != Ok(false) {
            // If this fails, the node only rests until its mark.
            let _ = self.hand_back(&new, Timestamp::UNIX_EPOCH);
            return is_forgotten.and_then(|_| self.begin_recovery(old));
        }

        // Holders that were forgotten in an earlier wipe may have used any time up to `move_at`. Both
        // times lie before the tick of the claim, so no call notices unless the clock has stepped back.
        self.control.skip_past(new.previous_mark.max(move_at));
        self.control.begin_move(new.hold.node, new.mark);
        Ok(RenewalOutcome::Moving(Box::new(new)))
    }

    fn claim_below(&mut self, old: &mut Tenure, attempt: Attempt) -> Result<Option<Tenure>, Error> {
        let candidates =
            self.namespace.open_for_claim(&self.settings, &self.control, attempt.now)?;
        let claim = Claim {
            candidates: lower_half(&candidates.nodes),
            purpose: Purpose::MoveDown,
            // This passes over a node whose mark lies in the current tick.
            now: self.control.start_of_tick(attempt.now),
            ..self.new_claim(attempt.mark, &candidates)?
        };
        candidates.check_fence(&claim)?;
        let Answer::Granted(granted) = self.ask(&claim)? else {
            // The half is full, and to look again means reading every record.
            old.move_at = Some(claim.mark);
            return Ok(None);
        };
        Ok(Some(self.new_tenure(granted, attempt, &candidates)))
    }

    /// Takes the generator off the old node, if no call has done that yet, and hands the node back.
    pub(super) fn leave(&self, old: &Tenure) {
        let used = self.control.finish_move_now();
        // If this fails, the node only rests until its mark.
        let _ = self.hand_back(old, used);
    }
}
