use serde_json::json;

use super::{ID, pipe, run};

/// The example of RFC 9562, in each notation.
const UUID: &str = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";
const ULID: &str = "01FWHE4YDGFK1SHH6W1G60EECF";
const TYPE_ID: &str = "line_item_01fwhe4ydgfk1shh6w1g60eecf";

#[test]
fn json_lines_never_change() {
    let out = run(&format!("inspect --json {UUID} {} {TYPE_ID}", ULID.to_lowercase())).success();
    let fields = format!(
        r#""uuid":"{UUID}","version":7,"unix_ms":1645557742000,"time":"2022-02-22T19:22:22.000Z""#
    );
    let expected = [
        format!(r#"{{"kind":"uuid","id":"{UUID}",{fields}}}"#),
        format!(r#"{{"kind":"ulid","id":"{ULID}",{fields}}}"#),
        format!(r#"{{"kind":"typeid","id":"{TYPE_ID}","prefix":"line_item",{fields}}}"#),
    ];
    assert_eq!(out.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn every_spelling_of_a_uuid_is_read() {
    for digits in [UUID.into(), UUID.to_uppercase(), UUID.replace('-', "")] {
        let forms =
            ["@", "{@}", "urn:uuid:@", "URN:UUID:@", "UUID(\"@\")", "new UUID('@'),", "'@'"];
        let lines = forms.map(|form| form.replace('@', &digits)).join("\r\n");
        assert_eq!(pipe(lines, "inspect --json").column("id"), [UUID; 7]);
    }
}

#[test]
fn a_time_is_printed_only_for_an_id_that_has_one() {
    for (text, version, unix_ms) in [
        ("f47ac10b-58cc-4372-a567-0e02b2c3d479", 4, None),
        ("017f22e2-79b0-7cc3-18c4-dc0c0c07398f", 7, None), // Its variant has no versions.
        // The examples of RFC 9562, and the first of them with a variant that has no versions.
        ("c232ab00-9414-11ec-b3c8-9f6bdeced846", 1, Some(1_645_557_742_000)),
        ("1ec9414c-232a-6b00-b3c8-9f6bdeced846", 6, Some(1_645_557_742_000)),
        ("c232ab00-9414-11ec-c3c8-9f6bdeced846", 1, None),
        ("00000000000000000000000000000000", 0, None),
        ("user_00000000000000000000000000", 0, None),
        ("00000000010000000000000000", 0, Some(1_u64)),
        ("7ZZZZZZZZZZZZZZZZZZZZZZZZZ", 15, Some((1 << 48) - 1)),
    ] {
        let record = &run(&format!("inspect --json {text}")).json()[0];
        assert_eq!(json!([record["version"], record["unix_ms"]]), json!([version, unix_ms]));
        assert_eq!(record.get("time").is_some(), unix_ms.is_some(), "{text}");
    }
}

#[test]
fn a_prefixed_snowflake_of_the_same_length_stays_a_snowflake() {
    let words = format!("inspect --json ORDERS_{ID} line_detail_{ID} abcdefabcdef_{ID}");
    assert_eq!(run(&words).column("kind"), ["prefixed"; 3]);
}

#[test]
fn a_damaged_id_is_explained_as_its_own_kind() {
    for (text, kind, cause) in [
        (&UUID[..35], "a UUID", "its groups are 8-4-4-4-11"),
        (&UUID[..18], "a UUID", "it has 3 groups"),
        ("017f22e279b07cc398c4dc0c0c07398", "a UUID", "it has 31 digits"),
        ("017f22e279b07cc398c4dc0c0c07398g", "a UUID", "'g' at position 32"),
        ("017f22e2_79b0_7cc3_98c4_dc0c0c07398f", "a UUID", "'_' at position 9"),
        ("{017f22e2-79b0-7cc3-98c4-dc0c0c07398f", "a UUID", "'{' at position 1"),
        ("UUID(\"123\")", "a UUID", "it has 3 digits"),
        (&ULID[..25], "a ULID", "it has 25 digits"),
        (&ULID[..24], "a ULID", "it has 24 digits"),
        (&ULID[..18], "a ULID", "it has 18 digits"),
        ("01FWHE4YDGFK1SHH6W1G60EECU", "a ULID", "'U' at position 26"),
        ("81FWHE4YDGFK1SHH6W1G60EECF", "a ULID", "overflows"),
        (&TYPE_ID[..35], "a TypeID", "it has 25 digits"),
        ("user-01fwhe4ydgfk1shh6w1g60eecf", "a TypeID", "underscore"),
        ("56e1fc72e0c917e9c4714161ab", "ObjectId", "its length is 26"),
        ("ObjectId(01FWHE4YDGFK1SHH6W1G60EECF)", "ObjectId", "24 hex digits"),
    ] {
        let outcome = run(&format!("inspect {text}"));
        outcome.assert_refused(kind);
        outcome.assert_refused(cause);
    }
}
