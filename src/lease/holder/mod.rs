//! The life of one lease, from its first claim to its release.
//!
//! `state` lists what a holder can be doing, and decides what is due without asking the store.
//! [`Holder::carry_out`] has each change of state that an answer of the store brings about. The only
//! others are the end of a move, in `finish_move`, and `State::end`. The requests themselves are in
//! one file for each task: `claiming`, `renewing`, `moving`, `recovering` and `releasing`.
//!
//! A holder *loses* a node, and a store *forgets* records, as in a wipe or a restore from a backup.
//!
//! There is no thread and no lock here, so tests can drive each step themselves.

mod claiming;
mod context;
mod known_namespace;
mod moving;
mod recovering;
mod releasing;
mod renewing;
mod state;

use std::mem;

use self::context::Context;
use self::recovering::RecoveryOutcome;
use self::renewing::RenewalOutcome;
use self::state::{Attempt, State, Task};
use super::settings::CheckedSettings;
use crate::error::Error;
use crate::snowflake::node_source::NodeControl;

/// What a step did. In each case, a node is now held.
pub(super) enum Step {
    NothingDue,
    /// No node was lost. This is a renewal, a first claim, the same node again, or a planned move.
    Confirmed,
    /// The last node was lost.
    ChangedNode,
}

pub(super) struct Holder {
    state: State,
    context: Context,
}

impl Holder {
    pub(super) fn new(control: NodeControl, settings: CheckedSettings) -> Self {
        Self { state: State::starting(), context: Context::new(control, settings) }
    }

    /// Does whatever is due, which is mostly nothing. After an error, the next step goes on from the
    /// state that this one has reached.
    pub(super) fn step(&mut self) -> Result<Step, Error> {
        let attempt = self.context.attempt()?;
        let step = loop {
            self.finish_move();
            match self.carry_out(attempt) {
                Ok(Some(step)) => break step,
                Ok(None) => {}
                Err(error) => return Err(self.context.clashes.explain(error)),
            }
        };
        self.finish_move();
        Ok(step)
    }

    /// Carries out the task that is due, and enters the state that the store's answer leads to.
    /// It returns `None` if the new state's task must be carried out at once.
    fn carry_out(&mut self, attempt: Attempt) -> Result<Option<Step>, Error> {
        let context = &mut self.context;
        let (next, step) = match self.state.task(attempt, context.settings.time) {
            None => return Ok(Some(Step::NothingDue)),

            Some(Task::Claim { loss, unanswered }) => {
                let (tenure, step) = context.claim(loss, unanswered, attempt)?;
                (State::Holding(tenure), Some(step))
            }

            Some(Task::Renew { tenure, move_at }) => {
                match context.renew(tenure, move_at, attempt)? {
                    RenewalOutcome::Extended => return Ok(Some(Step::Confirmed)),
                    RenewalOutcome::Moving(new) => {
                        (State::Moving { old: tenure.clone(), new: *new }, Some(Step::Confirmed))
                    }
                    RenewalOutcome::Forgotten => (State::recovering(tenure.clone()), None),
                    RenewalOutcome::Lost(loss) => (State::claiming_after(loss), None),
                }
            }

            Some(Task::RecordAgain { tenure, unanswered_at }) => {
                match context.record_again(tenure, unanswered_at, attempt)? {
                    RecoveryOutcome::Recorded => {
                        (State::Holding(tenure.clone()), Some(Step::Confirmed))
                    }
                    RecoveryOutcome::Lost(loss) => (State::claiming_after(loss), None),
                }
            }
        };
        self.enter(next);
        Ok(step)
    }

    /// Ends a move as soon as no call can use the old node any more.
    fn finish_move(&mut self) {
        if let State::Moving { new, .. } = &self.state
            && self.context.control.try_finish_move()
        {
            self.enter(State::Holding(new.clone()));
        }
    }

    /// If the state was `Moving`, this also hands the old node back.
    fn enter(&mut self, next: State) {
        if let State::Moving { old, .. } = mem::replace(&mut self.state, next) {
            self.context.leave(&old);
        }
    }

    /// Stops all issuing, and hands the unused time back. After an error it can be called again.
    pub(super) fn release(&mut self) -> Result<(), Error> {
        let unreleased = self.state.end();
        self.context.release(unreleased)
    }

    /// Gives the nodes up and leaves their records alone, since somebody else may be using them.
    pub(super) fn abandon(&mut self) {
        for tenure in self.state.end() {
            self.context.drop_locks(tenure);
        }
    }

    pub(super) fn control(&self) -> &NodeControl {
        &self.context.control
    }

    pub(super) fn settings(&self) -> &CheckedSettings {
        &self.context.settings
    }

    /// A clash that was found, until the renewal after that.
    pub(super) fn clash(&self) -> Option<&Error> {
        self.context.clashes.latest.as_ref()
    }

    pub(super) fn clash_count(&self) -> u64 {
        self.context.clashes.count
    }
}
