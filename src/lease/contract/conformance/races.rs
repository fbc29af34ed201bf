//! Calls from several threads and connections at once.

use alloc::boxed::Box;
use alloc::vec::Vec;
use std::sync::RwLock;
use std::{panic, thread};

use super::trial::{Outcome, Trial, broken, expect, fresh_name, twitter};
use crate::error::{Error, ErrorKind};
use crate::lease::contract::store::{Claim, Claimed, Hold, Store};

const RACERS: u32 = 6;
const ROUNDS: u32 = 5;

/// Two threads share each connection.
struct Racers(Vec<Box<dyn Store>>);

impl Racers {
    fn connect(trial: &Trial<'_>) -> Result<Self, Error> {
        let connect = |_| {
            // A store that connects on first use would otherwise start late.
            let store = (trial.connect)()?;
            store.list(&trial.name).map(|_| store)
        };
        (0..RACERS / 2).map(connect).collect::<Result<_, _>>().map(Self)
    }

    /// Each racer's result, in the order of their numbers.
    fn run<T: Send>(
        &self,
        call: impl Fn(u32, &dyn Store) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        // Unlike a barrier, it opens even if a thread fails to start.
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

pub(super) fn opens(trial: &Trial<'_>) -> Outcome {
    let racers = Racers::connect(trial)?;
    for _ in 0..ROUNDS {
        let name = fresh_name("")?;
        let answers = racers.run(|racer, store| store.open(&name, &twitter(0..=racer)))?;
        let recorded = trial.store.open(&name, &twitter(0..=1023))?;
        for answer in &answers {
            expect("a racing open", answer, &recorded)?;
        }
    }
    Ok(())
}

pub(super) fn claims(trial: &Trial<'_>) -> Outcome {
    let racers = Racers::connect(trial)?;
    for round in 0..ROUNDS {
        // One racer must go without. The nodes are fresh at first, and later released ones.
        let (nodes, now) = (0..=RACERS - 2, u64::from(round) * 10);
        let claims = (0..RACERS).map(|_| trial.claim(nodes.clone(), now, 60_000));
        let claims = claims.collect::<Result<Vec<Claim>, _>>()?;
        let answers = racers.run(|racer, store| store.claim(&claims[racer as usize]))?;

        let mut holds = Vec::new();
        for (claim, answer) in claims.iter().zip(answers) {
            if let Claimed::Granted { node, .. } = answer {
                holds.push(Hold::of(claim, node));
            }
        }
        holds.sort_by_key(|hold| hold.node);
        let granted: Vec<u32> = holds.iter().map(|hold| hold.node).collect();
        expect("the race", granted, nodes.collect())?;

        let mark = trial.at(now);
        for hold in &holds {
            expect("a winner's extend", trial.store.extend(hold, mark)?, true)?;
            trial.store.release(hold, mark)?;
        }
    }
    Ok(())
}

pub(super) fn extensions(trial: &Trial<'_>) -> Outcome {
    let (racers, hold) = (Racers::connect(trial)?, trial.hold(0, 60_000)?);
    for round in 1..=ROUNDS {
        let highest = 60_000 + u64::from(round * RACERS);
        let marks: Vec<_> = (0..RACERS)
            .map(|racer| trial.at(highest - u64::from((racer + round) % RACERS)))
            .collect();
        for extended in racers.run(|racer, store| store.extend(&hold, marks[racer as usize]))? {
            expect("a racing extend", extended, true)?;
        }
        trial.expect_records("after the race", &[trial.record(0, highest, true)])?;
    }
    Ok(())
}

/// The claimant's clock is past the old mark and short of the new one, so at most one can win.
pub(super) fn claim_against_extension(trial: &Trial<'_>) -> Outcome {
    let (racers, new_mark) = (Racers::connect(trial)?, trial.at(90_000));
    for node in 0..ROUNDS {
        let (hold, claim) = (trial.hold(node, 0)?, trial.claim(node..=node, 30_000, 60_000)?);
        let won = racers.run(|racer, store| match (racer + node) % RACERS {
            0 => store.extend(&hold, new_mark),
            1 => Ok(matches!(store.claim(&claim)?, Claimed::Granted { .. })),
            _ => Ok(false),
        })?;
        let winners = won.into_iter().filter(|won| *won).count();
        if winners != 1 {
            return Err(broken(format_args!("{winners} of the two calls won node {node}, not 1")));
        }
    }
    Ok(())
}
