//! What a holder has in every state, and the steps that several of its tasks share.

use super::known_namespace::KnownNamespace;
use super::state::{Attempt, Tenure};
use crate::clock::Offset;
use crate::error::{Error, ErrorKind};
use crate::lease::settings::CheckedSettings;
use crate::snowflake::node_source::NodeControl;

pub(super) struct Context {
    pub(super) control: NodeControl,
    pub(super) settings: CheckedSettings,
    pub(super) namespace: KnownNamespace,
    pub(super) clashes: Clashes,
}

impl Context {
    pub(super) fn new(control: NodeControl, settings: CheckedSettings) -> Self {
        Self {
            control,
            settings,
            namespace: KnownNamespace::default(),
            clashes: Clashes::default(),
        }
    }

    /// Reads the clocks for a step. It fails once the generator is closed.
    pub(super) fn attempt(&self) -> Result<Attempt, Error> {
        let clock = self.control.clock();
        let monotonic = clock.monotonic();
        let now = clock.true_now();
        let position = self.control.last_used().ok_or(Error::lease_released())?.max(now);
        let mark = self.control.mark_at(position.saturating_add(self.settings.time));
        let has_clock_stepped = self.control.has_clock_stepped();
        Ok(Attempt { mark, now, monotonic, has_clock_stepped })
    }

    /// Whether the lease has run out by now, on the wall clock or on the monotonic one.
    pub(super) fn has_run_out(&self, tenure: &Tenure) -> bool {
        let clock = self.control.clock();
        clock.true_now() > tenure.mark
            || clock.monotonic().abs_diff(tenure.renewed_at) >= self.settings.time
    }

    /// Lets calls that a jump of the clock has stopped go on. The grant must be up to date.
    pub(super) fn accept_clock(&self, attempt: Attempt) {
        let offset = Offset::between(attempt.now, attempt.monotonic);
        self.control.trust_clock(offset, attempt.monotonic.saturating_add(self.settings.time));
    }
}

/// The times that another process was found on the holder's node.
#[derive(Default)]
pub(super) struct Clashes {
    pub(super) count: u64,
    /// It stays until a renewal finds nothing wrong.
    pub(super) latest: Option<Error>,
}

impl Clashes {
    pub(super) fn note(&mut self, node: u32, cause: &str) {
        let message = format_args!("IDs may have been repeated on node {node}: {cause}");
        let clash = Error::new(ErrorKind::NodeShared, message);
        event!(error, node, "{clash}");
        self.latest = Some(clash);
        self.count += 1;
    }

    /// Puts the clash before a later `error`, which would otherwise hide it in the lease's status.
    pub(super) fn explain(&self, error: Error) -> Error {
        match &self.latest {
            Some(clash) => error.reworded(format_args!("{clash}; {error}")),
            None => error,
        }
    }
}
