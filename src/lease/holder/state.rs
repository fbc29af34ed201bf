//! The states of a holder, and which task is due in each. Nothing here reads a clock or asks a store.

use std::mem;
use std::time::Duration;

use crate::lease::contract::requests::Hold;
use crate::lease::contract::token::OwnTokens;
use crate::lease::settings::renewal_interval;
use crate::timestamp::Timestamp;

pub(super) enum State {
    /// It has no node yet, or has had a `loss`, and asks for any node that the settings allow.
    Claiming { loss: Option<NodeLoss>, unanswered: Option<Unanswered> },
    /// It has a node, and renews its lease at intervals.
    Holding(Tenure),
    /// It has claimed a `new` node in the lower half. Calls finish their tick on the `old` one.
    Moving { old: Tenure, new: Tenure },
    /// The store has forgotten the node's record, and has been fenced. Calls go on using the node, up to
    /// its mark, while the holder asks to be recorded there again.
    Recovering {
        tenure: Tenure,
        /// The time of the latest such request, if it got no reply.
        unanswered_at: Option<Timestamp>,
    },
    /// The generator has stopped for good. These nodes have not been handed back yet.
    Ended(Vec<Tenure>),
}

/// What a holder asks of the store next, with the part of its state that the request works on.
pub(super) enum Task<'a> {
    Claim {
        loss: Option<NodeLoss>,
        unanswered: &'a mut Option<Unanswered>,
    },
    /// `move_at` is set if that time has come, so that a move is to follow the renewal.
    Renew {
        tenure: &'a mut Tenure,
        move_at: Option<Timestamp>,
    },
    RecordAgain {
        tenure: &'a mut Tenure,
        unanswered_at: &'a mut Option<Timestamp>,
    },
}

impl State {
    pub(super) fn starting() -> Self {
        Self::Claiming { loss: None, unanswered: None }
    }

    pub(super) fn claiming_after(loss: NodeLoss) -> Self {
        Self::Claiming { loss: Some(loss), unanswered: None }
    }

    pub(super) fn recovering(tenure: Tenure) -> Self {
        Self::Recovering { tenure, unanswered_at: None }
    }

    pub(super) fn task(&mut self, attempt: Attempt, lease_time: Duration) -> Option<Task<'_>> {
        match self {
            Self::Claiming { loss, unanswered } => Some(Task::Claim { loss: *loss, unanswered }),
            Self::Holding(tenure) if tenure.is_due(attempt, lease_time) => {
                let move_at = tenure.move_at.filter(|&move_at| move_at < attempt.now);
                Some(Task::Renew { tenure, move_at })
            }
            // The old node needs no renewal, because calls only finish their tick on it.
            Self::Moving { new, .. } if new.is_due(attempt, lease_time) => {
                Some(Task::Renew { tenure: new, move_at: None })
            }
            Self::Recovering { tenure, unanswered_at } => {
                Some(Task::RecordAgain { tenure, unanswered_at })
            }
            Self::Holding(_) | Self::Moving { .. } | Self::Ended(_) => None,
        }
    }

    /// Enters `Ended`, and returns the nodes whose records the store has confirmed. A node whose claim
    /// went unanswered rests until its mark.
    pub(super) fn end(&mut self) -> &mut Vec<Tenure> {
        *self = Self::Ended(match mem::replace(self, Self::Ended(Vec::new())) {
            Self::Claiming { .. } | Self::Recovering { .. } => Vec::new(),
            Self::Holding(tenure) => vec![tenure],
            Self::Moving { old, new } => vec![old, new],
            Self::Ended(unreleased) => unreleased,
        });
        let Self::Ended(unreleased) = self else { unreachable!("it was set just above") };
        unreleased
    }
}

/// Why a holder can no longer renew its node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NodeLoss {
    ToAnotherHolder,
    /// A process on this host has started on it as a fixed node. That begins above our mark, which it
    /// learns from the host and not from the store, so calls may go on until then.
    ToAFixedNode,
    /// The lease ran out while the store had no record of it.
    RanOut,
}

/// A claim for one specific node that got no reply. If it did reach the store, no second claim for
/// that node can succeed, so the holder first tries to extend this one. It may also land later, so
/// the holder keeps trying until it has a node.
pub(super) struct Unanswered {
    pub(super) hold: Hold,
    pub(super) claimed_at: Timestamp,
}

/// The mark that a step asks for, and the clocks just before it does.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    pub(super) mark: Timestamp,
    pub(super) now: Timestamp,
    pub(super) monotonic: Duration,
    /// Whether the system's wall clock has stepped, either way, since the last confirmed request.
    pub(super) has_clock_stepped: bool,
}

/// A node, and the time for which the store has granted it to this holder.
#[derive(Clone)]
pub(super) struct Tenure {
    pub(super) hold: Hold,
    /// The node's mark before our claim. Our IDs come after it.
    pub(super) previous_mark: Timestamp,
    /// The end of the tick in which we claimed the node.
    pub(super) end_of_first_tick: Timestamp,
    /// The latest mark that the store has confirmed.
    pub(super) mark: Timestamp,
    /// The monotonic time just before the last request that the store confirmed.
    pub(super) renewed_at: Duration,
    /// When to move down, if the node is in the upper half. `contract::choice` explains the halves.
    pub(super) move_at: Option<Timestamp>,
}

impl Tenure {
    fn is_due(&self, attempt: Attempt, lease_time: Duration) -> bool {
        let interval = renewal_interval(lease_time);
        // The second test keeps the holder live in the store while the wall clock is behind.
        attempt.mark.saturating_duration_since(self.mark) >= interval
            || attempt.monotonic.abs_diff(self.renewed_at) >= interval
            || attempt.has_clock_stepped
    }

    /// Notes that the store has recorded the newest token, and the mark of `attempt`.
    pub(super) fn confirm(&mut self, attempt: Attempt) {
        self.hold.own_tokens = OwnTokens::new(self.hold.own_tokens.newest());
        self.mark = self.mark.max(attempt.mark);
        self.renewed_at = attempt.monotonic;
    }

    /// The mark to leave behind, if no ID is later than `used`.
    pub(super) fn mark_after(&self, used: Timestamp) -> Timestamp {
        if used <= self.previous_mark {
            return self.previous_mark;
        }
        // `used` can be a time long ago that was only skipped. A claim takes so old a mark for a sign
        // that the namespace is no longer young, so we leave none before our first tick.
        used.max(self.end_of_first_tick).min(self.mark)
    }
}
