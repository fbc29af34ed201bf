//! Checks of each store method, with no concurrent calls.

use super::fixture::{
    Fixture, NEVER_USED, Outcome, expect, expect_busy, expect_grant, fresh_name, twitter,
};
use crate::lease::contract::namespace::Namespace;
use crate::lease::contract::requests::{Claim, Hold, Lapse, Record};
use crate::lease::contract::token::Token;
use crate::snowflake::Layout;
use crate::timestamp::Timestamp;

pub(super) fn open(fixture: &Fixture<'_>) -> Outcome {
    let name = fresh_name("")?;
    let first = Namespace::new(Layout::SONYFLAKE, 3..=900);
    expect("the first open", &fixture.store.open(&name, &first)?, &first)?;
    for store in [&fixture.store, &(fixture.connect)()?] {
        expect("a later open", &store.open(&name, &twitter(0..=7))?, &first)?;
    }
    Ok(())
}

pub(super) fn claim(fixture: &Fixture<'_>) -> Outcome {
    let store = &*fixture.store;
    fixture.hold(9, 60_000)?;
    fixture.hold(2, 50_000)?;
    fixture.hold(8, 80_000)?;
    expect_grant(store, &fixture.claim(8..=10, 0, 70_000)?, 10, NEVER_USED)?;
    expect_busy(&*(fixture.connect)()?, &fixture.claim(8..=10, 0, 90_000)?, fixture.at(60_000))?;
    let records = [(2, 50_000), (8, 80_000), (9, 60_000), (10, 70_000)];
    fixture
        .expect_records("after claims", &records.map(|(node, at)| fixture.record(node, at, true)))
}

pub(super) fn extend(fixture: &Fixture<'_>) -> Outcome {
    let hold = fixture.hold(0, 60_000)?;
    for (mark, kept) in [(90_000, 90_000), (70_000, 90_000), (90_000, 90_000), (90_001, 90_001)] {
        expect("extend", fixture.store.extend(&hold, fixture.at(mark))?, true)?;
        fixture.expect_records("after extend", &[fixture.record(0, kept, true)])?;
    }
    expect_busy(&*fixture.store, &fixture.claim(0..=0, 80_000, 99_000)?, fixture.at(90_001))
}

pub(super) fn release(fixture: &Fixture<'_>) -> Outcome {
    let first = fixture.hold(0, 60_000)?;
    let _second = fixture.hold(1, 60_000)?;
    fixture.store.release(&first, fixture.at(5))?;
    let records = [fixture.record(0, 5, false), fixture.record(1, 60_000, true)];
    fixture.expect_records("after release", &records)?;

    // A holder that issued no IDs releases its node with the node's previous mark.
    let again = expect_grant(&*fixture.store, &fixture.claim(0..=1, 6, 60_000)?, 0, fixture.at(5))?;
    fixture.store.release(&again, fixture.at(5))?;
    fixture.store.release(&fixture.hold(2, 60_000)?, NEVER_USED)?;
    expect_grant(&*fixture.store, &fixture.claim(1..=2, 0, 60_000)?, 2, NEVER_USED).map(drop)
}

pub(super) fn marks_outlive_holders(fixture: &Fixture<'_>) -> Outcome {
    let holder = (fixture.connect)()?;
    let mark = fixture.at(30_000);
    holder.release(
        &expect_grant(&*holder, &fixture.claim(0..=0, 0, 60_000)?, 0, NEVER_USED)?,
        mark,
    )?;
    drop(holder);

    let store = &*fixture.store;
    expect_busy(store, &fixture.claim(0..=0, 0, 90_000)?, mark)?;
    expect_busy(store, &fixture.claim(0..=0, 30_000, 90_000)?, mark)?;
    expect_grant(store, &fixture.claim(0..=1, 30_000, 90_000)?, 1, NEVER_USED)?;
    expect_grant(store, &fixture.claim(0..=1, 30_001, 90_000)?, 0, mark).map(drop)
}

pub(super) fn late_requests(fixture: &Fixture<'_>) -> Outcome {
    let store = &*fixture.store;
    let expect_ignored = |hold: &Hold, when: &str, record: Record| {
        expect(&format!("extend {when}"), store.extend(hold, fixture.at(500_000))?, false)?;
        store.release(hold, fixture.at(1))?;
        fixture.expect_records(&format!("after requests {when}"), &[record])
    };
    let old = fixture.hold(0, 60_000)?;
    let stranger = old.with_token(Token::fresh()?);
    expect_ignored(&stranger, "with another token", fixture.record(0, 60_000, true))?;
    let elsewhere = Hold { node: 1, ..old.clone() };
    expect_ignored(&elsewhere, "for a node with no record", fixture.record(0, 60_000, true))?;

    store.release(&old, fixture.at(10))?;
    expect_ignored(&old, "behind a release", fixture.record(0, 10, false))?;
    let new = expect_grant(store, &fixture.claim(0..=0, 11, 70_000)?, 0, fixture.at(10))?;
    expect_ignored(&old, "from an earlier holder", fixture.record(0, 70_000, true))?;
    expect("the new holder's extend", store.extend(&new, fixture.at(80_000))?, true)
}

pub(super) fn list(fixture: &Fixture<'_>) -> Outcome {
    let unknown = fresh_name("")?;
    let proposed = twitter(5..=6);
    expect("list of an unknown namespace", &*fixture.store.list(&unknown)?, &[])?;
    expect("open after list", &fixture.store.open(&unknown, &proposed)?, &proposed)?;

    fixture.expect_records("before any claim", &[])?;
    for node in [100, 2, 1000, 10] {
        fixture.hold(node, 60_000)?;
    }
    let records = [2, 10, 100, 1000].map(|node| fixture.record(node, 60_000, true));
    fixture.expect_records("after claims", &records)
}

pub(super) fn namespaces_stand_apart(fixture: &Fixture<'_>) -> Outcome {
    let store = &*fixture.store;
    let hold = fixture.hold(0, 60_000)?;
    // A store that searches by key prefix or by pattern could confuse these names with the first.
    for suffix in ["0", ".0", "-0", "_0"] {
        let namespace = format!("{}{suffix}", fixture.name).parse()?;
        expect("open", store.open(&namespace, &twitter(0..=7))?, twitter(0..=7))?;
        let claim = Claim { namespace, ..fixture.claim(0..=0, 0, 70_000)? };
        expect_grant(store, &claim, 0, NEVER_USED)?;
        store.release(&Hold { namespace: claim.namespace.clone(), ..hold.clone() }, NEVER_USED)?;
        expect("list", &*store.list(&claim.namespace)?, &[fixture.record(0, 70_000, true)])?;
    }
    fixture.expect_records("after claims elsewhere", &[fixture.record(0, 60_000, true)])
}

pub(super) fn extreme_values(fixture: &Fixture<'_>) -> Outcome {
    let store = &*fixture.store;
    let name = fresh_name(&"_".repeat(36))?;
    let layout = "time=30,node=32,seq=1,epoch=1704067200000,tick=1000".parse()?;
    let widest = Namespace::new(layout, 0..=u32::MAX);
    store.open(&name, &widest)?;
    expect("open", (fixture.connect)()?.open(&name, &twitter(0..=7))?, widest)?;

    let last_mark = Timestamp::from_unix_ms(i64::MAX as u64);
    let longest = "é".repeat(127) + "!";
    let records = [
        Record::new(0, fixture.at(60_000), String::new(), true),
        Record::new(1 << 31, fixture.at(60_000), r#" '"; --\n %s $1 a=b/{,} "#, true),
        Record::new(u32::MAX, last_mark, longest, true),
    ];
    for Record { node, mark, holder, .. } in records.clone() {
        let claim = fixture.claim(node..=node, 0, 0)?;
        expect_grant(
            store,
            &Claim { namespace: name.clone(), holder, mark, ..claim },
            node,
            NEVER_USED,
        )?;
    }
    expect("list", &*(fixture.connect)()?.list(&name)?, &records)?;
    let claim = Claim { namespace: name, ..fixture.claim(u32::MAX..=u32::MAX, 0, 60_000)? };
    expect_busy(store, &claim, last_mark)
}

pub(super) fn survey(fixture: &Fixture<'_>) -> Outcome {
    let store = &*fixture.store;
    let name = fresh_name("")?;
    let found = || store.survey(&name).map(|it| it.map(|it| (it.namespace, it.fence)));
    expect("survey of an unknown namespace", found()?, Some((None, NEVER_USED)))?;

    store.fence(&name, fixture.at(5))?;
    expect("survey after fence", found()?, Some((None, fixture.at(5))))?;
    expect("open after fence", store.open(&name, &twitter(3..=9))?, twitter(3..=9))?;
    store.fence(&name, fixture.at(4))?;
    expect("survey after open", found()?, Some((Some(twitter(3..=9)), fixture.at(5))))
}

pub(super) fn fence(fixture: &Fixture<'_>) -> Outcome {
    let store = &*fixture.store;
    let running = fixture.hold(0, 60_000)?;
    let released = fixture.hold(1, 60_000)?;
    store.release(&released, fixture.at(5))?;
    (fixture.connect)()?.fence(&fixture.name, fixture.at(30_000))?;

    expect("extend behind a fence", store.extend(&running, fixture.at(70_000))?, true)?;
    expect_busy(store, &fixture.claim(1..=2, 30_000, 90_000)?, fixture.at(30_000))?;
    let exempt = Claim { is_exempt_from_fence: true, ..fixture.claim(7..=7, 0, 90_000)? };
    expect_grant(store, &exempt, 7, NEVER_USED)?;
    for node in [1, 2] {
        expect_grant(store, &fixture.claim(0..=node, 30_001, 90_000)?, node, fixture.at(30_000))?;
    }
    let records = [(0, 70_000), (1, 90_000), (2, 90_000), (7, 90_000)];
    fixture
        .expect_records("with a fence", &records.map(|(node, at)| fixture.record(node, at, true)))
}

pub(super) fn has_lost(fixture: &Fixture<'_>) -> Outcome {
    let store = &*fixture.store;
    let has_lost = |hold: &Hold, mark| {
        store.has_lost(&Lapse { hold: hold.clone(), mark: fixture.at(mark), is_recent: false })
    };
    let old = fixture.hold(0, 60_000)?;
    expect("has_lost without a record", has_lost(&Hold { node: 1, ..old.clone() }, 10)?, true)?;
    expect("has_lost with an intact record", has_lost(&old, 60_000)?, false)?;
    store.release(&old, fixture.at(10))?;
    expect("has_lost with a mark that went back", has_lost(&old, 11)?, true)?;
    expect_grant(store, &fixture.claim(0..=0, 11, 60_000)?, 0, fixture.at(10))?;
    expect("has_lost after a handover", has_lost(&old, 10)?, false)
}
