//! Which node a claim takes.
//!
//! Marks keep IDs unique for as long as the store remembers them. This choice is for when it does
//! not: the store was wiped or restored from a backup, or two stores stand for one.
//!
//! 1. The choice is random, so that two stores seldom agree, and a fleet that starts together does
//!    not fight over one record.
//! 2. A node whose holder vanished comes last, because in a restored backup the running holders look
//!    like that.
//! 3. Holders settle in the lower half of the nodes, and a young namespace hands out the upper half.
//!    A wiped store is young again, so its newcomers do not meet the holders that it has forgotten.
//!    They move down once those holders' leases must have run out.
//!
//! Rule 2 comes before rule 3. So once every free node of the lower half has a vanished holder, each
//! newcomer starts in the upper half and moves down, however old the namespace is.
//!
//! This file ranks the free nodes. `Rules::try_claim` then takes the first one that it can.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::requests::{Claim, Claimed, Record};
use crate::timestamp::Timestamp;

/// A claim looks at only so many free nodes of each half, which bounds the number of records.
const POOL: usize = 512;
/// Of the nodes whose holders vanished, a claim prefers one in this many, those with the oldest marks.
const OLDEST_SHARE: usize = 4;

/// What a claim needs to know of a node that has been used.
#[derive(Clone, Copy)]
pub(super) struct Usage {
    pub(super) mark: Timestamp,
    pub(super) holder: HolderStatus,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HolderStatus {
    Live,
    Released,
    /// It stopped renewing without a release.
    Vanished,
}

/// The nodes in which holders settle. With an odd number of nodes, it has the extra one.
pub(crate) fn lower_half(nodes: &RangeInclusive<u32>) -> RangeInclusive<u32> {
    *nodes.start()..=nodes.start().midpoint(*nodes.end())
}

impl Claim {
    /// Works out the answer to this claim from the namespace's `records`.
    ///
    /// It picks a free candidate at random: from the lower half of the candidates, or from the upper
    /// half while the namespace is [young](crate::manual::deployment#which-node-a-claim-takes).
    ///
    /// This is a helper for implementing [`Store::claim`](super::store::Store::claim). The store must
    /// still record the grant, and make sure that the chosen node's record has not changed since it
    /// was read.
    pub fn choose<'a>(&self, records: impl IntoIterator<Item = &'a Record>) -> Claimed {
        let usage = |record: &Record| {
            let holder = if record.live { HolderStatus::Live } else { HolderStatus::Released };
            (record.node, Usage { mark: record.mark, holder })
        };
        let records = records.into_iter().filter(|record| self.candidates.contains(&record.node));
        let used: BTreeMap<u32, Usage> = records.map(usage).collect();
        match self.free_nodes(&used).first() {
            Some(&node) => {
                let previous_mark = used.get(&node).map_or(Timestamp::UNIX_EPOCH, |it| it.mark);
                Claimed::Granted { node, previous_mark }
            }
            None => self.busy(&used),
        }
    }

    /// The free candidates that are worth a try, best first. `used` has only candidates.
    pub(super) fn free_nodes(&self, used: &BTreeMap<u32, Usage>) -> Vec<u32> {
        let lower = lower_half(&self.candidates);
        let upper = (*lower.end()..=*self.candidates.end()).skip(1);
        let is_free = |node: &u32| {
            used.get(node).is_none_or(|it| it.holder != HolderStatus::Live && it.mark < self.now)
        };
        let lower_pool = lower.clone().filter(is_free).take(POOL).collect();
        let upper_pool = upper.filter(is_free).take(POOL).collect();
        let pools: [Vec<u32>; 2] = if self.is_moving_down() {
            [self.candidates.clone().filter(is_free).take(POOL).collect(), Vec::new()]
        } else if self.finds_young(used, &lower) {
            [upper_pool, lower_pool]
        } else {
            [lower_pool, upper_pool]
        };

        let mut free = Vec::new();
        let mut vanished = Vec::new();
        for pool in pools {
            let has_vanished =
                |node: &u32| used.get(node).is_some_and(|it| it.holder == HolderStatus::Vanished);
            let (left_behind, mut clean): (Vec<_>, Vec<_>) =
                pool.into_iter().partition(has_vanished);
            self.start_at_random(&mut clean);
            free.extend(clean);
            vanished.extend(left_behind);
        }
        vanished.sort_by_key(|node| used.get(node).map(|it| it.mark));
        let oldest = vanished.len().div_ceil(OLDEST_SHARE);
        self.start_at_random(&mut vanished[..oldest]);
        [free, vanished].concat()
    }

    /// The answer when no candidate is free.
    pub(super) fn busy(&self, used: &BTreeMap<u32, Usage>) -> Claimed {
        let marks = used.values().map(|it| it.mark);
        Claimed::Busy { earliest_mark: marks.min().unwrap_or(self.mark) }
    }

    /// Whether the records may all be from after a wipe that running holders have not noticed yet.
    fn finds_young(&self, used: &BTreeMap<u32, Usage>, lower: &RangeInclusive<u32>) -> bool {
        // The second lease time allows for leads, and for clocks that differ. A holder that issued
        // no ID leaves the Unix epoch as its mark, which says nothing about the namespace's age.
        let is_old = |mark: Timestamp| {
            let age = self.now.saturating_duration_since(mark);
            mark != Timestamp::UNIX_EPOCH && age > self.lease_time.saturating_mul(2)
        };
        !used.iter().any(|(node, usage)| lower.contains(node) || is_old(usage.mark))
    }

    fn start_at_random(&self, nodes: &mut [u32]) {
        nodes.rotate_left(self.seed.checked_rem(nodes.len() as u64).unwrap_or(0) as usize);
    }
}
