//! Tests of `check` on UUIDs, ULIDs and TypeIDs.

use super::{A, OID, TestDir, check};

/// The same 128 bits in each notation.
const UUID: &str = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";
const ULID: &str = "01FWHE4YDGFK1SHH6W1G60EECF";
const TYPE_ID: &str = "user_01fwhe4ydgfk1shh6w1g60eecf";
const BASE64: &str = "AX8i4nmwfMOYxNwMDAc5jw==";
const OTHER: &str = "f47ac10b-58cc-4372-a567-0e02b2c3d479";

fn uuid_document(uuid: &str) -> String {
    format!(r#"{{"_id":{{"$uuid":"{uuid}"}}}}"#)
}

fn binary_document(subtype: &str) -> String {
    format!(r#"{{"_id":{{"$binary":{{"base64":"{BASE64}","subType":"{subtype}"}}}}}}"#)
}

#[test]
fn the_same_bits_are_one_id_in_a_list_or_a_column() {
    let wrapped = ["{@}", "urn:uuid:@", "UUID('@')", "'@'"].map(|it| it.replace('@', UUID));
    let plain = [UUID.to_uppercase(), UUID.replace('-', ""), ULID.into(), ULID.to_lowercase()];
    for text in wrapped.iter().chain(&plain) {
        let printed = if text.len() == ULID.len() { ULID } else { UUID };
        let expected = format!("{printed}\tf:1\tf:3");
        check(format!("{text}\n{OTHER}\n{UUID}"), &[]).finds(&expected);
        check(format!("{text},a\n{OTHER},b\n{UUID},c"), &["--column", "1"]).finds(&expected);
        check(format!("n;id\n1;{UUID}\n2;{text}"), &["--column", "id"])
            .finds(&format!("{UUID}\tf:2\tf:3"));
    }
}

#[test]
fn every_bit_counts() {
    let bits = (0..128).map(|bit| format!("{:032x}\n", 1_u128 << bit));
    check(bits.collect::<String>(), &[]).is_clean().says("among 128 IDs");
}

#[test]
fn duplicates_are_reported_by_kind_and_then_by_value() {
    let ids = [r#"{"_id":"a"}"#, OTHER, TYPE_ID, OID, A];
    let outcome = check([ids, ids].concat().join("\n"), &[]);
    let found: Vec<_> = outcome.out.lines().map(|it| it.split_once('\t').unwrap().0).collect();
    assert_eq!(found, [A, OID, TYPE_ID, OTHER, "\"a\""]);
}

#[test]
fn any_binary_of_16_bytes_equals_the_text() {
    let string = format!(r#"{{"_id":"{TYPE_ID}"}}"#);
    let documents = [uuid_document(UUID), binary_document("00"), binary_document("03"), string];
    let list = format!("{ULID}\nBinData(4,\"{BASE64}\")\n0x{}", UUID.replace('-', ""));
    let test_dir = TestDir::new().file("json", documents.join("\n")).file("list", list);
    test_dir
        .check(&["json", "list"])
        .finds(&format!("{UUID}\tjson:1\tjson:2\tjson:3\tjson:4\tlist:1\tlist:2\tlist:3"))
        .says("the types differ");
}

#[test]
fn a_damaged_id_is_never_a_title() {
    for (damaged, kind) in [
        ("f47ac10b-58cc-4372-a567-b2c3d47", "a UUID"),
        ("f47ac10b-58cc-43", "a UUID"),
        ("ffffffff-ffff-ffff-ffff-fffffffffff", "a UUID"),
        ("{f47ac10b-58cc-4372-a567-b2c3d47}", "a UUID"),
        ("UUID('f47ac10b-58cc-4372-a567')", "a UUID"),
        ("urn:uuid:f47ac10b-58cc", "a UUID"),
        ("O1FWHE4YDG-FK1SHH6W1G60EECF", "a ULID"),
        (&ULID[1..], "a ULID"),
        (&TYPE_ID[..30], "a TypeID"),
        ("user_o1fwhe4ydg-fk1shh6w1g60eecf", "a TypeID"),
        ("56e1fc72e0c917e9c4714161ab", "its length is 26"),
    ] {
        check(format!("{damaged}\n{UUID}"), &[]).fails("f:1:").says(kind);
        check(format!("a,{damaged}\nb,{UUID}"), &["--column", "2"]).fails("f:1:").says(kind);
    }
}

#[test]
fn titles_that_are_a_little_like_these_ids_are_skipped() {
    for title in [
        "uuid",
        "UUID()",
        "UUID(version 7)",
        "CustomerAccountIdentifiers",
        "order_customeraccountidentifiers",
        "CustomerOrdersFrom2024-01-31",
        "Q1Sales2024Region3East totals",
        "Export 2024-01-01 12:00:00 - 2024-01-31 12:00:00",
    ] {
        check(format!("{title}\n{UUID}"), &[]).is_clean().says(&format!("skipped {title:?}"));
    }
    check("n,UUID(id)\na,7\nb,7", &["--column", "UUID(id)"]).finds("7\tf:2\tf:3");
}
