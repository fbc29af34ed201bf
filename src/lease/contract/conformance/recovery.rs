//! Checks of the methods that deal with lost records. A store that has no `survey` is spared them.

use super::fixture::{
    Fixture, NEVER_USED, Outcome, expect, expect_busy, expect_grant, fresh_name, twitter,
};
use crate::lease::contract::recovery::Lapse;
use crate::lease::contract::store::{Claim, Hold};

pub(super) fn survey(fixture: &Fixture<'_>) -> Outcome {
    let (store, name) = (&*fixture.store, fresh_name("")?);
    let found = || store.survey(&name).map(|it| it.map(|it| (it.namespace, it.fence)));
    let Some(unknown) = found()? else { return Ok(()) };
    expect("survey of an unknown namespace", unknown, (None, NEVER_USED))?;

    store.fence(&name, fixture.at(5))?;
    expect("survey after fence", found()?, Some((None, fixture.at(5))))?;
    expect("open after fence", store.open(&name, &twitter(3..=9))?, twitter(3..=9))?;
    store.fence(&name, fixture.at(4))?;
    expect("survey after open", found()?, Some((Some(twitter(3..=9)), fixture.at(5))))
}

pub(super) fn fence(fixture: &Fixture<'_>) -> Outcome {
    let store = &*fixture.store;
    if store.survey(&fixture.name)?.is_none() {
        return Ok(());
    }
    let (running, released) = (fixture.hold(0, 60_000)?, fixture.hold(1, 60_000)?);
    store.release(&released, fixture.at(5))?;
    (fixture.connect)()?.fence(&fixture.name, fixture.at(30_000))?;

    expect("extend behind a fence", store.extend(&running, fixture.at(70_000))?, true)?;
    expect_busy(store, &fixture.claim(1..=9, 30_000, 90_000)?, fixture.at(30_000))?;
    let exempt = Claim { is_exempt_from_fence: true, ..fixture.claim(7..=7, 0, 90_000)? };
    expect_grant(store, &exempt, 7, NEVER_USED)?;
    for node in [1, 2] {
        expect_grant(store, &fixture.claim(0..=9, 30_001, 90_000)?, node, fixture.at(30_000))?;
    }
    let records = [(0, 70_000), (1, 90_000), (2, 90_000), (7, 90_000)];
    fixture
        .expect_records("with a fence", &records.map(|(node, at)| fixture.record(node, at, true)))
}

pub(super) fn has_lost(fixture: &Fixture<'_>) -> Outcome {
    let store = &*fixture.store;
    if store.survey(&fixture.name)?.is_none() {
        return Ok(());
    }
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
