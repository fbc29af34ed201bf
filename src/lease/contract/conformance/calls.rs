//! One call at a time.

use alloc::format;
use alloc::string::String;

use super::trial::{FRESH, Outcome, Trial, expect, expect_busy, expect_grant, fresh_name, twitter};
use crate::lease::contract::namespace::Namespace;
use crate::lease::contract::store::{Claim, Hold, Record, Token};
use crate::snowflake::Layout;
use crate::timestamp::Timestamp;

pub(super) fn open(trial: &Trial<'_>) -> Outcome {
    let (name, first) = (fresh_name("")?, Namespace::new(Layout::SONYFLAKE, 3..=900));
    expect("the first open", &trial.store.open(&name, &first)?, &first)?;
    for store in [&trial.store, &(trial.connect)()?] {
        expect("a later open", &store.open(&name, &twitter(0..=7))?, &first)?;
    }
    Ok(())
}

pub(super) fn claim(trial: &Trial<'_>) -> Outcome {
    let store = &*trial.store;
    trial.hold(9, 60_000)?;
    trial.hold(2, 50_000)?;
    expect_grant(store, &trial.claim(8..=11, 0, 80_000)?, 8, FRESH)?;
    expect_grant(store, &trial.claim(8..=11, 0, 70_000)?, 10, FRESH)?;
    expect_busy(&*(trial.connect)()?, &trial.claim(8..=10, 0, 90_000)?, trial.at(60_000))?;
    let records = [(2, 50_000), (8, 80_000), (9, 60_000), (10, 70_000)];
    trial.expect_records("after claims", &records.map(|(node, at)| trial.record(node, at, true)))
}

pub(super) fn extend(trial: &Trial<'_>) -> Outcome {
    let hold = trial.hold(0, 60_000)?;
    for (mark, kept) in [(90_000, 90_000), (70_000, 90_000), (90_000, 90_000), (90_001, 90_001)] {
        expect("extend", trial.store.extend(&hold, trial.at(mark))?, true)?;
        trial.expect_records("after extend", &[trial.record(0, kept, true)])?;
    }
    expect_busy(&*trial.store, &trial.claim(0..=0, 80_000, 99_000)?, trial.at(90_001))
}

pub(super) fn release(trial: &Trial<'_>) -> Outcome {
    let (first, _second) = (trial.hold(0, 60_000)?, trial.hold(1, 60_000)?);
    trial.store.release(&first, trial.at(5))?;
    let records = [trial.record(0, 5, false), trial.record(1, 60_000, true)];
    trial.expect_records("after release", &records)?;

    // A holder that issued nothing hands back the mark that it found.
    let again = expect_grant(&*trial.store, &trial.claim(0..=9, 6, 60_000)?, 0, trial.at(5))?;
    trial.store.release(&again, trial.at(5))?;
    trial.store.release(&trial.hold(2, 60_000)?, FRESH)?;
    expect_grant(&*trial.store, &trial.claim(1..=9, 0, 60_000)?, 2, FRESH).map(drop)
}

pub(super) fn marks_outlive_holders(trial: &Trial<'_>) -> Outcome {
    let (holder, mark) = ((trial.connect)()?, trial.at(30_000));
    holder.release(&expect_grant(&*holder, &trial.claim(0..=0, 0, 60_000)?, 0, FRESH)?, mark)?;
    drop(holder);

    let store = &*trial.store;
    expect_busy(store, &trial.claim(0..=0, 0, 90_000)?, mark)?;
    expect_busy(store, &trial.claim(0..=0, 30_000, 90_000)?, mark)?;
    expect_grant(store, &trial.claim(0..=9, 30_000, 90_000)?, 1, FRESH)?;
    expect_grant(store, &trial.claim(0..=9, 30_001, 90_000)?, 0, mark).map(drop)
}

pub(super) fn late_requests(trial: &Trial<'_>) -> Outcome {
    let store = &*trial.store;
    let expect_ignored = |hold: &Hold, when: &str, record: Record| {
        expect(&format!("extend {when}"), store.extend(hold, trial.at(500_000))?, false)?;
        store.release(hold, trial.at(1))?;
        trial.expect_records(&format!("after requests {when}"), &[record])
    };
    let old = trial.hold(0, 60_000)?;
    let stranger = Hold { token: Token::fresh()?, ..old.clone() };
    expect_ignored(&stranger, "with another token", trial.record(0, 60_000, true))?;
    let elsewhere = Hold { node: 1, ..old.clone() };
    expect_ignored(&elsewhere, "for a node with no record", trial.record(0, 60_000, true))?;

    store.release(&old, trial.at(10))?;
    expect_ignored(&old, "behind a release", trial.record(0, 10, false))?;
    let new = expect_grant(store, &trial.claim(0..=0, 11, 70_000)?, 0, trial.at(10))?;
    expect_ignored(&old, "from an earlier holder", trial.record(0, 70_000, true))?;
    expect("the new holder's extend", store.extend(&new, trial.at(80_000))?, true)
}

pub(super) fn list(trial: &Trial<'_>) -> Outcome {
    let (unknown, proposed) = (fresh_name("")?, twitter(5..=6));
    expect("list of an unknown namespace", &*trial.store.list(&unknown)?, &[])?;
    expect("open after list", &trial.store.open(&unknown, &proposed)?, &proposed)?;

    trial.expect_records("before any claim", &[])?;
    for node in [100, 2, 1000, 10] {
        trial.hold(node, 60_000)?;
    }
    let records = [2, 10, 100, 1000].map(|node| trial.record(node, 60_000, true));
    trial.expect_records("after claims", &records)
}

pub(super) fn namespaces_stand_apart(trial: &Trial<'_>) -> Outcome {
    let (store, hold) = (&*trial.store, trial.hold(0, 60_000)?);
    // Names that a prefix scan or a pattern would confuse.
    for suffix in ["0", ".0", "-0", "_0"] {
        let namespace = format!("{}{suffix}", trial.name).parse()?;
        expect("open", store.open(&namespace, &twitter(0..=7))?, twitter(0..=7))?;
        let claim = Claim { namespace, ..trial.claim(0..=7, 0, 70_000)? };
        expect_grant(store, &claim, 0, FRESH)?;
        store.release(&Hold { namespace: claim.namespace.clone(), ..hold.clone() }, FRESH)?;
        expect("list", &*store.list(&claim.namespace)?, &[trial.record(0, 70_000, true)])?;
    }
    trial.expect_records("after claims elsewhere", &[trial.record(0, 60_000, true)])
}

pub(super) fn extreme_values(trial: &Trial<'_>) -> Outcome {
    let (store, name) = (&*trial.store, fresh_name(&"_".repeat(36))?);
    let layout = "time=30,node=32,seq=1,epoch=1704067200000,tick=1000".parse()?;
    let widest = Namespace::new(layout, 0..=u32::MAX);
    store.open(&name, &widest)?;
    expect("open", (trial.connect)()?.open(&name, &twitter(0..=7))?, widest)?;

    let (last_mark, longest) = (Timestamp::from_unix_ms(i64::MAX as u64), "é".repeat(127) + "!");
    let records = [
        Record::new(0, trial.at(60_000), String::new(), true),
        Record::new(1 << 31, trial.at(60_000), r#" '"; --\n %s $1 a=b/{,} "#, true),
        Record::new(u32::MAX, last_mark, longest, true),
    ];
    for Record { node, mark, holder, .. } in records.clone() {
        let claim = trial.claim(node..=u32::MAX, 0, 0)?;
        expect_grant(
            store,
            &Claim { namespace: name.clone(), holder, mark, ..claim },
            node,
            FRESH,
        )?;
    }
    expect("list", &*(trial.connect)()?.list(&name)?, &records)?;
    let claim = Claim { namespace: name, ..trial.claim(u32::MAX..=u32::MAX, 0, 60_000)? };
    expect_busy(store, &claim, last_mark)
}
