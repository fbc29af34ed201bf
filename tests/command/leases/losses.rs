//! The subcommands and flags that guard against a store that has lost its records.

use std::fs;
use std::time::{Duration, SystemTime};

use coreflake::{Layout, Timestamp};

use super::{Variables, run};
use crate::scratch::Scratch;

fn fence_in(output: &str) -> Timestamp {
    let time = output.strip_prefix("namespace default is fenced until ").expect(output);
    let [range, _] = run(&[], &format!("range --from {0} --to {0}", time.trim())).ends_with(0);
    let first = range.split_whitespace().find_map(|word| word.parse().ok()).expect(&range);
    Layout::TWITTER.decode(first).time()
}

#[test]
fn existing_needs_the_namespace_that_init_creates() {
    let scratch = Scratch::new();
    let store = [("COREFLAKE_STORE", scratch.address())];
    run(&store, "next --existing").fails(1, "namespace default does not exist");
    run(&store, "fence --existing").fails(1, "does not exist, so no fence was set");
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);

    let created =
        format!("namespace default has nodes 808 to 809 and layout {}\n", Layout::TWITTER);
    for words in ["init --nodes 808-809", "init"] {
        assert_eq!(run(&store, words).output(), created);
    }
    assert_eq!(scratch.list().unwrap(), []);
    run(&store, "init --nodes 808-808").fails(2, "exists with nodes 808 to 809");
    run(&store, "init --layout discord").fails(2, "namespace default has layout");
    assert!((808..=809).contains(&run(&store, "next --existing").node()));

    fs::remove_dir_all(scratch.path()).unwrap();
    run(&store, "next --existing").fails(1, "coreflake fence");
    run(&[], "next --node 1 --existing").fails(2, "--existing needs a store");
    run(&[], "init").fails(2, "store is not set");
}

/// Runs the command that the error puts between its first two backticks.
fn follow_advice(store: Variables<'_>, error: &str) {
    let advice = error.split('`').nth(1).and_then(|advice| advice.strip_prefix("coreflake "));
    run(store, advice.expect(error)).output();
}

#[test]
fn following_the_advice_creates_the_right_namespace_or_undoes_a_wrong_one() {
    for layout in ["sonyflake", "time=41,node=9,seq=13,epoch=1700000000000"] {
        let scratch = Scratch::new();
        let store = [("COREFLAKE_STORE", scratch.address())];
        let next = |name| format!("next --existing --namespace {name} --layout {layout}");
        follow_advice(&store, &run(&store, &next("new")).fails(1, "does not exist"));
        run(&store, &next("new")).output();

        run(&store, "init --namespace wrong").output();
        follow_advice(&store, &run(&store, &next("wrong")).fails(2, "has layout twitter ("));
        run(&store, &next("wrong")).output();
        run(&store, "init --replace --namespace wrong").fails(2, "have been used");
    }
}

#[test]
fn a_newcomer_issues_only_above_the_fence() {
    let scratch = Scratch::new();
    let store = [("COREFLAKE_STORE", scratch.address())];
    let [out, note] = run(&store, "fence --lease-time 1").ends_with(0);
    assert!(note.contains("namespace default does not exist"), "{note}");
    assert!(Layout::TWITTER.decode(run(&store, "next").ids()[0]).time() > fence_in(&out));

    let before = Timestamp::from(SystemTime::now() + Duration::from_secs(60));
    let out = run(&store, "fence --existing").output();
    assert!(fence_in(&out) >= before);
    run(&store, "next --wait 0").fails(1, &format!("is fenced until {}", fence_in(&out)));
    assert_eq!(run(&store, "fence --until 2024-01-01").output(), out);
    run(&store, "fence --until 2200-01-01").fails(2, "more than 25 hours away");

    let [table, note] = run(&store, "nodes").ends_with(0);
    assert!(table.contains(" resting ") && note == out, "{table}{note}");
}
