//! Checks in which several threads and connections call the store at once.

use alloc::boxed::Box;
use alloc::vec::Vec;
use std::sync::RwLock;
use std::{panic, thread};

use super::fixture::{Fixture, Outcome, expect, fresh_name, twitter, violation};
use crate::error::{Error, ErrorKind};
use crate::lease::contract::store::{Claim, Claimed, Hold, Store};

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
        let (gate, call) = (&RwLock::new(()), &call);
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
            let threads = threads.map_err(|cause| {
                Error::new(ErrorKind::Os, format_args!("cannot start a thread: {cause}"))
            })?;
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
        let (nodes, now) = (0..=RACERS - 2, u64::from(round) * 10);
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
    let (racers, hold) = (Racers::connect(fixture)?, fixture.hold(0, 60_000)?);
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
    let (racers, new_mark) = (Racers::connect(fixture)?, fixture.at(90_000));
    for node in 0..ROUNDS {
        let (hold, claim) = (fixture.hold(node, 0)?, fixture.claim(node..=node, 30_000, 60_000)?);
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
