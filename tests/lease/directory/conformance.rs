//! Correct stores pass the conformance suite, and each broken store fails the rule that it breaks.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::{Duration, Instant};

use coreflake::lease::{
    Claim, Claimed, DirectoryStore, Fault, Hold, Lapse, MemoryStore, Name, Namespace, Record,
    Store, Survey, Token, conformance,
};
use coreflake::{Error, ErrorKind, Timestamp};

use crate::scratch::Scratch;

#[test]
fn the_directory_store_conforms() {
    let scratch = Scratch::new();
    conformance::check(|| DirectoryStore::new(scratch.path())).unwrap();
}

#[test]
fn the_memory_store_conforms() {
    let store = MemoryStore::new();
    conformance::check(|| Ok(store.clone())).unwrap();
}

#[test]
fn a_failed_call_keeps_its_kind_and_names_the_rule() {
    let store = MemoryStore::new();
    store.set_fault(Some(Fault::Unreachable));
    let error = conformance::check(|| Ok(store.clone())).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::StoreUnavailable);
    assert_eq!(
        error.to_string(),
        "rule \"open keeps the first proposal\": the memory store is set to be unreachable"
    );
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    None,
    OpenOverwrites,
    OpenIsNotAtomic,
    ClaimPanics,
    ClaimIgnoresCandidates,
    ClaimIsNotAtomic,
    ClaimAcceptsAnEqualMark,
    ExpiryForgetsTheMark,
    ExtendLowers,
    ExtendIgnoresToken,
    ExtendIsNotAtomic,
    ExtendLetsTheHolderExpire,
    ReleaseKeepsTheMark,
    ReleaseIgnoresToken,
    ListSortsAsText,
    ListScansAPrefix,
    MarksAreFloats,
    FenceMovesBack,
    SeesNoLoss,
}

#[derive(Clone)]
struct Row {
    record: Record,
    token: Option<Token>,
    expires: Instant,
}

#[derive(Default)]
struct Tables {
    namespaces: HashMap<Name, Namespace>,
    fences: HashMap<Name, Timestamp>,
    rows: HashMap<(Name, u32), Row>,
}

/// A store with one flaw. As in a database, a holder counts as live until its lease time runs out.
#[derive(Clone)]
struct Flawed(Flaw, Arc<Mutex<Tables>>);

impl Flawed {
    /// Reads and then writes under one lock. A store with the flaw `torn_by` unlocks in between.
    fn update<R, T>(
        &self,
        torn_by: Flaw,
        read: impl FnOnce(&Tables) -> R,
        write: impl FnOnce(&mut Tables, R) -> T,
    ) -> Result<T, Error> {
        let mut tables = self.1.lock().unwrap();
        let seen = read(&tables);
        if self.0 == torn_by {
            drop(tables);
            sleep(Duration::from_millis(20));
            tables = self.1.lock().unwrap();
        }
        Ok(write(&mut tables, seen))
    }

    fn records(&self, tables: &Tables, name: &Name) -> Vec<Record> {
        let mut records = Vec::new();
        for ((owner, _), row) in &tables.rows {
            let is_prefix = owner.as_str().starts_with(name.as_str());
            if owner == name || is_prefix && self.0 == Flaw::ListScansAPrefix {
                let mut record = row.record.clone();
                let expired = row.expires < Instant::now();
                record.live = row.token.is_some() && !expired;
                if self.0 == Flaw::MarksAreFloats {
                    record.mark = Timestamp::from_unix_ms(record.mark.unix_ms() as f64 as u64);
                }
                if !(expired && self.0 == Flaw::ExpiryForgetsTheMark) {
                    records.push(record);
                }
            }
        }
        records.sort_by_key(|record| record.node);
        records
    }
}

impl Store for Flawed {
    fn open(&self, name: &Name, proposed: &Namespace) -> Result<Namespace, Error> {
        let read = |tables: &Tables| tables.namespaces.get(name).cloned();
        self.update(Flaw::OpenIsNotAtomic, read, |tables, seen| {
            let kept = seen.filter(|_| self.0 != Flaw::OpenOverwrites).unwrap_or(proposed.clone());
            tables.namespaces.insert(name.clone(), kept.clone());
            kept
        })
    }

    fn claim(&self, claim: &Claim) -> Result<Claimed, Error> {
        let mut claim = claim.clone();
        match self.0 {
            Flaw::ClaimPanics => panic!("a flaw"),
            Flaw::ClaimIgnoresCandidates => claim.candidates = 0..=1023,
            Flaw::ClaimAcceptsAnEqualMark => {
                claim.now = claim.now.saturating_add(Duration::from_millis(1));
            }
            _ => {}
        }
        let fence = self.survey(&claim.namespace)?.filter(|_| !claim.is_exempt_from_fence);
        let fence = fence.map_or(Timestamp::UNIX_EPOCH, |survey| survey.fence);
        let read = |tables: &Tables| match claim.choose(&self.records(tables, &claim.namespace)) {
            _ if fence >= claim.now => Claimed::Busy { earliest_mark: fence },
            Claimed::Granted { node, previous_mark } => {
                Claimed::Granted { node, previous_mark: previous_mark.max(fence) }
            }
            busy => busy,
        };
        self.update(Flaw::ClaimIsNotAtomic, read, |tables, answer| {
            if let Claimed::Granted { node, .. } = answer {
                let record = Record::new(node, claim.mark, &claim.holder, true);
                let (token, expires) = (Some(claim.token), Instant::now() + claim.lease_time);
                tables.rows.insert((claim.namespace.clone(), node), Row { record, token, expires });
            }
            answer
        })
    }

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        let key = (hold.namespace.clone(), hold.node);
        let read = |tables: &Tables| tables.rows.get(&key).cloned();
        self.update(Flaw::ExtendIsNotAtomic, read, |tables, row| {
            let is_ours = |row: &Row| row.token == Some(hold.token);
            let row = row.filter(|row| is_ours(row) || self.0 == Flaw::ExtendIgnoresToken);
            let Some(mut row) = row else { return false };
            if mark > row.record.mark || self.0 == Flaw::ExtendLowers {
                row.record.mark = mark;
            }
            if self.0 != Flaw::ExtendLetsTheHolderExpire {
                row.expires = Instant::now() + hold.lease_time;
            }
            tables.rows.insert(key.clone(), row).is_some()
        })
    }

    fn release(&self, hold: &Hold, mark: Timestamp) -> Result<(), Error> {
        if let Some(row) = self.1.lock().unwrap().rows.get_mut(&(hold.namespace.clone(), hold.node))
            && (row.token == Some(hold.token) || self.0 == Flaw::ReleaseIgnoresToken)
        {
            row.token = None;
            if self.0 != Flaw::ReleaseKeepsTheMark {
                row.record.mark = mark;
            }
        }
        Ok(())
    }

    fn list(&self, name: &Name) -> Result<Vec<Record>, Error> {
        let mut records = self.records(&self.1.lock().unwrap(), name);
        if self.0 == Flaw::ListSortsAsText {
            records.sort_by_key(|record| record.node.to_string());
        }
        Ok(records)
    }

    fn survey(&self, name: &Name) -> Result<Option<Survey>, Error> {
        let tables = self.1.lock().unwrap();
        let fence = tables.fences.get(name).copied().unwrap_or(Timestamp::UNIX_EPOCH);
        Ok(Some(Survey::new(tables.namespaces.get(name).cloned(), fence, None)))
    }

    fn fence(&self, name: &Name, until: Timestamp) -> Result<(), Error> {
        let mut tables = self.1.lock().unwrap();
        let fence = tables.fences.entry(name.clone()).or_insert(until);
        *fence = if self.0 == Flaw::FenceMovesBack { until } else { until.max(*fence) };
        Ok(())
    }

    fn has_lost(&self, lapse: &Lapse) -> Result<bool, Error> {
        let records = self.list(&lapse.hold.namespace)?;
        let record = records.iter().find(|record| record.node == lapse.hold.node);
        Ok(self.0 != Flaw::SeesNoLoss && lapse.shows_loss(record))
    }
}

fn check(flaw: Flaw) -> Result<(), Error> {
    let store = Flawed(flaw, Arc::default());
    conformance::check(|| Ok(store.clone()))
}

#[test]
fn each_flaw_breaks_its_rule() {
    let flaws = [
        (Flaw::OpenOverwrites, "open keeps the first proposal"),
        (Flaw::OpenIsNotAtomic, "racing opens agree"),
        (Flaw::ClaimPanics, "the store panicked"),
        (Flaw::ClaimIgnoresCandidates, "claim grants a free candidate"),
        (Flaw::ClaimIsNotAtomic, "racing claims get different nodes"),
        (Flaw::ClaimAcceptsAnEqualMark, "a mark outlives its holder"),
        (Flaw::ExpiryForgetsTheMark, "a dead holder's node comes free"),
        (Flaw::ExtendLowers, "extend never lowers a mark"),
        (Flaw::ExtendIgnoresToken, "a late request changes nothing"),
        (Flaw::ExtendIsNotAtomic, "racing extensions keep the highest mark"),
        (Flaw::ExtendLetsTheHolderExpire, "extend keeps the holder live"),
        (Flaw::ReleaseKeepsTheMark, "release sets the mark"),
        (Flaw::ReleaseIgnoresToken, "a late request changes nothing"),
        (Flaw::ListSortsAsText, "claim grants a free candidate"),
        (Flaw::ListScansAPrefix, "namespaces stand apart"),
        (Flaw::MarksAreFloats, "every allowed value is kept exactly"),
        (Flaw::FenceMovesBack, "its highest fence"),
        (Flaw::SeesNoLoss, "has_lost tells a loss"),
    ];
    // The checks run in parallel, because some of them wait for a lease to expire.
    std::thread::scope(|scope| {
        scope.spawn(|| check(Flaw::None).unwrap());
        for (flaw, rule) in flaws {
            scope.spawn(move || {
                let Err(error) = check(flaw) else { panic!("{flaw:?} passed") };
                assert_eq!(error.kind(), ErrorKind::StoreRefused);
                assert!(error.to_string().contains(rule), "{flaw:?}: {error}");
            });
        }
    });
}
