//! Runs of the command that lease their nodes from the same directory store.

use std::collections::HashSet;
use std::fs;

use super::{Run, hold, run};
use crate::scratch::Scratch;

fn store(scratch: &Scratch) -> [(&str, &str); 1] {
    [("COREFLAKE_STORE", scratch.address())]
}

/// The nodes' states as `coreflake nodes` lists them, in alphabetical order.
fn states(scratch: &Scratch) -> Vec<String> {
    let table = run(&store(scratch), "nodes").output();
    let state = |row: &str| row.split_whitespace().nth(1).unwrap().to_owned();
    let mut states = Vec::from_iter(table.lines().skip(1).map(state));
    states.sort();
    states
}

/// A file of the one node that has a record.
fn file_of_the_node(scratch: &Scratch, extension: &str) -> std::path::PathBuf {
    scratch.file(&format!("{}.{extension}", scratch.list().unwrap()[0].node))
}

#[test]
fn runs_that_race_from_the_first_start_repeat_no_id() {
    let scratch = Scratch::new();
    let runs: Vec<Run> =
        (0..16).map(|_| run(&store(&scratch), "next -n 2000 --nodes 710-713")).collect();
    let ids: HashSet<_> = runs.into_iter().flat_map(Run::ids).collect();
    assert_eq!(ids.len(), 32_000);
}

#[test]
fn a_clean_exit_and_a_closed_pipe_release_the_node() {
    let scratch = Scratch::new();
    run(&store(&scratch), "next").node();
    assert_eq!(states(&scratch), ["free"]);

    let scratch = Scratch::new();
    let held = hold(&store(&scratch));
    assert_eq!(states(&scratch), ["held"]);
    held.close_the_pipe().output();
    assert_eq!(states(&scratch), ["free"]);
}

#[test]
fn a_run_on_several_nodes_leases_and_releases_them_all() {
    let scratch = Scratch::new();
    run(&store(&scratch), "init --nodes 700-703").output();
    let held = hold(&store(&scratch));
    let ids = run(&store(&scratch), "next -n 30000 --node-count 3").ids();
    assert_eq!(HashSet::<_>::from_iter(ids).len(), 30_000);
    assert_eq!(states(&scratch), ["free", "free", "free", "held"]);

    run(&store(&scratch), "next --node-count 4 --wait 0").fails(1, "no node from 700 to 703");
    assert_eq!(states(&scratch), ["free", "free", "free", "held"]);
    held.close_the_pipe().output();
}

#[test]
fn a_failed_release_is_reported() {
    let scratch = Scratch::new();
    let held = hold(&store(&scratch));
    let node = scratch.list().unwrap()[0].node;
    fs::write(file_of_the_node(&scratch, "record"), "").unwrap();
    let error = held.close_the_pipe().fails(1, &format!("node {node} was not released"));
    assert!(error.contains(".record\" is damaged"), "{error}");
    for words in [&format!("next --node {node}"), "nodes"] {
        run(&store(&scratch), words).fails(1, &format!("{node}.record\" is damaged"));
    }
}

#[test]
fn nodes_lists_holders_and_marks() {
    let scratch = Scratch::new();
    let heading = "NODE    STATE    MARK                      HOLDER\n";
    let missing = |name| format!("note: namespace {name} does not exist: check --namespace\n");
    assert_eq!(run(&store(&scratch), "nodes").ends_with(0), [heading, &missing("default")]);

    let mut killed = hold(&store(&scratch));
    killed.run.0.kill().unwrap();
    killed.run.0.wait().unwrap();
    let record = scratch.list().unwrap().remove(0);
    let row = format!("{:<7} resting  {}  {}\n", record.node, record.mark, record.holder);
    assert_eq!(run(&store(&scratch), "nodes").output(), format!("{heading}{row}"));
    let other = run(&store(&scratch), "nodes --namespace other");
    assert_eq!(other.ends_with(0), [heading, &missing("other")]);
}

#[test]
fn a_fixed_node_is_leased_and_waited_for() {
    let scratch = Scratch::new();
    let held = hold(&[store(&scratch)[0], ("COREFLAKE_NODE", "707")]);
    assert_eq!(states(&scratch), ["held"]);
    run(&store(&scratch), "next --node 707 --wait 0.05")
        .fails(1, "no node from 707 to 707 is free");

    let waiting = run(&store(&scratch), "next --node 707 --wait 60");
    held.close_the_pipe().output();
    assert_eq!(waiting.node(), 707);
}

#[test]
fn a_namespace_keeps_its_nodes_and_its_layout() {
    let scratch = Scratch::new();
    let next = |flags: &str| run(&store(&scratch), &format!("next --namespace {flags}"));
    assert!(next("orders --nodes 512-1023").node() >= 512);
    assert!(next("orders").node() >= 512);
    assert!((600..=700).contains(&next("orders --nodes 600-700").node()));
    assert_eq!(next("users --nodes 500-500").node(), 500);
    for flags in ["orders --node 7", "orders --nodes 0-1023"] {
        next(flags).fails(2, "namespace orders allows 512 to 1023");
    }
    next("orders --layout discord").fails(2, "namespace orders has layout");
}

#[test]
fn a_file_is_no_store() {
    let scratch = Scratch::new();
    fs::write(scratch.path().join("default"), "mine").unwrap();
    run(&store(&scratch), "next").fails(1, "cannot ");
    assert_eq!(fs::read(scratch.path().join("default")).unwrap(), b"mine");
}

#[test]
fn a_release_is_retried_while_the_store_is_unavailable() {
    let scratch = Scratch::new();
    let held = hold(&store(&scratch));
    let lock = fs::File::open(file_of_the_node(&scratch, "lock")).unwrap();
    lock.lock().unwrap();
    let run = held.close_the_pipe();
    // One attempt gives up on a locked record after 2 seconds.
    std::thread::sleep(std::time::Duration::from_secs(3));
    lock.unlock().unwrap();
    run.output();
    assert_eq!(states(&scratch), ["free"]);
}

#[test]
fn a_layout_with_a_long_tick_can_be_leased() {
    let scratch = Scratch::new();
    let words = "next -n 3 --layout time=41,node=10,seq=12,epoch=1288834974657,tick=20000";
    assert_eq!(run(&store(&scratch), words).ids().len(), 3);
}

#[test]
#[cfg(unix)]
fn nodes_escapes_what_could_steer_a_terminal() {
    let scratch = Scratch::new();
    let home = format!("{}/\x1b[2J\n", scratch.address());
    run(&[("XDG_STATE_HOME", &home)], "init --local").output();
    let [_, err] = run(&[("XDG_STATE_HOME", &home)], "nodes --local").ends_with(0);
    assert!(err.ends_with("/\\u001b[2J\\u000a/coreflake\n"), "{err:?}");
}

#[test]
fn nodes_shows_where_the_local_store_is() {
    let scratch = Scratch::new();
    let variables = [("XDG_STATE_HOME", scratch.address())];
    run(&variables, "init --local").output();
    let [out, err] = run(&variables, "nodes --local").ends_with(0);
    assert!(out.starts_with("NODE"));
    assert_eq!(err, format!("local store: {}\n", scratch.path().join("coreflake").display()));
}
