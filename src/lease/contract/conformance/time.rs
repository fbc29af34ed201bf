//! Holders that live and die, which takes real time.

use core::time::Duration;

use super::trial::{FRESH, Outcome, Trial, broken, expect, expect_busy, expect_grant};
use crate::error::Error;
use crate::lease::contract::store::{Claim, Claimed, Hold, Store};
use crate::os;

const SHORT_LEASE: Duration = Duration::from_secs(1);
/// A store may round a short lease up.
const LONGEST_EXPIRY: Duration = Duration::from_secs(20);
const PAUSE: Duration = Duration::from_millis(100);

fn hold_briefly(trial: &Trial<'_>, store: &dyn Store, node: u32, mark: u64) -> Result<Hold, Error> {
    let claim = Claim { lease_time: SHORT_LEASE, ..trial.claim(node..=node, 0, mark)? };
    expect_grant(store, &claim, node, FRESH)
}

/// Claims a node whose mark, at 1,000, has passed, as soon as the store sees its holder dead.
fn take_over(trial: &Trial<'_>, node: u32) -> Outcome {
    let started = os::monotonic();
    while os::monotonic().saturating_sub(started) < LONGEST_EXPIRY {
        match trial.store.claim(&trial.claim(node..=node, 1001, 60_000)?)? {
            Claimed::Busy { .. } => os::sleep(PAUSE),
            granted => {
                let right = Claimed::Granted { node, previous_mark: trial.at(1000) };
                return expect("a claim of a dead holder's node", granted, right);
            }
        }
    }
    Err(broken(format_args!(
        "node {node} is still held {LONGEST_EXPIRY:?} after a lease of {SHORT_LEASE:?}"
    )))
}

pub(super) fn dead_holder(trial: &Trial<'_>) -> Outcome {
    let (store, doomed) = (&*trial.store, (trial.connect)()?);
    let far_ahead = hold_briefly(trial, &*doomed, 0, 500_000)?;
    let unclaimed = hold_briefly(trial, &*doomed, 1, 1000)?;
    let overtaken = hold_briefly(trial, &*doomed, 2, 1000)?;
    drop(doomed);

    // Once the last lease has expired, so have those before it.
    take_over(trial, 2)?;
    expect_busy(store, &trial.claim(0..=0, 500_000, 600_000)?, trial.at(500_000))?;
    expect("extend after a takeover", store.extend(&overtaken, trial.at(90_000))?, false)?;
    store.release(&overtaken, FRESH)?;
    expect_busy(store, &trial.claim(2..=2, 1001, 90_000)?, trial.at(60_000))?;

    // The holder was only cut off, and its token still matches.
    expect("extend after an expiry", store.extend(&unclaimed, trial.at(90_000))?, true)?;
    expect_busy(store, &trial.claim(1..=1, 1001, 99_000)?, trial.at(90_000))?;

    store.release(&far_ahead, trial.at(400_000))?;
    expect_grant(store, &trial.claim(0..=0, 400_001, 600_000)?, 0, trial.at(400_000)).map(drop)
}

pub(super) fn live_holder(trial: &Trial<'_>) -> Outcome {
    let (hold, started) = (hold_briefly(trial, &*trial.store, 0, 60_000)?, os::monotonic());
    while os::monotonic().saturating_sub(started) < SHORT_LEASE * 3 / 2 {
        os::sleep(PAUSE);
        let asked = os::monotonic();
        // The mark stays as it is, as it does while a holder's clock is behind.
        expect("extend", trial.store.extend(&hold, trial.at(60_000))?, true)?;
        let records = trial.store.list(&trial.name)?;
        // After a stall, the lease may rightly have expired.
        if os::monotonic().saturating_sub(asked) < SHORT_LEASE / 2 {
            expect("list after extend", &*records, &[trial.record(0, 60_000, true)])?;
        }
    }
    Ok(())
}
