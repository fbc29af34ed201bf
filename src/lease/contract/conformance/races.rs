//! Checks that depend on timing: calls that race, and holders that die. They run in real time.

use std::sync::RwLock;
use std::time::Duration;
use std::{panic, thread};

use super::fixture::{
    Fixture, NEVER_USED, Outcome, expect, expect_busy, expect_grant, fresh_name, twitter, violation,
};
use crate::error::{Error, ErrorKind};
use crate::lease::contract::requests::{Claim, Claimed, Hold};
use crate::lease::contract::store::Store;
use crate::os;

const RACERS: u32 = 6;
const ROUNDS: u32 = 5;

/// The connections for `RACERS` racing threads. Two threads share each connection.
struct Racers(Vec<Box<dyn Store>>);

impl Racers {
    fn connect(fixture: &Fixture<'_>) -> Result<Self, Error> {
        let connect = |_| {
            // Make one call now, so that a store that connects lazily does not start the race late.
            let store = (fixture.connect)()?;
            store.list(&fixture.name).map(|_| store)
        };
        (0..RACERS / 2).map(connect).collect::<Result<_, _>>().map(Self)
    }

    /// Runs `call` on all threads at once, passing each its number. Returns the results in the
    /// order of those numbers.
    fn run<T: Send>(
        &self,
        call: impl Fn(u32, &dyn Store) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        // The threads wait on this lock to start together. A `Barrier` would block them for ever if
        // one thread failed to spawn.
        let gate = &RwLock::new(());
        let call = &call;
        thread::scope(|scope| {
            let closed = gate.write();
            let start = |(racer, store): (u32, _)| {
                thread::Builder::new().spawn_scoped(scope, move || {
                    drop(gate.read());
                    call(racer, store)
                })
            };
            let stores = self.0.iter().map(Box::as_ref).cycle();
            let threads: Result<Vec<_>, _> = (0..RACERS).zip(stores).map(start).collect();
            drop(closed);
            let threads = threads
                .map_err(|cause| Error::caused_by(ErrorKind::Os, "cannot start a thread", cause))?;
            let results = threads.into_iter().map(|thread| thread.join());
            results.map(|result| result.unwrap_or_else(|why| panic::resume_unwind(why))).collect()
        })
    }
}

pub(super) fn opens(fixture: &Fixture<'_>) -> Outcome {
    let racers = Racers::connect(fixture)?;
    for _ in 0..ROUNDS {
        let name = fresh_name("")?;
        let answers = racers.run(|racer, store| store.open(&name, &twitter(0..=racer)))?;
        let recorded = fixture.store.open(&name, &twitter(0..=1023))?;
        for answer in &answers {
            expect("a racing open", answer, &recorded)?;
        }
    }
    Ok(())
}

pub(super) fn claims(fixture: &Fixture<'_>) -> Outcome {
    let racers = Racers::connect(fixture)?;
    for round in 0..ROUNDS {
        // There is one node fewer than racers, so exactly one claim must fail. The first round uses
        // new nodes, and later rounds reuse the released ones.
        let nodes = 0..=RACERS - 2;
        let now = u64::from(round) * 10;
        let claims = (0..RACERS).map(|_| fixture.claim(nodes.clone(), now, 60_000));
        let claims = claims.collect::<Result<Vec<Claim>, _>>()?;
        let answers = racers.run(|racer, store| store.claim(&claims[racer as usize]))?;

        let mut holds = Vec::new();
        for (claim, answer) in claims.iter().zip(answers) {
            if let Claimed::Granted { node, .. } = answer {
                holds.push(Hold::new(claim, node));
            }
        }
        holds.sort_by_key(|hold| hold.node);
        let granted: Vec<u32> = holds.iter().map(|hold| hold.node).collect();
        expect("the race", granted, nodes.collect())?;

        let mark = fixture.at(now);
        for hold in &holds {
            expect("a winner's extend", fixture.store.extend(hold, mark)?, true)?;
            fixture.store.release(hold, mark)?;
        }
    }
    Ok(())
}

pub(super) fn extensions(fixture: &Fixture<'_>) -> Outcome {
    let racers = Racers::connect(fixture)?;
    let hold = fixture.hold(0, 60_000)?;
    for round in 1..=ROUNDS {
        let highest = 60_000 + u64::from(round * RACERS);
        let marks: Vec<_> = (0..RACERS)
            .map(|racer| fixture.at(highest - u64::from((racer + round) % RACERS)))
            .collect();
        for extended in racers.run(|racer, store| store.extend(&hold, marks[racer as usize]))? {
            expect("a racing extend", extended, true)?;
        }
        fixture.expect_records("after the race", &[fixture.record(0, highest, true)])?;
    }
    Ok(())
}

/// Races a claim against an extension of the same node. The claim's `now` lies between the old mark
/// and the extended one, so whichever call comes first must make the other fail.
pub(super) fn claim_against_extension(fixture: &Fixture<'_>) -> Outcome {
    let racers = Racers::connect(fixture)?;
    let new_mark = fixture.at(90_000);
    for node in 0..ROUNDS {
        let hold = fixture.hold(node, 0)?;
        let claim = fixture.claim(node..=node, 30_000, 60_000)?;
        let won = racers.run(|racer, store| match (racer + node) % RACERS {
            0 => store.extend(&hold, new_mark),
            1 => Ok(matches!(store.claim(&claim)?, Claimed::Granted { .. })),
            _ => Ok(false),
        })?;
        let winners = won.into_iter().filter(|won| *won).count();
        if winners != 1 {
            return Err(violation(format_args!(
                "{winners} of the two calls won node {node}, not 1"
            )));
        }
    }
    Ok(())
}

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
    let store = &*fixture.store;
    let doomed = (fixture.connect)()?;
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
    let hold = hold_briefly(fixture, &*fixture.store, 0, 60_000)?;
    let started = os::monotonic();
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
