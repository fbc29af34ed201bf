use super::run;

#[test]
fn one_instant_gives_the_bounds_of_its_tick_and_of_its_second() {
    let expected = concat!(
        r#"{"kind":"snowflake","first":"1741610183685046272","last":"1741610183689240575","from":"2024-01-01T00:00:00.000Z","to":"2024-01-01T00:00:00.000Z"}"#,
        "\n",
        r#"{"kind":"objectid","first":"659200800000000000000000","last":"65920080ffffffffffffffff","from":"2024-01-01T00:00:00.000Z","to":"2024-01-01T00:00:00.999Z"}"#,
        "\n",
    );
    for time in [
        "2024-01-01T00:00:00Z",
        "2024-01-01T00:00",
        "2024-01-01T00:00:00.0009Z",
        "2024-01-01T05:30+05:30",
        "2023-12-31T19:00:00-05:00[America/New_York]",
        "1704067200000",
    ] {
        assert_eq!(run(&format!("range --json --from {time} --to {time}")).success(), expected);
    }
}

#[test]
fn a_bare_date_is_the_whole_day() {
    let day = "range --json --from 2024-02-29 --to 2024-02-29";
    assert_eq!(run(day).column("from"), ["2024-02-29T00:00:00.000Z"; 2]);
    assert_eq!(run(day).column("to"), ["2024-02-29T23:59:59.999Z"; 2]);
}

#[test]
fn the_layout_and_the_style_apply_to_snowflakes() {
    let words = "range --from 2014-09-01 --to 2014-09-01T00:00:00.012Z --kind snowflake";
    assert_eq!(
        run(&format!("{words} --layout sonyflake --prefix USER --format hex")).success(),
        "kind        snowflake\n\
         first       USER_0000000000000000\n\
         last        USER_0000000001ffffff\n\
         from        2014-09-01T00:00:00.000Z\n\
         to          2014-09-01T00:00:00.019Z\n"
    );
}

#[test]
fn a_range_is_cut_to_what_ids_can_hold() {
    let always = "range --json --from 1970-01-01 --to 9999-12-31";
    assert_eq!(run(always).column("first"), ["0", &"0".repeat(24)]);
    assert_eq!(run(always).column("last"), ["9223372036854775807", &"f".repeat(24)]);
}

#[test]
fn a_time_before_the_epoch_has_object_ids_only() {
    let words = "range --json --from 2009-01-01 --to 2009-12-31";
    run(words).assert_refused("--kind objectid");
    assert_eq!(run(&format!("{words} --kind objectid")).column("kind"), ["objectid"]);

    let neither = run("range --from 2200-01-01 --to 2200-12-31");
    assert!(neither.code == Some(2) && !neither.err.contains("--kind"), "{neither:?}");
}

#[test]
fn a_bad_time_is_refused_with_its_cause() {
    for (from, cause) in [
        ("2024-06-02", "runs backwards"),
        ("01/02/2024", "write 2024-01-31"),
        ("2023-02-29", "2023-02-29"),
        ("1704067200", "add 000 to seconds"),
        ("20240101120000", "12 or 13 digits"),
        ("1969-12-31T23:59:59.9999Z", "older than 1970"),
        ("2024-01-01T00:00[Europe/Paris]", "give its offset"),
    ] {
        let outcome = run(&format!("range --from {from} --to 2024-06-01"));
        outcome.assert_refused(cause);
        assert_eq!(outcome.out, "");
    }
    run("range --from 2024-01-01").assert_refused("--to");
}

#[test]
fn uuid_bounds_come_in_each_notation() {
    for (flags, first, last) in [
        ("", "017f22e2-79b0-0000-0000-000000000000", "017f22e2-79b1-ffff-ffff-ffffffffffff"),
        (" --format ulid", "01FWHE4YDG0000000000000000", "01FWHE4YDHZZZZZZZZZZZZZZZZ"),
        (" --prefix user", "user_01fwhe4ydg0000000000000000", "user_01fwhe4ydhzzzzzzzzzzzzzzzz"),
    ] {
        let words =
            format!("range --json --from 1645557742000 --to 1645557742001 --kind uuid{flags}");
        let times = r#""from":"2022-02-22T19:22:22.000Z","to":"2022-02-22T19:22:22.001Z""#;
        let expected = format!(r#"{{"kind":"uuid","first":"{first}","last":"{last}",{times}}}"#);
        assert_eq!(run(&words).success(), expected + "\n");
    }
}

#[test]
fn a_flag_must_suit_the_kind() {
    let day = "range --json --from 2024-01-01 --to 2024-01-01";
    for (flags, cause) in [
        ("--format ulid", "give --kind uuid"),
        ("--kind snowflake --format ulid", "give --kind uuid"),
        ("--kind objectid --format uuid", "give --kind uuid"),
        ("--kind uuid --format decimal", "is for Snowflakes"),
        ("--kind objectid --format hex", "is for Snowflakes"),
        ("--kind objectid --layout twitter", "is for Snowflakes"),
        ("--kind uuid --layout discord", "is for Snowflakes"),
        ("--kind uuid --prefix USER", "a TypeID takes"),
        ("--kind uuid --prefix user --format ulid", "a prefix makes a TypeID"),
        ("--prefix 7", "starting with a letter"),
    ] {
        let outcome = run(&format!("{day} {flags}"));
        outcome.assert_refused(cause);
        assert_eq!(outcome.out, "");
    }
}

#[test]
fn a_prefix_applies_to_every_kind() {
    let words = "range --json --from 2024-01-01 --to 2024-01-01 --prefix post";
    let firsts = ["post_1741610183685046272", "post_659200800000000000000000"];
    assert_eq!(run(words).column("first"), firsts);
    let last = run(&format!("{words} --kind objectid")).column("last");
    assert_eq!(last, ["post_659351ffffffffffffffffff"]);
}

#[test]
fn ends_that_do_not_sort_as_text_have_a_doubt() {
    // Twitter's IDs reached 19 digits on 2018-05-25.
    let doubt =
        |flags: &str| run(&format!("range --json --kind snowflake {flags}")).column("doubt");
    let across = "--from 2018-05-01 --to 2018-05-31";
    assert!(doubt(across)[0].as_str().unwrap().contains("do not sort as text"));
    assert!(doubt(&format!("{across} --format base32"))[0].is_null());
    assert!(doubt("--from 2018-06-01 --to 2018-06-30")[0].is_null());
}
