//! Tests of `inspect` on what people paste, and on IDs whose time cannot be right.

use super::{ID, OBJECT_ID, pipe, run};

#[test]
fn the_id_is_found_in_what_surrounds_it() {
    for (form, id) in [
        ("@.", ID),
        ("\"@\".", ID),
        ("https://example.com/jo/status/@?s=20#top", ID),
        ("<http://example.com:8080/@/>", ID),
        ("example.com/jo/status/@/photo/1.", ID),
        (r#"{"$numberLong":"@"}"#, ID),
        (r#"{ "$oid": "@" },"#, OBJECT_ID),
        ("\\x@", OBJECT_ID),
    ] {
        assert_eq!(pipe(form.replace('@', id), "inspect --json").column("id"), [id], "{form}");
    }
    run("inspect https://example.com/").assert_refused("no web link that ends in an ID");
    run(&format!("inspect {ID}...")).assert_refused("cannot read");
}

#[test]
fn discord_mentions_and_links_are_read_in_its_layout() {
    for form in
        ["<@_>", "<@!_>", "<@&_>", "<#_>", "<a:wave:_>", "https://discord.com/channels/1/2/_"]
    {
        let text = form.replace('_', "175928847299117063");
        let time = |flags| run(&format!("inspect --json{flags} {text}")).column("time");
        assert_eq!(time(""), ["2016-04-30T11:18:25.796Z"]);
        assert_eq!(time(" --layout twitter"), ["2012-03-03T13:01:20.453Z"]);
    }
}

#[test]
fn a_header_is_skipped_only_above_an_id() {
    let outcome = pipe(format!(" tweet_id\n----------\n{ID}\n(1 row)"), "inspect --json");
    assert_eq!((outcome.code, outcome.out.lines().count()), (Some(0), 1));
    assert!(outcome.err.starts_with("note: skipped \"tweet_id\" at line 1\n"), "{outcome:?}");
    pipe("tweet_id\n", "inspect").assert_refused("line 1: cannot read");
    pipe(format!("{ID}\ntweet_id"), "inspect").assert_refused("line 2: cannot read");
    pipe(format!("174161018368507494x\n{ID}"), "inspect").assert_refused("line 1: cannot read");
}

#[test]
fn keep_going_reports_each_bad_line_and_still_fails() {
    let outcome = pipe(format!("{ID}\nx1\n{OBJECT_ID}\n-1\n{ID}"), "inspect --json --keep-going");
    assert_eq!((outcome.code, outcome.out.lines().count()), (Some(2), 3));
    let places: Vec<_> = outcome.err.lines().map(|line| &line[..14]).collect();
    assert_eq!(places, ["error: line 2:", "error: line 4:"]);
    run(&format!("inspect --keep-going {ID}")).success();
}

#[test]
fn a_time_that_cannot_be_right_gets_one_warning() {
    for (ids, cause) in [
        ("20 29700859247", "plain counter"),
        ("9aealwja6j3 9aealwja6j4", "changed its case"),
        ("ffffffffe0c917e9c4714161", "damaged"),
        ("7ZZZZZZZZZZZZZZZZZZZZZZZZZ", "damaged"),
    ] {
        let outcome = run(&format!("inspect {ids}"));
        assert_eq!((outcome.code, outcome.doubts.len()), (Some(0), 1), "{outcome:?}");
        assert!(outcome.doubts[0].starts_with("warning: ") && outcome.doubts[0].contains(cause));
    }
    let fresh = run("next --node 1").success();
    assert!(run(&format!("inspect {ID} {OBJECT_ID} {}", fresh.trim())).doubts.is_empty());
}

#[test]
fn a_password_is_never_echoed() {
    for url in ["postgres://app:sesame@db/x", "https://app:a/sesame_1@db", "https://a:sesame@db/x"]
    {
        let outcome = run(&format!("inspect {url}"));
        outcome.assert_refused("no web link");
        assert!(!outcome.err.contains("sesame"), "{outcome:?}");
    }
}
