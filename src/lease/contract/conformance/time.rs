//! Checks of how a store tells live holders from dead ones. They wait in real time.

use core::time::Duration;

use super::fixture::{Fixture, NEVER_USED, Outcome, expect, expect_busy, expect_grant, violation};
use crate::error::Error;
use crate::lease::contract::store::{Claim, Claimed, Hold, Store};
use crate::os;

const SHORT_LEASE: Duration = Duration::from_secs(1);
/// How long to wait for a `SHORT_LEASE` to expire. A store may round a short lease up.
const LONGEST_EXPIRY: Duration = Duration::from_secs(20);
const PAUSE: Duration = Duration::from_millis(100);

fn hold_briefly(
    fixture: &Fixture<'_>,
    store: &dyn Store,
    node: u32,
    mark: u64,
) -> Result<Hold, Error> {
    let claim = Claim { lease_time: SHORT_LEASE, ..fixture.claim(node..=node, 0, mark)? };
    expect_grant(store, &claim, node, NEVER_USED)
}

/// Claims `node` again and again until the store notices that its holder is dead. The node's mark
/// must be `fixture.at(1000)`.
fn take_over(fixture: &Fixture<'_>, node: u32) -> Outcome {
    let started = os::monotonic();
    while os::monotonic().saturating_sub(started) < LONGEST_EXPIRY {
        match fixture.store.claim(&fixture.claim(node..=node, 1001, 60_000)?)? {
            Claimed::Busy { .. } => os::sleep(PAUSE),
            granted => {
                let right = Claimed::Granted { node, previous_mark: fixture.at(1000) };
                return expect("a claim of a dead holder's node", granted, right);
            }
        }
    }
    Err(violation(format_args!(
        "node {node} is still held {LONGEST_EXPIRY:?} after a lease of {SHORT_LEASE:?}"
    )))
}

pub(super) fn dead_holder(fixture: &Fixture<'_>) -> Outcome {
    let (store, doomed) = (&*fixture.store, (fixture.connect)()?);
    let far_ahead = hold_briefly(fixture, &*doomed, 0, 500_000)?;
    let unclaimed = hold_briefly(fixture, &*doomed, 1, 1000)?;
    let overtaken = hold_briefly(fixture, &*doomed, 2, 1000)?;
    drop(doomed);

    // Node 2 was claimed last, so once its lease has expired, the other two have as well.
    take_over(fixture, 2)?;
    expect_busy(store, &fixture.claim(0..=0, 500_000, 600_000)?, fixture.at(500_000))?;
    expect("extend after a takeover", store.extend(&overtaken, fixture.at(90_000))?, false)?;
    store.release(&overtaken, NEVER_USED)?;
    expect_busy(store, &fixture.claim(2..=2, 1001, 90_000)?, fixture.at(60_000))?;

    // Nobody has taken node 1, so its token still matches. A holder that was only disconnected must
    // be able to carry on.
    expect("extend after an expiry", store.extend(&unclaimed, fixture.at(90_000))?, true)?;
    expect_busy(store, &fixture.claim(1..=1, 1001, 99_000)?, fixture.at(90_000))?;

    store.release(&far_ahead, fixture.at(400_000))?;
    expect_grant(store, &fixture.claim(0..=0, 400_001, 600_000)?, 0, fixture.at(400_000)).map(drop)
}

pub(super) fn live_holder(fixture: &Fixture<'_>) -> Outcome {
    let (hold, started) = (hold_briefly(fixture, &*fixture.store, 0, 60_000)?, os::monotonic());
    while os::monotonic().saturating_sub(started) < SHORT_LEASE * 3 / 2 {
        os::sleep(PAUSE);
        let asked = os::monotonic();
        // An extension must keep the holder live even if it does not raise the mark. That happens
        // when the holder's clock has stepped back.
        expect("extend", fixture.store.extend(&hold, fixture.at(60_000))?, true)?;
        let records = fixture.store.list(&fixture.name)?;
        // Skip the check if this thread was stalled, because the lease may really have expired.
        if os::monotonic().saturating_sub(asked) < SHORT_LEASE / 2 {
            expect("list after extend", &*records, &[fixture.record(0, 60_000, true)])?;
        }
    }
    Ok(())
}
