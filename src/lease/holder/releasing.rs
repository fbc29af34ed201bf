//! Giving nodes up.

use super::context::Context;
use super::state::Tenure;
use crate::error::Error;
use crate::timestamp::Timestamp;

impl Context {
    /// Stops all issuing, and tries to hand each node back. Those that fail stay in `unreleased`.
    pub(super) fn release(&self, unreleased: &mut Vec<Tenure>) -> Result<(), Error> {
        // Closing tells us exactly what was issued. Merely looking could miss a call under way.
        let used = self.control.close();
        let mut result = Ok(());
        unreleased.retain(|tenure| match self.hand_back(tenure, used) {
            Ok(()) => false,
            Err(error) => {
                result = Err(error);
                true
            }
        });
        result
    }

    /// Frees the node, with the time after `used`.
    pub(super) fn hand_back(&self, tenure: &Tenure, used: Timestamp) -> Result<(), Error> {
        let mark = tenure.mark_after(used);
        self.settings.store.release(&tenure.hold, mark)?;
        event!(info, node = tenure.hold.node, %mark, "released the node");
        Ok(())
    }

    /// Lets a directory store drop the locks that it keeps for the node, and leaves the record alone.
    pub(super) fn drop_locks(&self, tenure: &Tenure) {
        // A release with a token that no record has changes nothing else, and costs other stores one
        // read. If it fails, the locks last until the store is dropped.
        let stranger = tenure.hold.with_token(tenure.hold.own_tokens.confirmed.unrecorded());
        let _ = self.settings.store.release(&stranger, tenure.mark);
    }
}
