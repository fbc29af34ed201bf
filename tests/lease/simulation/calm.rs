//! Runs in which nothing goes wrong: the store is healthy, clocks agree, and no process is paused.
//! Processes still come, go, crash and move down. No call may fail in such a run.

use std::collections::HashSet;
use std::time::Duration;

use coreflake::lease::Lease;
use coreflake::{Generator, Layout, ManualClock, Snowflake};
use fastrand::Rng;

use super::network::{Connection, Network};
use crate::support::{T, at};

const TICK_MS: u64 = 10;
const LEASE_TIME: Duration = Duration::from_millis(180);
const PROCESSES: usize = 6;
/// A process makes at most one call in a turn, and has at most ten turns in a tick, which holds 16 IDs.
const TURNS: usize = 500;

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) calls: u64,
    pub(crate) failed_calls: u64,
    pub(crate) moves: u64,
}

struct Process {
    ids: Generator,
    last: Option<Snowflake>,
}

pub(crate) fn run(seed: u64, tally: &mut Tally) {
    let mut rng = Rng::with_seed(seed);
    let fields = if rng.bool() { "node=5,seq=4" } else { "seq=4,node=5" };
    let layout: Layout = format!("time=40,{fields},epoch=0,tick={TICK_MS}").parse().unwrap();
    let network = Network::new(rng.fork());
    let clock = ManualClock::new(at(T));
    let lease = Lease::new(Connection(network.clone(), None)).time(LEASE_TIME).renew_manually();
    let builder = Generator::builder().layout(layout).clock(clock.clone()).lease(lease);
    let builder = builder.max_rollback(Duration::ZERO);

    let mut processes = [const { None::<Process> }; PROCESSES];
    let mut seen = HashSet::new();
    for _ in 0..TURNS {
        clock.advance(Duration::from_millis(rng.u64(1..TICK_MS)));
        for place in &mut processes {
            let Some(Process { ids, last }) = place else {
                *place = builder.clone().build().ok().map(|ids| Process { ids, last: None });
                continue;
            };
            if rng.bool() {
                tally.calls += 1;
                match ids.try_next_id() {
                    Ok(id) => {
                        assert!(seen.insert(id) && *last < Some(id), "{id} on seed {seed}");
                        let node_of = |id| layout.decode(id).node();
                        tally.moves += u64::from(last.is_some_and(|it| node_of(it) != node_of(id)));
                        *last = Some(id);
                    }
                    Err(_) => tally.failed_calls += 1,
                }
            }
            ids.renew().unwrap();
            if rng.u8(..100) == 0 {
                // With the network down, a drop is a crash.
                network.wire().is_down = rng.bool();
                *place = None;
                network.wire().is_down = false;
            }
        }
    }
}
