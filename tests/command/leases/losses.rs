//! The subcommands and flags that guard against a store that has lost its records.

use std::fs;
use std::time::{Duration, SystemTime};

use coreflake::{Layout, Timestamp};

use super::run;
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

    let created = format!("namespace default has nodes 8 to 9 and layout {}\n", Layout::TWITTER);
    for words in ["init --nodes 8-9", "init"] {
        assert_eq!(run(&store, words).output(), created);
    }
    assert_eq!(scratch.list().unwrap(), []);
    run(&store, "init --layout discord").fails(2, "namespace default has layout");
    assert_eq!(run(&store, "next --existing").node(), 8);

    fs::remove_dir_all(scratch.path()).unwrap();
    run(&store, "next --existing").fails(1, "coreflake fence");
    run(&[], "next --node 1 --existing").fails(2, "--existing needs a store");
    run(&[], "init").fails(2, "store is not set");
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
    assert!(table.contains("0       resting") && note == out, "{table}{note}");
}
