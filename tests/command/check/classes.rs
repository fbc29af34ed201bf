//! Copies and clashes, `--json` and `--per-name`.

use std::fs::File;

use bson3::doc;
use serde_json::{Value, json};

use super::containers::{bson, gzip};
use super::{A, OID, Outcome, TestDir, check};

fn class_of(one: impl AsRef<[u8]>, other: impl AsRef<[u8]>, options: &[&str]) -> String {
    let test_dir = TestDir::new().file("a", one).file("b", other);
    let outcome = test_dir.check(&[options, &["--json", "a", "b"]].concat());
    let duplicate: Value = serde_json::from_str(&outcome.out).expect(&outcome.err);
    duplicate["class"].as_str().unwrap().into()
}

#[test]
fn documents_are_copies_whatever_their_order_and_syntax() {
    let document = r#"{"_id":7,"a":{"x":1,"y":[1,"2"]},"at":{"$date":1000}}"#;
    for (other, class) in [
        (r#"{"at":{"$date":"1970-01-01T00:00:01Z"}, "a":{"y":[1.0,"2"],"x":1}, "_id":7}"#, "copy"),
        (
            "{ _id: 7, a: { x: Long('1'), y: [ 1, '2' ] }, at: ISODate('1970-01-01T00:00:01Z') }",
            "copy",
        ),
        (r#"{"_id":7,"a":{"x":1,"y":["2",1]},"at":{"$date":1000}}"#, "clash"),
        (r#"{"_id":7,"a":{"x":1,"y":[1,2]},"at":{"$date":1000}}"#, "clash"),
        (r#"{"_id":7,"a":{"y":1,"x":[1,"2"]},"at":{"$date":1000}}"#, "clash"),
        (r#"{"_id":7,"a":{"x":1,"y":[1,"2"]},"at":1000}"#, "clash"),
        (r#"{"_id":"7","a":{"x":1,"y":[1,"2"]},"at":{"$date":1000}}"#, "clash"),
        (r#"{"_id":7}"#, "unknown"),
        ("7", "unknown"),
    ] {
        assert_eq!(class_of(document, other, &[]), class, "{other}");
    }
    let (id, at) = (bson3::oid::ObjectId::parse_str(OID).unwrap(), bson3::DateTime::from_millis(1));
    let dump = bson(&[doc! { "at": at, "_id": id, "a": [0.1, { "b": bson3::Bson::MinKey }] }]);
    let export = format!(
        r#"{{"_id": {{ "$oid": "{OID}" }},"a":[0.1,{{"b":{{"$minKey":1}}}}],"at":{{"$date":1}}}}"#
    );
    assert_eq!(class_of(dump, export, &[]), "copy");
    let [one, other] =
        [1, 2].map(|last| format!(r#"{{"_id":7,"n":10000000000000000000000{last}}}"#));
    assert_eq!(class_of(one, other, &[]), "clash");
}

#[test]
fn an_export_of_only_the_ids_shows_no_copy() {
    for (only_id, options) in [
        (r#"{"_id":{"a":1,"b":2}}"#, &[][..]),
        (r#"{"a":{"id":7}}"#, &["--field", "a.id"]),
        (r#"{"a":[7],"n":1}"#, &["--field", "a"]),
        ("id\n7", &["--column", "id"]),
    ] {
        assert_eq!(class_of(only_id, only_id, options), "unknown", "{only_id}");
    }
}

#[test]
fn rows_are_copies_whatever_the_order_of_their_columns() {
    let table = format!("id,name,town\n{OID},\"Jo \"\"J\"\"\",Rome");
    for (other, class) in [
        (format!("Town\tname\tID\nRome\tJo \"J\"\t{}", OID.to_uppercase()), "copy"),
        (format!("id,town,name\n{OID},\"Jo \"\"J\"\"\",Rome"), "clash"),
        (format!("id,name\n{OID},\"Jo \"\"J\"\"\""), "clash"),
        (format!(r#"{{"id":"{OID}","name":"Al"}}"#), "unknown"),
    ] {
        assert_eq!(class_of(&table, &other, &["--column", "id"]), class, "{other}");
    }
    assert_eq!(class_of(",id,n\n0,7,a", "n,id\na,7", &["--column", "id"]), "copy");
    assert_eq!(class_of("7,a,b", "7;a;b", &["--column", "1"]), "copy");
    assert_eq!(class_of("7,a,b", "7,b,a", &["--column", "1"]), "clash");
}

#[test]
fn a_field_whose_name_starts_with_a_dollar_is_an_ordinary_field() {
    for field in [r#"{"$type":"circle","r":@}"#, r#"{"$date":"soon","r":@}"#, r#"{"$ref":"a@"}"#] {
        let document = |n| format!(r#"{{"_id":{{"$type":"a"}},"f":{}}}"#, field.replace('@', n));
        assert_eq!(class_of(document("1"), document("1"), &[]), "copy", "{field}");
        assert_eq!(class_of(document("1"), document("2"), &[]), "clash", "{field}");
    }
}

#[test]
fn rows_are_copies_only_if_their_source_would_say_so() {
    for (one, other, class) in [
        ("id,n\n7,", "id,n\n7,", "copy"),
        ("id,n\n7,\"a\"", "id,n\n7,a", "copy"),
        // NULL is not a string that looks like it.
        ("id,n\n7,", "id,n\n7,\"\"", "clash"),
        ("id,n\n7,NA", "id,n\n7,\"NA\"", "clash"),
        ("id,n\n7,\\N", "id,n\n7,\"\\N\"", "clash"),
        // `COPY` and `psql -A` neither quote nor pad.
        ("id\tn\n7\ta", "id\tn\n7\t\"a\"", "clash"),
        ("id|n\n7|a", "id|n\n7|a ", "clash"),
        (" id | n\n  7 | a", "id | n  \n7  | a  ", "copy"),
        ("id,n,N\n7,a,b", "id,n,N\n7,b,a", "clash"),
        // A printed table shows neither a NULL nor the end of a long value.
        ("id|n|m\n7||a", "id|n|m\n7||a", "unknown"),
        ("id|n|m\n7||a", "id|n|m\n7||b", "clash"),
        ("│ id │ n │\n│ 7 │ ab… │", "│ id │ n │\n│ 7 │ ab… │", "unknown"),
    ] {
        assert_eq!(class_of(one, other, &["--column", "id"]), class, "{one:?} and {other:?}");
    }
    for (one, other, class) in [
        (r#"7,"a\"b""#, r#"7,a\"b"#, "copy"),
        (r"7,\N", r"7,\\N", "clash"),
        (r"7,\N", "7,N", "clash"),
    ] {
        assert_eq!(
            class_of(one, other, &["--column", "1", "--quotes", "backslash"]),
            class,
            "{other}"
        );
    }
}

#[test]
fn the_summary_counts_each_class_and_json_names_it() {
    let rows = format!("id,n\n1,a\n1,a\n{A},a\n{A},a\n{A},b\n2,a");
    let test_dir = TestDir::new().file("f", rows).file("piped", "id,n\n2,a");
    let mut command = test_dir.command(&["--column", "id", "--json", "f", "-"]);
    let outcome =
        Outcome::from(command.stdin(File::open(test_dir.path("piped")).unwrap()).output().unwrap());
    outcome.says("3 duplicates among 7 IDs in 2 files: 1 copy, 1 clash, 1 unknown\n");
    let found: Vec<Value> = outcome.out.lines().map(|it| it.parse().unwrap()).collect();
    let at = |line| json!({ "file": "f", "line": line });
    let piped = json!({ "file": "(standard input)", "line": 2 });
    assert_eq!(
        found,
        [
            json!({ "id": "1", "class": "copy", "places": [at(2), at(3)] }),
            json!({ "id": "2", "class": "unknown", "places": [at(7), piped] }),
            json!({ "id": A, "class": "clash", "places": [at(4), at(5), at(6)] }),
        ]
    );
    let string = check("{\"_id\":\"a\\\"\"}\n".repeat(2), &["--json"]);
    assert_eq!(string.out.parse::<Value>().unwrap()["id"], "a\"");
}

#[test]
fn files_can_be_compared_only_with_their_namesakes() {
    let test_dir = TestDir::new()
        .file("eu/users.json", "{\"_id\":1}\n{\"_id\":2}")
        .file("eu/fs.files.txt", "2")
        .file("us/fs.chunks.txt", "2")
        .file("us/users.bson.gz", gzip(bson(&[doc! { "_id": 1 }])));
    let places =
        "1\teu/users.json:1\tus/users.bson.gz:1".replace('/', std::path::MAIN_SEPARATOR_STR);
    test_dir.check(&["--per-name", "eu", "us"]).finds(&places).says("2 files had no partner");
    test_dir.check(&["eu", "us"]).says("2 duplicates");
    test_dir.check(&["--per-name", "eu", "-"]).fails("--per-name needs a name");
}
