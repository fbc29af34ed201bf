//! Moving the mark forward, and finding out what has happened if the store refuses that.

use super::context::Context;
use super::known_namespace::check_fence;
use super::state::{Attempt, Loss, Tenure};
use crate::error::{Error, ErrorKind};
use crate::lease::contract::requests::{Extension, Hold, Lapse};
use crate::lease::contract::store::survey_of;

pub(super) enum Renewed {
    /// The store has recorded the new mark, and calls may use it.
    Extended,
    /// The store had lost the node's record. It now has the namespace again, and a fence.
    Forgotten,
    Lost(Loss),
}

impl Context {
    pub(super) fn renew(
        &mut self,
        tenure: &mut Tenure,
        attempt: Attempt,
    ) -> Result<Renewed, Error> {
        // Once the lease has run out, the node may have gone to another holder, and our token may be
        // there only because a backup was restored. An older mark shows that.
        if self.has_run_out(tenure) && self.is_forgotten(tenure, attempt)? {
            return self.restore_namespace(tenure);
        }

        let node = tenure.hold.node;
        let mut answer = self.extend(tenure, attempt)?;
        let is_clash_reported = answer == Extension::ClashReported;
        if is_clash_reported {
            self.clashes.note(node, "another process was using it too");
            // The node is still ours, and the store has taken the report off its record.
            answer = self.extend(tenure, attempt)?;
        }

        let loss = match answer {
            Extension::Recorded => {
                self.pass_the_fence_if_run_out(tenure)?;
                self.grant(tenure, attempt);
                event!(debug, node, "extended the lease");
                if !is_clash_reported {
                    self.clashes.latest = None;
                }
                return Ok(Renewed::Extended);
            }
            Extension::ClashReported => {
                let message = "other processes keep reporting that they use the node too";
                return Err(Error::fixed(ErrorKind::NodeShared, message));
            }
            Extension::NotHeld if self.is_forgotten(tenure, attempt)? => {
                return self.restore_namespace(tenure);
            }
            // The next holder and a fixed node both start above our mark, so calls may go on until then.
            Extension::NotHeld => {
                event!(warn, node, "lost the node to another holder");
                Loss::ToAnotherHolder
            }
            Extension::FixedNodeStarted => {
                event!(warn, node, "lost the node to a fixed node on this host");
                Loss::ToAFixedNode
            }
            // A copy has the same mark as we do.
            Extension::CopyRenewedFirst => {
                if !self.control.has_clock_jumped() {
                    self.clashes
                        .note(node, "a copy of this process, as from a snapshot, has it too");
                }
                self.stop_issuing(tenure);
                Loss::ToAnotherHolder
            }
        };
        self.drop_locks(tenure);
        Ok(Renewed::Lost(loss))
    }

    fn extend(&self, tenure: &mut Tenure, attempt: Attempt) -> Result<Extension, Error> {
        tenure.hold.own_tokens.draw()?;
        let request = self.request_for(tenure, attempt);
        Extension::from_result(self.settings.store.extend(&request, attempt.mark))
    }

    /// Whether the store has lost the node's record, or has gone back to an older one.
    fn is_forgotten(&self, tenure: &Tenure, attempt: Attempt) -> Result<bool, Error> {
        let hold = self.request_for(tenure, attempt);
        let is_recent = !self.has_run_out(tenure) && !hold.has_stopped;
        self.settings.store.has_lost(&Lapse { hold, mark: tenure.mark, is_recent })
    }

    fn request_for(&self, tenure: &Tenure, attempt: Attempt) -> Hold {
        Hold {
            time_to_check: self.settings.checks_clock_of(&self.control).then_some(attempt.now),
            has_stopped: self.control.has_clock_jumped(),
            ..tenure.hold.clone()
        }
    }

    /// The first half of a recovery. If it fails, the holder keeps its state and tries all again.
    fn restore_namespace(&self, tenure: &Tenure) -> Result<Renewed, Error> {
        self.namespace.restore(&self.settings, &self.control)?;
        self.drop_locks(tenure);
        Ok(Renewed::Forgotten)
    }

    /// While the lease had run out, the node may have had a holder whose record the store has lost.
    /// A fence covers that holder's IDs.
    fn pass_the_fence_if_run_out(&self, tenure: &Tenure) -> Result<(), Error> {
        if self.has_run_out(tenure) {
            let name = &self.settings.name;
            let fence = survey_of(&*self.settings.store, name)?.fence;
            check_fence(name, fence, self.control.clock().true_now())?;
            self.control.skip_past(fence);
        }
        Ok(())
    }
}
