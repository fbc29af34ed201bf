//! Stores that were wiped, rolled back or split, with newcomers that start at once and nobody to
//! set a fence. The counts are checked against the odds that the manual states.

use std::collections::HashSet;
use std::time::Duration;

use coreflake::lease::Lease;
use coreflake::{Generator, Layout, ManualClock, Snowflake};
use fastrand::Rng;

use super::network::{Connection, Network};
use crate::SECOND;
use crate::support::{MS, T, at};

const LEASE_TIME: Duration = Duration::from_secs(60);
const TRIALS: u64 = 100;
/// How many holders each side of a rollback or a split has.
const SIDE: usize = 16;

struct Site {
    store: Connection,
    clock: ManualClock,
    last_node: u32,
}

impl Site {
    fn new(seed: u64, last_node: u32) -> Self {
        let store = Connection(Network::new(Rng::with_seed(seed)), None);
        Self { store, clock: ManualClock::new(at(T)), last_node }
    }

    fn lease(&self) -> Lease {
        Lease::new(self.store.clone()).namespace_nodes(0..=self.last_node).renew_manually()
    }

    fn start(&self, count: usize) -> Vec<Generator> {
        let builder = Generator::builder().clock(self.clock.clone()).lease(self.lease());
        (0..count).map(|_| builder.clone().build().unwrap()).collect()
    }

    fn run_for_two_leases(&self, holders: &[Generator]) {
        for _ in 0..12 {
            self.clock.advance(LEASE_TIME / 6);
            holders.iter().for_each(|ids| ids.renew().unwrap());
        }
    }
}

/// Takes an ID from each generator that has one, and counts those that are equal to another.
fn duplicates<'a>(generators: impl IntoIterator<Item = &'a Generator>) -> usize {
    let ids = Vec::from_iter(generators.into_iter().filter_map(|ids| ids.try_next_id().ok()));
    ids.len() - HashSet::<&Snowflake>::from_iter(&ids).len()
}

/// A pair clashes once in about 500 times. The bounds are four standard deviations wide.
#[track_caller]
fn assert_one_pair_in_500(clashes: usize) {
    let expected = (TRIALS as usize * SIDE * SIDE) as f64 / 500.0;
    println!("{clashes} clashes, where the odds say {expected:.0}");
    assert!((clashes as f64 - expected).abs() < 4.0 * expected.sqrt(), "{clashes}, not {expected}");
}

#[test]
fn after_a_wipe_no_newcomer_meets_a_holder() {
    for seed in 0..TRIALS {
        let mut rng = Rng::with_seed(seed);
        let half = rng.choice([1, 2, 2, 2, 3, 8]).unwrap();
        let site = Site::new(seed, 2 * half as u32 - 1);
        let holders = site.start(rng.usize(1..=half));
        site.run_for_two_leases(&holders);
        site.clock.advance(rng.u32(..10) * SECOND);

        site.store.0.wire().lose_records();
        if rng.bool() {
            site.lease().create_namespace(Layout::TWITTER).unwrap();
        }
        // A process that comes and goes without an ID must not make the namespace look old.
        drop(site.start(1));
        let (newcomers, are_cut_off) = (site.start(half), rng.bool());
        for _ in 0..150 {
            site.clock.advance(SECOND);
            assert_eq!(duplicates(holders.iter().chain(&newcomers)), 0, "seed {seed}");
            newcomers.iter().for_each(|ids| ids.renew().unwrap());
            holders.iter().filter(|_| !are_cut_off).for_each(|ids| ids.renew().unwrap());
        }
    }
}

#[test]
fn after_a_rollback_a_newcomer_meets_only_holders_that_the_backup_lacks_and_seldom() {
    let trial = |seed| {
        let site = Site::new(seed, 1023);
        let recorded = site.start(SIDE);
        site.run_for_two_leases(&recorded);
        site.store.0.wire().make_backup();
        site.run_for_two_leases(&recorded);
        let forgotten = site.start(SIDE);

        site.store.0.wire().restore_backup();
        let newcomers = site.start(SIDE);
        assert_eq!(duplicates(recorded.iter().chain(&newcomers)), 0, "seed {seed}");
        site.clock.advance(MS);
        duplicates(forgotten.iter().chain(&newcomers))
    };
    assert_one_pair_in_500((0..TRIALS).map(trial).sum());
}

#[test]
fn two_stores_that_stand_for_one_seldom_agree() {
    let trial = |seed: u64| {
        let sides = [seed, !seed].map(|seed| Site::new(seed, 1023).start(SIDE));
        duplicates(sides.iter().flatten())
    };
    assert_one_pair_in_500((0..TRIALS).map(trial).sum());
}
