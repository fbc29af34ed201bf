//! Finding and taking the lowest free node, at a cost that hardly grows with the fleet.

use alloc::string::ToString;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::RangeInclusive;
use std::time::Instant;

use super::records::{Entry, NodeKeys};
use super::{EtcdStore, kv};
use crate::error::Error;
use crate::lease::contract::store::{Claim, Claimed};
use crate::lease::retry::Retry;
use crate::lease::stores::network::pool::Resend;
use crate::lease::stores::network::unavailable;
use crate::os;
use crate::timestamp::Timestamp;

/// Nodes are searched in windows of this many.
const WINDOW: u32 = 32;
const WINDOWS_PER_COUNT: usize = 32;
/// How many free nodes one transaction tries. Its cost to etcd grows with the square of this.
const CHOICES: usize = 8;

struct FreeNode {
    node: u32,
    mark: Timestamp,
    revision: u64,
}

impl EtcdStore {
    pub(super) fn claim_lowest(&self, claim: &Claim) -> Result<Claimed, Error> {
        let (started, mut retry) = (Instant::now(), Retry::new(self.pool.timeout));
        loop {
            let round = Instant::now();
            let free = self.lowest_free_nodes(claim)?;
            if free.is_empty() {
                let records = self.records(&claim.namespace, &claim.candidates)?;
                let earliest_mark = records.iter().map(|record| record.mark).min();
                return Ok(Claimed::Busy { earliest_mark: earliest_mark.unwrap_or(claim.now) });
            }
            if let Some(taken) = self.take_one(claim, &free)? {
                return Ok(Claimed::Granted { node: taken.node, previous_mark: taken.mark });
            }
            if started.elapsed() > self.pool.timeout {
                return Err(unavailable("etcd: others kept taking the free nodes first"));
            }
            // A slow round means a crowd, which thins out if each sits out up to eight such rounds.
            let rounds = (os::random()? % 1024) as f32 / 128.0;
            os::sleep((retry.pause() + round.elapsed().mul_f32(rounds)).min(self.pool.timeout));
        }
    }

    /// Those of the first window that has any. A window whose holders are all live is only counted.
    fn lowest_free_nodes(&self, claim: &Claim) -> Result<Vec<FreeNode>, Error> {
        let (live, last) = (NodeKeys::live(&claim.namespace), *claim.candidates.end());
        let mut windows = (claim.candidates.clone().step_by(WINDOW as usize))
            .map(|first| first..=first.saturating_add(WINDOW - 1).min(last));
        loop {
            let batch: Vec<_> = windows.by_ref().take(WINDOWS_PER_COUNT).collect();
            if batch.is_empty() {
                return Ok(Vec::new());
            }
            let counts = batch.iter().map(|window| kv::count(&live.range(window))).collect();
            let counts = self.transact(&kv::together(counts))?;
            for (index, window) in batch.into_iter().enumerate() {
                if kv::counted(&counts, index) < window.clone().count() as u64 {
                    let free = self.free_nodes(claim, window)?;
                    if !free.is_empty() {
                        return Ok(free);
                    }
                }
            }
        }
    }

    fn free_nodes(
        &self,
        claim: &Claim,
        window: RangeInclusive<u32>,
    ) -> Result<Vec<FreeNode>, Error> {
        let snapshot = self.snapshot(&claim.namespace, &window)?;
        let mut free = Vec::new();
        for node in window.filter(|node| !snapshot.live.contains(node)) {
            let Some(pair) = snapshot.records.get(&node) else {
                free.push(FreeNode { node, mark: Timestamp::UNIX_EPOCH, revision: kv::ABSENT });
                continue;
            };
            match Entry::decode(pair) {
                Ok(Entry { mark, .. }) if mark < claim.now => {
                    free.push(FreeNode { node, mark, revision: pair.revision });
                }
                Ok(_) => {}
                Err(error) if free.is_empty() => return Err(error),
                // The claim may not have to go this far.
                Err(_) => break,
            }
        }
        Ok(free)
    }

    /// etcd takes the first that nobody has touched since, so that rivals seldom need another round.
    fn take_one<'a>(
        &self,
        claim: &Claim,
        free: &'a [FreeNode],
    ) -> Result<Option<&'a FreeNode>, Error> {
        let (records, live) =
            (NodeKeys::records(&claim.namespace), NodeKeys::live(&claim.namespace));
        let lease_id = self.keep_alive(claim.token, claim.lease_time)?;
        let token = Some(claim.token.to_string());
        let entry = Entry { holder: claim.holder.clone(), mark: claim.mark, token }.encode();

        let take = |free: &FreeNode| {
            let key = records.key(free.node);
            let writes =
                vec![kv::put(&key, &entry), kv::put_leased(&live.key(free.node), &lease_id)];
            kv::if_unchanged(&key, free.revision, writes, Vec::new())
        };
        let Some(transaction) = kv::first_of(free.iter().take(CHOICES).map(take)) else {
            return Ok(None);
        };
        // Sent twice, it would take two nodes.
        let reply = self.call(Resend::Never, "kv/txn", &transaction)?;
        Ok(kv::position_of_success(&reply).and_then(|position| free.get(position)))
    }
}
