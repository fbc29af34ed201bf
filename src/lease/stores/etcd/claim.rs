//! Finding and taking the lowest free node, at a cost that barely grows with the number of holders.

use alloc::string::ToString;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

use super::records::{Entry, NodeKeys};
use super::{EtcdStore, kv};
use crate::error::Error;
use crate::lease::contract::store::{Claim, Claimed};
use crate::lease::retry::until_no_conflict;
use crate::lease::stores::net::Resend;
use crate::timestamp::Timestamp;

/// The candidates are searched in windows: runs of this many consecutive nodes.
const WINDOW: u32 = 32;
/// How many windows have their live holders counted in one request.
const WINDOWS_PER_COUNT: usize = 32;
/// How many free nodes one transaction tries. Its cost in etcd grows with the square of this
/// number.
const CHOICES: usize = 8;

struct FreeNode {
    node: u32,
    mark: Timestamp,
    revision: u64,
}

impl EtcdStore {
    pub(super) fn claim_lowest(&self, claim: &Claim) -> Result<Claimed, Error> {
        until_no_conflict(self.gateway.servers.timeout, || {
            let free = self.lowest_free_nodes(claim)?;
            if free.is_empty() {
                let records = self.records(&claim.namespace, &claim.candidates)?;
                let earliest_mark = records.iter().map(|record| record.mark).min();
                return Ok(Some(Claimed::Busy {
                    earliest_mark: earliest_mark.unwrap_or(claim.now),
                }));
            }
            let taken = self.take_one(claim, &free)?;
            Ok(taken.map(|taken| Claimed::Granted { node: taken.node, previous_mark: taken.mark }))
        })
    }

    /// Returns the free nodes of the first window that has any. Live holders are counted first, so
    /// that the records of a fully held window need not be read.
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
            let counts = self.transact(&kv::read_transaction(counts))?;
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
                // A lower node is free, so the claim may succeed without this damaged record.
                Err(_) => break,
            }
        }
        Ok(free)
    }

    /// Takes the first node in `free` whose record has not changed since it was read. One
    /// transaction tries several nodes, so that competing claims seldom have to start again.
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
        // Never resend this request: if both copies arrived, the claim would take two nodes.
        let reply = self.call(Resend::Never, "kv/txn", &transaction)?;
        Ok(kv::position_of_success(&reply).and_then(|position| free.get(position)))
    }
}
