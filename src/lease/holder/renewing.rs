//! Moving the mark forward, and finding out what has happened if the store refuses that.

use super::context::Context;
use super::known_namespace::check_fence;
use super::state::{Attempt, NodeLoss, Tenure};
use crate::error::{Error, ErrorKind};
use crate::lease::contract::requests::{Extension, Hold, Lapse};
use crate::lease::contract::store::survey_of;
use crate::timestamp::Timestamp;

pub(super) enum RenewalOutcome {
    /// The store has recorded the new mark, and calls may use it.
    Extended,
    /// The same, and the holder has begun its move to this node.
    Moving(Box<Tenure>),
    /// The store had forgotten the node's record. It now has a fence, and the namespace again.
    Forgotten,
    Lost(NodeLoss),
}

impl Context {
    /// If the renewal works and `move_at` is set, this goes on to move down.
    pub(super) fn renew(
        &mut self,
        tenure: &mut Tenure,
        move_at: Option<Timestamp>,
        attempt: Attempt,
    ) -> Result<RenewalOutcome, Error> {
        // Once the lease has run out, the node may have had another holder, and our token may be there
        // only because a backup was restored. To extend first would overwrite the mark that shows this.
        if self.has_run_out(tenure) && self.is_forgotten(tenure)? {
            return self.begin_recovery(tenure);
        }

        let node = tenure.hold.node;
        let earlier_clashes = self.clashes.count;
        let has_stopped = self.control.has_clock_jumped();
        let loss = match self.extend(&mut tenure.hold, attempt, has_stopped)? {
            Extension::Recorded => {
                self.confirm_and_grant(tenure, attempt)?;
                event!(debug, node, "extended the lease");
                if self.clashes.count == earlier_clashes {
                    self.clashes.latest = None;
                }
                return match move_at {
                    Some(move_at) => self.move_down(tenure, move_at, attempt),
                    None => Ok(RenewalOutcome::Extended),
                };
            }
            Extension::ClashReported => {
                let message = "other processes keep reporting that they use the node too";
                return Err(Error::fixed(ErrorKind::NodeShared, message));
            }
            Extension::NotHeld if self.is_forgotten(tenure)? => return self.begin_recovery(tenure),
            Extension::NotHeld => {
                event!(warn, node, "lost the node to another holder");
                NodeLoss::ToAnotherHolder
            }
            Extension::FixedNodeStarted => {
                event!(warn, node, "lost the node to a fixed node on this host");
                NodeLoss::ToAFixedNode
            }
            // A copy may issue the very same IDs as we do, so calls must stop at once.
            Extension::CopyRenewedFirst => {
                if !self.control.has_clock_jumped() {
                    let cause = "a copy of this process, as from a snapshot, has it too";
                    self.clashes.note(node, cause);
                }
                self.control.end_grant();
                NodeLoss::ToAnotherHolder
            }
        };
        self.drop_locks(tenure);
        Ok(RenewalOutcome::Lost(loss))
    }

    /// Asks for the mark of `attempt`. If the store reports a clash, the node is still ours, so this
    /// notes the clash and asks once more.
    pub(super) fn extend(
        &mut self,
        hold: &mut Hold,
        attempt: Attempt,
        shares_no_ids: bool,
    ) -> Result<Extension, Error> {
        let node = hold.node;
        let time_to_check = self.settings.checks_clock_of(&self.control).then_some(attempt.now);
        let mut ask = || {
            hold.own_tokens.draw()?;
            let request = Hold { time_to_check, shares_no_ids, ..hold.clone() };
            Extension::from_result(self.settings.store.extend(&request, attempt.mark))
        };
        let answer = ask()?;
        if answer != Extension::ClashReported {
            return Ok(answer);
        }
        self.clashes.note(node, "another process was using it too");
        ask()
    }

    /// Whether the store has forgotten our record, as through a wipe or a restored backup:
    ///
    /// | The node's record is | Forgotten? |
    /// |---|---|
    /// | Gone, or older than our last renewal | Yes |
    /// | Another holder's, who cannot have waited for our mark | Yes |
    /// | Another holder's, who may have | No, though a wipe that we notice late can look the same |
    pub(super) fn is_forgotten(&self, tenure: &Tenure) -> Result<bool, Error> {
        let has_stopped = self.control.has_clock_jumped();
        let hold = Hold { shares_no_ids: has_stopped, ..tenure.hold.clone() };
        let is_recent = !self.has_run_out(tenure) && !has_stopped;
        self.settings.store.has_lost(&Lapse { hold, mark: tenure.mark, is_recent })
    }

    /// If this fails, the holder keeps its state, and its next renewal comes here again.
    pub(super) fn begin_recovery(&self, tenure: &Tenure) -> Result<RenewalOutcome, Error> {
        self.namespace.fence_and_reopen(&self.settings, &self.control)?;
        self.drop_locks(tenure);
        Ok(RenewalOutcome::Forgotten)
    }

    /// Lets calls use the node up to the mark of `attempt`, which the store has just recorded.
    ///
    /// If the lease had run out by then, the node may have had a holder whose record the store has
    /// forgotten. A fence covers that holder's IDs, so this fails until the fence has passed.
    pub(super) fn confirm_and_grant(
        &self,
        tenure: &mut Tenure,
        attempt: Attempt,
    ) -> Result<(), Error> {
        if self.has_run_out(tenure) {
            let name = &self.settings.name;
            let fence = survey_of(&*self.settings.store, name)?.fence;
            check_fence(name, fence, self.control.clock().true_now())?;
            self.control.skip_past(fence);
        }
        tenure.confirm(attempt);
        self.control.grant(tenure.hold.node, tenure.mark);
        self.accept_clock(attempt);
        Ok(())
    }
}
