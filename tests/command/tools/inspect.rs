use serde_json::json;

use super::{ID, OBJECT_ID, run};

#[test]
fn json_lines_never_change() {
    let out = run(&format!("inspect --json {ID} LINE_ITEM_1GAVH7G7W0W01 {OBJECT_ID}")).success();
    let fields = r#""decimal":"1741610183685074945","unix_ms":1704067200000,"time":"2024-01-01T00:00:00.000Z","node":7,"datacenter":0,"worker":7,"sequence":1,"layout":"twitter","layout_assumed":true"#;
    let expected = [
        &format!(r#"{{"kind":"snowflake","id":"{ID}","format":"decimal",{fields}}}"#),
        &format!(
            r#"{{"kind":"prefixed","id":"LINE_ITEM_1GAVH7G7W0W01","prefix":"LINE_ITEM","format":"base32",{fields}}}"#
        ),
        r#"{"kind":"objectid","id":"56e1fc72e0c917e9c4714161","unix_ms":1457650802000,"time":"2016-03-10T23:00:02.000Z","random":"e0c917e9c4","counter":7422305}"#,
    ];
    assert_eq!(out.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn a_person_gets_a_block_for_each_id() {
    let out = run(&format!("inspect {ID} {}", OBJECT_ID.to_uppercase())).success();
    let (snowflake, object_id) = out.split_once("\n\n").unwrap();
    assert!(snowflake.starts_with("kind        snowflake\n"), "{out}");
    assert!(snowflake.contains("\ntime        2024-01-01T00:00:00.000Z\nnode        7\n"), "{out}");
    assert!(object_id.starts_with(&format!("kind        objectid\nid          {OBJECT_ID}\n")));
}

#[test]
fn the_layout_decides_the_fields() {
    // Sonyflake's fields, from the high bits down: tick 1000 (of 10 ms each), sequence 3, node 515.
    let id = 1000_u64 << 24 | 3 << 16 | 515;
    let record =
        &run(&format!("inspect --json --format decimal --layout sonyflake {id}")).json()[0];
    let fields = ["unix_ms", "node", "sequence"].map(|name| &record[name]);
    assert_eq!(fields, [1409529610000_u64, 515, 3]);
    assert_eq!((record.get("datacenter"), record.get("worker")), (None, None));
}

#[test]
fn a_snowflake_names_its_layout_and_says_when_that_is_a_guess() {
    let layout = |flags: &str| {
        let record = &run(&format!("inspect --json {flags}{ID}")).json()[0];
        json!([record["layout"], record.get("layout_assumed")])
    };
    assert_eq!(layout(""), json!(["twitter", true]));
    assert_eq!(layout("--layout twitter "), json!(["twitter", null]));
    let fields = "time=41,node=10,seq=12,epoch=1200000000000,tick=1";
    assert_eq!(layout(&format!("--layout {fields} ")), json!([fields, null]));
    let out = run(&format!("inspect {ID}")).success();
    assert!(out.ends_with("\nlayout      twitter\nlayout_assumed true\n"), "{out}");
}

#[test]
fn any_kind_may_have_a_prefix() {
    for (digits, kind, time) in [
        (OBJECT_ID, "objectid", "2016-03-10T23:00:02.000Z"),
        ("017f22e2-79b0-7cc3-98c4-dc0c0c07398f", "uuid", "2022-02-22T19:22:22.000Z"),
        ("01FWHE4YDGFK1SHH6W1G60EECF", "ulid", "2022-02-22T19:22:22.000Z"),
    ] {
        let id = format!("blog_post_{digits}");
        let record = &run(&format!("inspect --json {id}")).json()[0];
        let fields = ["kind", "id", "prefix", "time"].map(|name| &record[name]);
        assert_eq!(fields, [kind, &id, "blog_post", time]);
    }
}

#[test]
fn bytes_are_read_as_a_database_prints_them() {
    let words = format!("inspect --json 0x{OBJECT_ID} X'{OBJECT_ID}' 0x182b713c0fc07001");
    assert_eq!(run(&words).column("id"), [OBJECT_ID, OBJECT_ID, ID]);
}

#[test]
fn legacy_shows_the_host_and_the_process() {
    let record = &run("inspect --json --legacy 54b7f1a1421aa904d2000007").json()[0];
    let fields = ["host", "process_id", "counter", "random"].map(|name| &record[name]);
    assert_eq!(json!(fields), json!(["421aa9", 1234, 7, null]));
}

#[test]
fn each_format_is_told_by_its_length() {
    let words = format!("inspect --json {ID} 182B713C0FC07001 1gavh7g7w0w01 24ealwjA6j3");
    assert_eq!(run(&words).column("format"), ["decimal", "hex", "base32", "base62"]);
    assert_eq!(run(&words).column("decimal"), [ID; 4]);

    let digits_only = "inspect --json 0000000000000010 123456789012345678901234";
    assert_eq!(run(digits_only).column("kind"), ["snowflake", "objectid"]);
    assert_eq!(run(digits_only).column("decimal")[0], "16");
}

#[test]
fn an_ambiguous_text_is_never_read_in_silence() {
    for (text, rival) in
        [("1000000000000000", "hex"), ("A_1000000000000", "base32"), ("10000000000", "base62")]
    {
        for record in run(&format!("inspect --json {text} {text}")).json() {
            assert_eq!(record["format"], "decimal");
            assert!(record["doubt"].as_str().unwrap().contains(&format!("could be {rival} too")));
        }
    }
    run("inspect 182b713c0fc07001 1000000000000000").assert_refused("decimal or hex");
}

#[test]
fn the_format_or_the_layout_settles_the_doubt() {
    let decimal = |flag| run(&format!("inspect --json {flag} 1000000000000000")).column("decimal");
    assert_eq!(decimal("--format hex"), ["1152921504606846976"]);
    assert_eq!(decimal("--format decimal"), ["1000000000000000"]);
    assert_eq!(decimal("--layout js53"), ["1000000000000000"]);
}

#[test]
fn an_id_too_wide_for_the_layout_is_refused() {
    run("inspect --layout js53 9007199254740991").success();
    run("inspect --layout js53 9007199254740992").assert_refused("too wide for layout");
    run("inspect --layout js53 1GAVH7G7W0W01").assert_refused("too wide for layout");
}

#[test]
fn a_bad_id_is_refused_with_its_cause() {
    for (words, cause) in [
        ("1.74161E+18", "digits were lost"),
        ("1.741610183685074945E+18", "scientific notation"),
        ("USER_1.74161E+18", "digits were lost"),
        ("9223372036854775808", "out of range"),
        ("-1", "out of range"),
        ("--format base32 8000000000000", "out of range"),
        ("--format hex 12f", "has 16 digits"),
        ("--format hex 123", "give --format decimal"),
        ("1GAVH7G7W0W0U", "'U' at position 13 is not a base32 digit"),
        ("174161018368507494x", "'x' at position 19"),
        ("56e1fc72e0c917e9c471416", "24 hex digits, but its length is 23"),
        ("ObjectId(123)", "24 hex digits"),
        ("1741610183685074945,paid", "give each ID alone"),
        ("1741610183685074945,1741610183685074946", "give each ID alone"),
        ("_123", "the prefix is empty"),
        ("", "the ID is empty"),
        ("--format octal 1", "base62"),
        ("--layout nope 1", "nope"),
    ] {
        let outcome = run(&format!("inspect {words}"));
        outcome.assert_refused(cause);
        assert_eq!(outcome.out, "");
    }
}
