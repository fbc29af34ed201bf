//! The life of one lease: claim a node, extend the lease, move to another node, recover if the store
//! loses its record, and release.
//!
//! There is no thread and no lock here, so tests can drive each step themselves.

use std::mem;
use std::time::Duration;

use super::contract::choice::lower_half;
use super::contract::requests::{Claim, Claimed, Hold, Lapse, Notice};
use super::contract::store::survey_of;
use super::contract::token::{OwnTokens, Token};
use super::known_namespace::{Candidates, KnownNamespace, latest_mark};
use super::settings::CheckedSettings;
use crate::clock::Offset;
use crate::error::{Error, ErrorKind};
use crate::snowflake::node_source::NodeControl;
use crate::timestamp::Timestamp;

enum Phase {
    /// No node is held: none was claimed yet, or it was lost or released.
    NoNode,
    /// A claim for one specific node got no reply. If it did reach the store, no second claim for
    /// that node can succeed, so the next step tries to extend this one.
    Unanswered {
        hold: Hold,
        claimed_at: Timestamp,
    },
    Holding(Hold),
    /// The generator has stopped, and the node's record was left as it is.
    Abandoned(Hold),
}

/// What a step did. In each case, a node is now held.
pub(super) enum Step {
    NothingDue,
    /// The lease was extended, or it has a node that is the first, the same as the last, or planned.
    Renewed,
    /// The last node was lost.
    ChangedNode,
}

/// Where a holder moves to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Target {
    LowerHalf,
    AnyNode,
}

/// What a step asks of the store, and the clocks just before it did.
#[derive(Clone, Copy)]
struct Attempt {
    mark: Timestamp,
    now: Timestamp,
    started: Duration,
    offset: Offset,
}

/// The time for which the store has granted us the node. It is all the Unix epoch before the first claim.
#[derive(Clone, Copy, Default)]
struct Span {
    /// The node's mark before our claim.
    previous_mark: Timestamp,
    claimed_at: Timestamp,
    /// The latest mark that the store has confirmed.
    mark: Timestamp,
}

impl Span {
    /// The mark to leave behind, if no ID is later than `used`.
    fn mark_after(self, used: Timestamp) -> Timestamp {
        if used <= self.previous_mark {
            return self.previous_mark;
        }
        // `used` can be a time long ago that was only skipped, which would make a young namespace look old.
        used.max(self.claimed_at).min(self.mark)
    }
}

pub(super) struct StateMachine {
    control: NodeControl,
    settings: CheckedSettings,
    namespace: KnownNamespace,
    phase: Phase,
    span: Span,
    /// The monotonic time just before the last request that the store confirmed.
    renewed_at: Duration,
    /// The hold's token, while the store has lost the record of the node that we are still using.
    lost_token: Option<Token>,
    /// When to move down to the lower half of the nodes, which `contract::choice` explains.
    move_at: Option<Timestamp>,
    /// A clash that was found, until the renewal after that.
    clash: Option<Error>,
    clash_count: u64,
}

impl StateMachine {
    pub(super) fn new(control: NodeControl, settings: CheckedSettings) -> Self {
        Self {
            control,
            settings,
            namespace: KnownNamespace::default(),
            phase: Phase::NoNode,
            span: Span::default(),
            renewed_at: Duration::ZERO,
            lost_token: None,
            move_at: None,
            clash: None,
            clash_count: 0,
        }
    }

    pub(super) fn control(&self) -> &NodeControl {
        &self.control
    }

    pub(super) fn settings(&self) -> &CheckedSettings {
        &self.settings
    }

    pub(super) fn clash(&self) -> Option<&Error> {
        self.clash.as_ref()
    }

    pub(super) fn clash_count(&self) -> u64 {
        self.clash_count
    }

    /// Does whatever is due, which is mostly nothing.
    pub(super) fn step(&mut self) -> Result<Step, Error> {
        let attempt = self.attempt()?;
        let outcome = match self.phase {
            Phase::Holding(_) if !self.is_due(attempt) => return Ok(Step::NothingDue),
            Phase::Holding(_) => self.renew(attempt),
            _ => self.claim(attempt),
        };
        outcome.map_err(|error| match &self.clash {
            Some(clash) => Error::new(error.kind(), format_args!("{clash}; {error}")),
            None => error,
        })
    }

    fn attempt(&self) -> Result<Attempt, Error> {
        let clock = self.control.clock();
        let (offset, started, now) = (clock.offset(), clock.monotonic(), clock.true_now());
        let position = self.control.last_used().ok_or(Error::lease_released())?.max(now);
        let mark = self.control.mark_at(position.saturating_add(self.settings.time));
        Ok(Attempt { mark, now, started, offset })
    }

    fn is_due(&self, attempt: Attempt) -> bool {
        let interval = self.settings.renewal_interval();
        // The second test keeps the holder live in the store while the wall clock is behind.
        attempt.mark.saturating_duration_since(self.span.mark) >= interval
            || attempt.started.abs_diff(self.renewed_at) >= interval
            || self.control.has_clock_jumped()
    }

    /// Whether the lease has not run out, by the wall clock or by the monotonic one.
    fn is_current(&self) -> bool {
        let clock = self.control.clock();
        clock.true_now() <= self.span.mark
            && clock.monotonic().abs_diff(self.renewed_at) < self.settings.time
    }

    fn renew(&mut self, attempt: Attempt) -> Result<Step, Error> {
        let (earlier_clashes, mut outcome) = (self.clash_count, self.extend(attempt));
        // After these notices the node is still ours, so the renewal is made again.
        while let Some(notice) = outcome.as_ref().err().and_then(Notice::from_error) {
            match notice {
                Notice::ClashReported => self.note_clash("another process was using it too"),
                Notice::FixedNodeStarted => {
                    if self.move_on(attempt, Target::AnyNode)? {
                        return Ok(Step::ChangedNode);
                    }
                    self.note_clash("it is a fixed node on this host, and no other node is free");
                    if let Phase::Holding(hold) = &mut self.phase {
                        hold.must_share = true;
                    }
                }
                Notice::CopyRenewedFirst => {
                    if !self.control.has_clock_jumped() {
                        self.note_clash("a copy of this process, as from a snapshot, has it too");
                    }
                    self.stop_issuing();
                    return self.claim(attempt);
                }
            }
            outcome = self.extend(attempt);
        }
        if !outcome? {
            return self.claim(attempt);
        }
        if self.clash_count == earlier_clashes {
            self.clash = None;
        }
        // A failure does no harm, and the next renewal tries again.
        if self.move_at.is_some_and(|due| due < self.control.clock().true_now())
            && let Err(_error) = self.move_on(attempt, Target::LowerHalf)
        {
            event!(debug, error = %_error, "cannot move to another node yet");
        }
        Ok(Step::Renewed)
    }

    /// Returns `false`, and gives the hold up, if the store no longer has its token.
    fn extend(&mut self, attempt: Attempt) -> Result<bool, Error> {
        let Phase::Holding(hold) = &mut self.phase else { return Ok(false) };
        hold.own_tokens.draw()?;
        hold.time_to_check = self.settings.checks_clock_of(&self.control).then_some(attempt.now);
        hold.has_stopped = self.control.has_clock_jumped();

        let (hold, store) = (hold.clone(), &*self.settings.store);
        let has_lost = || {
            let is_recent = self.is_current() && !hold.has_stopped;
            store.has_lost(&Lapse { hold: hold.clone(), mark: self.span.mark, is_recent })
        };
        // Once the lease has run out, the node may have gone to another holder, and our token may be
        // there only because a backup was restored. An older mark shows that, and so does a fence.
        let is_stale = !self.is_current() && has_lost()?;
        if !is_stale && store.extend(&hold, attempt.mark)? {
            if !self.is_current() {
                let fence = survey_of(store, &hold.namespace)?.fence;
                self.check_past(fence)?;
                self.control.skip_past(fence);
            }
            self.span.mark = self.span.mark.max(attempt.mark);
            self.control.grant(hold.node, self.span.mark);
            event!(debug, node = hold.node, "extended the lease");
            self.confirm(hold, attempt);
            return Ok(true);
        }
        if is_stale || has_lost()? {
            self.namespace.restore(&self.settings, &self.control)?;
            self.lost_token = Some(hold.own_tokens.confirmed);
        } else {
            event!(warn, node = hold.node, "lost the node to another holder");
        }
        self.phase = Phase::NoNode;
        self.drop_locks(&hold);
        Ok(false)
    }

    /// The store has confirmed `hold`, and the generator has its grant.
    fn confirm(&mut self, mut hold: Hold, attempt: Attempt) {
        hold.own_tokens = OwnTokens::new(hold.own_tokens.newest());
        self.control.trust_clock(attempt.offset);
        (self.phase, self.renewed_at) = (Phase::Holding(hold), attempt.started);
    }

    fn claim(&mut self, attempt: Attempt) -> Result<Step, Error> {
        // Once the lease has run out, the node may have had another holder whose record is lost too.
        self.lost_token = self.lost_token.filter(|_| self.is_current());
        let candidates = self.namespace.candidates(&self.settings, &self.control, attempt.now)?;
        if let Some(token) = self.lost_token
            && self.record_again(token, attempt, &candidates)?
        {
            return Ok(Step::Renewed);
        }
        self.check_past(candidates.fence)?;
        let claim = self.new_claim(attempt.mark, &candidates)?;
        let (hold, previous_mark) = match self.ask_or_adopt(&claim, candidates.fence)? {
            Ok(granted) => granted,
            Err(earliest_mark) => return Err(no_free_node(&claim, earliest_mark)),
        };
        let (old_node, is_first) =
            (self.control.granted().0, self.span.mark == Timestamp::UNIX_EPOCH);
        let node = hold.node;
        self.take(hold, previous_mark, attempt, &candidates);
        if is_first || node == old_node {
            return Ok(Step::Renewed);
        }
        event!(warn, from = old_node, to = node, "changed the node");
        Ok(Step::ChangedNode)
    }

    /// Records us on the node whose record the store has lost. Any other node may have a holder that
    /// has not noticed the loss yet. Returns `false`, and stops the IDs, if somebody else is there.
    fn record_again(
        &mut self,
        token: Token,
        attempt: Attempt,
        candidates: &Candidates,
    ) -> Result<bool, Error> {
        let (node, mark) = (self.control.granted().0, attempt.mark.max(self.span.mark));
        let claim = Claim {
            candidates: node..=node,
            token: token.successor()?,
            is_exempt_from_fence: true,
            ..self.new_claim(mark, candidates)?
        };
        let is_adoption = matches!(self.phase, Phase::Unanswered { .. });
        let answer = self.ask_or_adopt(&claim, Timestamp::UNIX_EPOCH)?;
        self.lost_token = None;
        let cause = "the store lost its record and shows another holder there, unless that is from a backup";
        let Ok((hold, previous_mark)) = answer else {
            self.note_clash(cause);
            self.stop_issuing();
            return Ok(false);
        };
        if previous_mark > self.span.previous_mark && !is_adoption {
            // The other holder has come and gone.
            self.note_clash(cause);
        }
        self.control.skip_past(previous_mark);
        self.control.grant(node, mark);
        self.span =
            Span { previous_mark: previous_mark.max(self.span.previous_mark), mark, ..self.span };
        event!(info, node, namespace = %hold.namespace, %mark, "claimed a node");
        self.confirm(hold, attempt);
        Ok(true)
    }

    /// Leaves a node that we could keep for a better one. It returns `false` if none is free.
    fn move_on(&mut self, attempt: Attempt, target: Target) -> Result<bool, Error> {
        let candidates = self.namespace.candidates(&self.settings, &self.control, attempt.now)?;
        self.check_past(candidates.fence)?;
        let mut claim = Claim { is_moving: true, ..self.new_claim(attempt.mark, &candidates)? };
        let is_down = target == Target::LowerHalf;
        if is_down {
            (claim.candidates, claim.is_moving_down) = (lower_half(&candidates.nodes), true);
        }
        let Ok((hold, previous_mark)) = self.ask(&claim)? else {
            // The half is full, and looking again means reading every record.
            self.move_at = self.move_at.map(|_| claim.mark);
            return Ok(false);
        };
        // Holders that the store has forgotten may have used any time up to this one.
        let unsafe_until = self.move_at.filter(|_| is_down).unwrap_or(Timestamp::UNIX_EPOCH);
        let (old_phase, old_span) = (mem::replace(&mut self.phase, Phase::NoNode), self.span);
        let used = self.take(hold, previous_mark.max(unsafe_until), attempt, &candidates);
        if let Phase::Holding(old) = old_phase {
            // If this fails, the old node only rests until its mark.
            let _ = self.hand_back(&old, old_span.mark_after(used));
        }
        Ok(true)
    }

    /// Makes the generator use a node that the store has just granted. Returns the last time that
    /// the IDs of the node before it can carry.
    fn take(
        &mut self,
        hold: Hold,
        previous_mark: Timestamp,
        attempt: Attempt,
        candidates: &Candidates,
    ) -> Timestamp {
        let (node, mark) = (hold.node, attempt.mark);
        // Each way keeps us off the IDs of the node's earlier holders before it grants the node.
        let used = if self.span.mark == Timestamp::UNIX_EPOCH {
            self.control.skip_past(previous_mark);
            self.control.grant(node, mark);
            Timestamp::UNIX_EPOCH
        } else {
            self.control.change_node(node, previous_mark, mark)
        };
        let now = self.control.clock().true_now();
        self.span = Span { previous_mark, claimed_at: now, mark };
        self.move_at = (!lower_half(&candidates.nodes).contains(&node))
            .then(|| latest_mark(&self.settings, &self.control, now));
        event!(info, node, namespace = %hold.namespace, %mark, "claimed a node");
        self.confirm(hold, attempt);
        used
    }

    fn new_claim(&self, mark: Timestamp, candidates: &Candidates) -> Result<Claim, Error> {
        let (CheckedSettings { name, holder, time, .. }, clock) =
            (&self.settings, self.control.clock());
        Ok(Claim {
            holder: holder.clone(),
            mark,
            settings: Some(candidates.recorded.clone()),
            is_on_system_clock: clock.is_system(),
            ..Claim::new(name.clone(), candidates.nodes.clone(), clock.true_now().min(mark), *time)?
        })
    }

    fn ask(&self, claim: &Claim) -> Result<Answer, Error> {
        match self.settings.store.claim(claim)? {
            Claimed::Granted { node, previous_mark }
                if claim.candidates.contains(&node) && previous_mark < claim.mark =>
            {
                Ok(Ok((Hold::new(claim, node), previous_mark)))
            }
            Claimed::Busy { earliest_mark } => Ok(Err(earliest_mark)),
            wrong => Err(Error::new(
                ErrorKind::StoreRefused,
                format_args!("the store answered {claim:?} with {wrong:?}"),
            )),
        }
    }

    /// Like `ask`, but it first tries to extend an unanswered claim, in case that reached the store.
    fn ask_or_adopt(&mut self, claim: &Claim, fence: Timestamp) -> Result<Answer, Error> {
        if let Phase::Unanswered { hold, claimed_at } = &mut self.phase {
            // Only the lost reply knew the previous mark. It lay before the claim, which stands in for it.
            let previous_mark = fence.max(*claimed_at);
            if previous_mark < claim.mark && claim.candidates.contains(&hold.node) {
                hold.own_tokens.draw()?;
                match self.settings.store.extend(hold, claim.mark) {
                    Ok(true) => return Ok(Ok((hold.clone(), previous_mark))),
                    Err(error) if Notice::from_error(&error).is_none() => return Err(error),
                    _ => {}
                }
            }
        }
        let answer = self.ask(claim);
        self.phase = if answer.is_err() && claim.can_be_adopted() {
            let hold = Hold { has_stopped: true, ..Hold::new(claim, *claim.candidates.start()) };
            Phase::Unanswered { hold, claimed_at: claim.now }
        } else {
            Phase::NoNode
        };
        answer
    }

    fn check_past(&self, fence: Timestamp) -> Result<(), Error> {
        if fence == Timestamp::UNIX_EPOCH || fence < self.control.clock().true_now() {
            return Ok(());
        }
        let name = &self.settings.name;
        let message =
            format_args!("no node is free in namespace {name}: it is fenced until {fence}");
        Err(Error::new(ErrorKind::NoFreeNode, message))
    }

    fn note_clash(&mut self, cause: &str) {
        let node = self.control.granted().0;
        let message = format_args!("IDs may have been repeated on node {node}: {cause}");
        let clash = Error::new(ErrorKind::NodeShared, message);
        event!(error, node, "{clash}");
        (self.clash, self.clash_count) = (Some(clash), self.clash_count + 1);
    }

    /// Ends the grant at once, because another holder is using the node.
    fn stop_issuing(&mut self) {
        let (node, mark) = self.control.granted();
        let end = self.control.position().map_or(mark, |position| position.min(mark));
        self.control.grant(node, end);
        self.control.skip_past(end);
        self.phase = Phase::NoNode;
    }

    /// Stops all issuing, and hands the unused time back. After an error it can be called again.
    pub(super) fn release(&mut self) -> Result<(), Error> {
        // Closing tells us exactly what was issued. Merely looking could miss a call under way.
        let used = self.control.close();
        let (Phase::Holding(hold) | Phase::Abandoned(hold)) = &self.phase else { return Ok(()) };
        self.hand_back(hold, self.span.mark_after(used))?;
        self.phase = Phase::NoNode;
        Ok(())
    }

    fn hand_back(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        self.settings.store.release(hold, mark)?;
        event!(info, node = hold.node, %mark, "released the node");
        Ok(())
    }

    /// Gives the hold up and leaves its record alone, since somebody else may be using the node.
    pub(super) fn abandon(&mut self) {
        let Phase::Holding(hold) = mem::replace(&mut self.phase, Phase::NoNode) else { return };
        self.drop_locks(&hold);
        self.phase = Phase::Abandoned(hold);
    }

    fn drop_locks(&self, hold: &Hold) {
        // A release with a token that no record has changes nothing. But it lets a directory store
        // drop this claim's locks. If it fails, they last until the store is dropped.
        let stranger = hold.with_token(hold.own_tokens.confirmed.unrecorded());
        let _ = self.settings.store.release(&stranger, self.span.mark);
    }
}

/// A hold and its node's previous mark, or else the earliest mark among the busy candidates.
type Answer = Result<(Hold, Timestamp), Timestamp>;

fn no_free_node(claim: &Claim, earliest_mark: Timestamp) -> Error {
    let (first, last, name) = (claim.candidates.start(), claim.candidates.end(), &claim.namespace);
    Error::new(
        ErrorKind::NoFreeNode,
        format_args!(
            "no node from {first} to {last} is free in namespace {name}: the earliest may come free after {earliest_mark}"
        ),
    )
}
