//! The rules of every store in this crate: claims, renewals, fences and lost records.
//!
//! Each one reads records, decides, and writes one record if it is unchanged. So the rules hold on
//! any [`Backend`], however its requests are delayed or interleaved.

use std::collections::{BTreeMap, BTreeSet};
use std::iter;
use std::time::Duration;

use super::backend::{
    Backend, Change, Found, Liveness, NodeRecord, NodeWrite, Nodes, Reserved, Sharing, Stored,
};
use super::choice::{HolderStatus, Usage};
use super::namespace::{Name, Namespace};
use super::requests::{
    Claim, Claimed, Extension, Hold, Lapse, Purpose, Record, Survey, check_clock,
};
use crate::error::{Error, ErrorKind};
use crate::lease::waiting::until_no_conflict;
use crate::timestamp::Timestamp;

/// How long a call goes on while other processes keep changing its record first.
const LONGEST_CONFLICT: Duration = Duration::from_secs(10);
/// How many nodes a claim tries before it reads the records again.
const TRIES_PER_READ: usize = 4;
/// A holder that finds another on its node adds this to the other's label, which is the only field
/// that it can change without harm. The other takes it off again at its next renewal.
const CLASH_REPORT: &str = " (clash reported)";

/// The methods of `Store`, which also documents them.
pub(crate) struct Rules<'a, B>(pub(crate) &'a B);

impl<B: Backend> Rules<'_, B> {
    pub(crate) fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error> {
        until_no_conflict(LONGEST_CONFLICT, || match self.0.read_header(name)?.namespace {
            Some(recorded) => Ok(Some(recorded.value)),
            None => Ok(self.0.write_namespace(name, proposed, None)?.then(|| proposed.clone())),
        })
    }

    pub(crate) fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        let mut lost = BTreeSet::new();
        let answer = until_no_conflict(LONGEST_CONFLICT, || self.try_claim(claim, &mut lost))?;
        let Claimed::Granted { node, previous_mark } = answer else { return Ok(answer) };
        if claim.is_exempt_from_fence {
            return Ok(answer);
        }

        // The header is read after the node was taken, because the store may have lost its records,
        // or the namespace may have been replaced, while the claim was under way. A lease also looks
        // at it first, so this seldom undoes a grant.
        let name = &claim.namespace;
        let hold = Hold::new(claim, node);
        let is_expected = |found| claim.settings.as_ref().is_none_or(|seen| *seen == found);
        let refusal = match self.read_survey(name) {
            // The lease may go on to adopt this claim, so it must not be released.
            Err(error) if claim.can_be_adopted() => return Err(error),
            Err(error) => Err(error),
            Ok(survey) if !survey.namespace.clone().is_some_and(is_expected) => {
                let message = format_args!("the store lost namespace {name} during the claim");
                Err(Error::new(ErrorKind::StoreUnavailable, message))
            }
            Ok(Survey { fence, .. }) if fence >= claim.now => {
                Ok(Claimed::Busy { earliest_mark: fence })
            }
            Ok(Survey { fence, .. }) => {
                return Ok(Claimed::Granted { node, previous_mark: previous_mark.max(fence) });
            }
        };
        // If this fails, the node only rests until its mark.
        let _ = self.release(&hold, previous_mark);
        refusal
    }

    /// Returns `None` if other processes were first. `lost` collects the nodes that they took.
    fn try_claim(&self, claim: &Claim, lost: &mut BTreeSet<u32>) -> Result<Option<Claimed>, Error> {
        let Nodes { found, now } = self.0.read_nodes(&claim.namespace, &claim.candidates)?;
        let used: BTreeMap<u32, Usage> =
            found.iter().map(|(&node, found)| (node, usage_for(claim, found))).collect();
        let mut free = claim.free_nodes(&used);
        free.retain(|node| !lost.contains(node));
        if free.is_empty() {
            return self.refuse(claim, found).map(|()| Some(claim.busy(&used)));
        }

        for _ in 0..TRIES_PER_READ {
            let Some((node, used_elsewhere)) = self.reserve_one(claim, &free)? else {
                return Ok((!free.is_empty()).then(|| claim.busy(&used)));
            };
            let old = match found.get(&node) {
                Some(Found::Stored(stored)) => Some(stored),
                _ => None,
            };
            let mark = old.map_or(claim.mark, |old| claim.mark.max(old.record.mark));
            let token = Some(claim.token.to_string());
            let new = NodeRecord { mark, token, holder: claim.holder.clone() };
            let hold = &Hold::new(claim, node);
            let write = NodeWrite { hold, change: Change::Claim, old, new, store_now: now };
            let outcome = self.0.write_node(&write);
            if outcome == Ok(true) {
                let recorded = used.get(&node).map_or(Timestamp::UNIX_EPOCH, |it| it.mark);
                let previous_mark = recorded.max(used_elsewhere);
                return Ok(Some(Claimed::Granted { node, previous_mark }));
            }
            self.0.forget(hold, Some(used_elsewhere))?;
            outcome?;
            free.retain(|other| *other != node);
            // A holder that is recording itself again must see who changed its record.
            lost.extend((!claim.is_exempt_from_fence).then_some(node));
        }
        Ok(None)
    }

    /// The first of the `free` nodes that is not in use outside this store either, and the last time
    /// for which it was. If there is none, a claim may share a node with another store's lease, as
    /// parallel tests must. It never shares one with a fixed node.
    fn reserve_one(&self, claim: &Claim, free: &[u32]) -> Result<Option<(u32, Timestamp)>, Error> {
        // A holder does not leave a node of its own for one that it would share.
        let may_share = !claim.is_moving_down();
        let mut fixed_node = None;
        for sharing in iter::once(Sharing::Avoided).chain(may_share.then_some(Sharing::Accepted)) {
            for &node in free {
                match self.0.reserve(claim, node, sharing)? {
                    Reserved::After(used_elsewhere) => return Ok(Some((node, used_elsewhere))),
                    Reserved::ByAnotherLease => {}
                    Reserved::ByAFixedNode => fixed_node = Some(node),
                }
            }
        }
        let Some(node) = fixed_node else { return Ok(None) };
        Err(claim.no_free_node(format_args!(
            "node {node} is in use as a fixed node on this host. Lease it in that process too, or use another node"
        )))
    }

    /// No candidate is free. If a damaged record is among them, that is the better answer.
    fn refuse(&self, claim: &Claim, found: BTreeMap<u32, Found<B::Version>>) -> Result<(), Error> {
        for (node, found) in found {
            match found {
                Found::Unreadable(error) => return Err(error),
                Found::Stored(_) if claim.is_exempt_from_fence => {
                    self.report_clash(&Hold::new(claim, node));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(crate) fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        let answer = until_no_conflict(LONGEST_CONFLICT, || {
            let (stored, store_now) = self.read_node(hold)?;
            let Some(old) = stored.as_ref().filter(|stored| stored.record.is_held_by(hold)) else {
                return self.refuse_renewal(hold, stored.map(|stored| stored.record)).map(Some);
            };
            if let Some(now) = hold.time_to_check {
                check_clock(now, store_now)?;
            }
            let before_report = old.record.holder.strip_suffix(CLASH_REPORT);
            let new = NodeRecord {
                mark: old.record.mark.max(mark),
                token: Some(hold.own_tokens.newest().to_string()),
                holder: before_report.unwrap_or(&old.record.holder).into(),
            };
            if !self.0.extend_reservation(hold, new.mark)? {
                return Ok(Some(Extension::FixedNodeStarted));
            }
            let answer = before_report.map_or(Extension::Recorded, |_| Extension::ClashReported);
            // This writes even if nothing changes, since the call before may have failed to sync.
            let write = NodeWrite { hold, change: Change::Renewal, old: Some(old), new, store_now };
            Ok(self.0.write_node(&write)?.then_some(answer))
        });
        answer?.into_result()
    }

    /// The node's `record` does not have the hold's token.
    fn refuse_renewal(&self, hold: &Hold, record: Option<NodeRecord>) -> Result<Extension, Error> {
        self.0.forget(hold, None)?;
        let is_a_copys = |record: NodeRecord| {
            record.is_from_claim(hold.token) && !record.precedes(hold.own_tokens.confirmed)
        };
        if !record.is_some_and(is_a_copys) {
            return Ok(Extension::NotHeld);
        }
        if !hold.shares_no_ids {
            self.report_clash(hold);
        }
        Ok(Extension::CopyRenewedFirst)
    }

    /// Tells whoever has the node's record that `hold` was using the node too. Safety does not
    /// depend on that, so a failure is ignored.
    fn report_clash(&self, hold: &Hold) {
        let _ = self.update(hold, Change::Report, |record| {
            let is_news = record.token.is_some() && !record.holder.ends_with(CLASH_REPORT);
            let holder = format!("{}{CLASH_REPORT}", record.holder);
            is_news.then(|| NodeRecord { holder, ..record.clone() })
        });
    }

    pub(crate) fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        // This comes first, so that even if the write fails, the node is free once its mark has passed.
        self.0.forget(hold, Some(mark))?;
        self.update(hold, Change::Release, |record| {
            record.is_held_by(hold).then(|| NodeRecord { mark, token: None, ..record.clone() })
        })
    }

    /// Replaces the node's record, if it has one, with whatever `edit` returns.
    fn update(
        &self,
        hold: &Hold,
        change: Change,
        edit: impl Fn(&NodeRecord) -> Option<NodeRecord>,
    ) -> Result<(), Error> {
        until_no_conflict(LONGEST_CONFLICT, || {
            let (stored, store_now) = self.read_node(hold)?;
            let old = stored.as_ref();
            let Some(new) = old.and_then(|old| edit(&old.record)) else { return Ok(Some(())) };
            Ok(self.0.write_node(&NodeWrite { hold, change, old, new, store_now })?.then_some(()))
        })
    }

    pub(crate) fn list(&self, name: &Name) -> Result<Vec<Record>, Error> {
        let record = |(node, found)| {
            let stored = readable(found).transpose()?;
            Some(stored.map(|Stored { record, liveness, .. }| {
                let is_live = record.token.is_some() && liveness != Liveness::Gone;
                Record::new(node, record.mark, record.holder, is_live)
            }))
        };
        self.0.list_nodes(name)?.found.into_iter().filter_map(record).collect()
    }

    pub(crate) fn survey(&self, name: &Name) -> Result<Option<Survey>, Error> {
        self.read_survey(name).map(Some)
    }

    pub(crate) fn fence(&self, name: &Name, until: Timestamp) -> Result<(), Error> {
        until_no_conflict(LONGEST_CONFLICT, || {
            let old = self.0.read_header(name)?.fence;
            // Write even if the fence is high enough: the call that raised it may have failed to sync.
            let new = old.as_ref().map_or(until, |old| old.value.max(until));
            Ok(self.0.write_fence(name, new, old.as_ref())?.then_some(()))
        })
    }

    pub(crate) fn has_lost(&self, lapse: &Lapse) -> Result<bool, Error> {
        let Some(stored) = self.read_node(&lapse.hold)?.0 else { return Ok(true) };
        // After a restore, a copy of the holder may have released the node and lowered its mark.
        if lapse.hold.shares_no_ids && stored.record.token.is_none() {
            return Ok(false);
        }
        let is_taken_unlawfully = || match stored.previous_mark {
            Some(previous_mark) => previous_mark < lapse.mark,
            // Where no holder is kept alive, a claim with a fast clock may lawfully come early. But that
            // clock was past our mark, so its own mark is over a lease time later.
            None if stored.liveness == Liveness::Unknown => {
                let lead = stored.record.mark.saturating_duration_since(lapse.mark);
                lapse.is_recent && stored.record.token.is_some() && lead <= lapse.hold.lease_time
            }
            None => lapse.is_recent,
        };
        let is_taken = !stored.record.is_from_claim(lapse.hold.token);
        let is_older = stored.record.mark < lapse.mark
            || stored.record.precedes(lapse.hold.own_tokens.confirmed);
        Ok(is_older || is_taken && is_taken_unlawfully())
    }

    pub(crate) fn replace(&self, name: &Name, settings: &Namespace) -> Result<bool, Error> {
        if self.is_used(name)? {
            return Ok(false);
        }
        let old = self.swap_namespace(name, settings)?;
        // A claim writes its record and then reads the namespace, and this does the opposite. So at
        // least one of the two sees the other, and undoes its own write.
        match old {
            Some(old) if self.is_used(name)? => self.swap_namespace(name, &old).map(|_| false),
            _ => Ok(true),
        }
    }

    /// Whether any node is held, or can have issued an ID.
    fn is_used(&self, name: &Name) -> Result<bool, Error> {
        let is_unused = |found: &Found<B::Version>| {
            matches!(found, Found::Stored(Stored { record, .. })
                if record.token.is_none() && record.mark == Timestamp::UNIX_EPOCH)
        };
        Ok(!self.0.read_nodes(name, &(0..=u32::MAX))?.found.values().all(is_unused))
    }

    fn swap_namespace(&self, name: &Name, new: &Namespace) -> Result<Option<Namespace>, Error> {
        until_no_conflict(LONGEST_CONFLICT, || {
            let old = self.0.read_header(name)?.namespace;
            Ok(self.0.write_namespace(name, new, old.as_ref())?.then(|| old.map(|old| old.value)))
        })
    }

    fn read_survey(&self, name: &Name) -> Result<Survey, Error> {
        let header = self.0.read_header(name)?;
        let fence = header.fence.map_or(Timestamp::UNIX_EPOCH, |fence| fence.value);
        Ok(Survey::new(header.namespace.map(|namespace| namespace.value), fence, header.now))
    }

    /// The record of the hold's node, and the store's clock.
    fn read_node(&self, hold: &Hold) -> Result<NodeAndClock<B::Version>, Error> {
        let Nodes { mut found, now } =
            self.0.read_nodes(&hold.namespace, &(hold.node..=hold.node))?;
        Ok((found.remove(&hold.node).map_or(Ok(None), readable)?, now))
    }
}

type NodeAndClock<V> = (Option<Stored<V>>, Option<Timestamp>);

fn readable<V>(found: Found<V>) -> Result<Option<Stored<V>>, Error> {
    match found {
        Found::Stored(stored) => Ok(Some(stored)),
        Found::Unreadable(error) => Err(error),
        Found::OnlyHolder => Ok(None),
    }
}

/// What a node's record means to a claim.
fn usage_for<V>(claim: &Claim, found: &Found<V>) -> Usage {
    let Found::Stored(Stored { record, liveness, .. }) = found else {
        return Usage { mark: claim.mark, holder: HolderStatus::Live };
    };
    if claim.is_exempt_from_fence && is_own_record(claim, record) {
        return Usage { mark: Timestamp::UNIX_EPOCH, holder: HolderStatus::Released };
    }
    let holder = match (liveness, &record.token) {
        (Liveness::Alive, _) => HolderStatus::Live,
        (_, None) => HolderStatus::Released,
        (_, Some(_)) => HolderStatus::Vanished,
    };
    Usage { mark: record.mark, holder }
}

/// A holder that records itself again may find a record of its own: an old one that a backup brought
/// back, or one from an earlier request that has landed late.
fn is_own_record(claim: &Claim, record: &NodeRecord) -> bool {
    match &claim.purpose {
        Purpose::RecordAgain(tokens) => {
            record.precedes(tokens.confirmed) || record.has_one_of(tokens)
        }
        // A wrapper that builds a new claim passes on only the latest token.
        Purpose::GetANode | Purpose::MoveDown => record.precedes(claim.token),
    }
}
