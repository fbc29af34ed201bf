//! Simulates many machines that run the real generator and lease code, in virtual time.
//!
//! `COREFLAKE_SEEDS=0..10000` runs more seeds, and `COREFLAKE_SEEDS=42` replays one.

mod calm;
mod fleet;
mod network;
mod odds;

use std::ops::Range;

use network::Flaw;

fn seeds() -> Range<u64> {
    let seeds = std::env::var("COREFLAKE_SEEDS").unwrap_or("0..40".into());
    let number = |text: &str| text.parse::<u64>().expect("COREFLAKE_SEEDS is N or A..B");
    seeds
        .split_once("..")
        .map_or_else(|| number(&seeds)..number(&seeds) + 1, |(a, b)| number(a)..number(b))
}

#[test]
fn no_fleet_repeats_an_id_and_all_recover() {
    let mut total = fleet::Tally::default();
    for seed in seeds() {
        let verdict =
            std::panic::catch_unwind(|| fleet::run(seed, None)).unwrap_or(Err("a panic".into()));
        total.add(
            &verdict.unwrap_or_else(|fault| panic!("{fault}; replay with COREFLAKE_SEEDS={seed}")),
        );
    }
    println!("seeds {:?}: {total:?}", seeds());
}

#[test]
fn no_call_fails_while_nothing_goes_wrong() {
    let mut tally = calm::Tally::default();
    for seed in seeds() {
        calm::run(seed, &mut tally);
        assert_eq!(tally.failed_calls, 0, "replay with COREFLAKE_SEEDS={seed}");
    }
    println!("seeds {:?}: {tally:?}", seeds());
    assert!(tally.moves > 0);
}

#[test]
fn a_seed_replays_exactly_and_meets_every_kind_of_trouble() {
    let tally = fleet::run(7, None).unwrap();
    assert_eq!(fleet::run(7, None).unwrap(), tally);
    assert_ne!(fleet::run(8, None).unwrap(), tally);
    assert!(
        [tally.ids, tally.expired, tally.node_changes, tally.crashes, tally.late]
            .iter()
            .all(|&n| n > 0)
    );
    let tally = fleet::run(8, None).unwrap();
    assert!([tally.ids, tally.losses, tally.backups].iter().all(|&n| n > 0), "{tally:?}");
}

#[test]
fn with_a_protection_taken_out_an_id_repeats() {
    use Flaw::*;
    for flaw in [HidesThePreviousMark, ForgetsExtensions, ReleaseClearsTheMark, ForgetsFences] {
        let repeats =
            |seed| fleet::run(seed, Some(flaw)).is_err_and(|fault| fault.contains("twice"));
        assert!((1..200).any(repeats), "{flaw:?} went unnoticed");
    }
}
