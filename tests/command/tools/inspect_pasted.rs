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
    run("inspect https://example.com/").assert_refused("the link does not end in an ID");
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
fn a_link_to_a_mastodon_post_is_read_in_its_layout() {
    for (form, layout) in [
        ("https://example.social/@jo/_", "mastodon"),
        ("http://example.social:3000/deck/@jo@example.org/_", "mastodon"),
        ("example.social/users/jo/statuses/_", "mastodon"),
        ("https://example.social/users/jo/statuses/_/activity", "mastodon"),
        ("https://example.social/ap/users/111677600000000123/statuses/_/replies", "mastodon"),
        ("https://example.social/@jo/_/embed", "mastodon"),
        ("https://example.social/api/v1/statuses/_/context", "mastodon"),
        ("https://example.com/jo/status/_/likes", "twitter"),
        ("https://example.social/web/statuses/_", "mastodon"),
        ("https://discord.com/channels/@me/_", "discord"),
        ("https://example.com/jo/statuses/_", "twitter"),
        ("https://notdiscord.com/_", "twitter"),
    ] {
        let link = form.replace('_', "111677748019200007");
        let record = &run(&format!("inspect --json {link}")).json()[0];
        assert_eq!([&record["layout"], &record["id"]], [layout, "111677748019200007"], "{form}");
    }
    let time = run("inspect --json example.social/@jo/111677748019200007").column("time");
    assert_eq!(time, ["2024-01-01T00:00:00.000Z"]);
}

#[test]
fn a_word_as_long_as_an_id_is_a_header() {
    for header in ["AccountName", "OrderDetailId", "old_AccountName"] {
        for (flags, id) in
            [("", ID), (" --format base62", "24ealwjA6j3"), (" --format base32", "1GAVH7G7W0W01")]
        {
            let outcome =
                pipe(format!("{header}\n{id}\n{header}\n"), &format!("inspect --json{flags}"));
            assert_eq!((outcome.code, outcome.out.lines().count()), (Some(0), 1), "{outcome:?}");
        }
        run(&format!("inspect {header}")).assert_refused("cannot read");
    }
    assert_eq!(run("inspect --json --format base62 AccountName").column("format"), ["base62"]);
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
fn each_record_whose_time_cannot_be_right_has_a_doubt() {
    for (words, cause) in [
        ("20 2970085924", "plain counter"),
        ("9aealwja6j3 9aealwja6j4", "changed its case"),
        ("9000000000000000000", "the future: the layout may be wrong"),
        ("--layout mastodon 111681234567890", "in 1970"),
        (
            "ffffffffe0c917e9c4714161 7ZZZZZZZZZZZZZZZZZZZZZZZZZ",
            "the future: the ID may be damaged",
        ),
        ("00000001e0c917e9c4714161 00000000010000000000000000", "in 1970"),
        // Seconds in place of milliseconds, and a version 1 UUID from a clock that was never set.
        ("00006592-0080-7cc3-98c4-dc0c0c07398f 13814000-1dd2-11b2-8000-9f6bdeced846", "in 1970"),
        ("00000000-0000-1000-8000-9f6bdeced846", "before 1970"),
    ] {
        for record in run(&format!("inspect --json {words}")).json() {
            assert!(record["doubt"].as_str().unwrap().contains(cause), "{record}");
        }
    }
    let fresh = run("next --node 1").success();
    let doubts =
        run(&format!("inspect --json 20 {ID} {OBJECT_ID} {}", fresh.trim())).column("doubt");
    assert_eq!(Vec::from_iter(doubts.iter().map(|it| it.is_string())), [true, false, false, false]);
}
