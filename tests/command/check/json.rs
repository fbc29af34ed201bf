//! Tests of `check` on the JSON that `mongoexport` writes.

use super::{A, OID, TestDir, check};

/// The values within a row are one ID, and values from different rows are not.
const VALUES: &[&[&str]] = &[
    &[
        "7",
        "7.0",
        "0.7e1",
        r#"{"$numberInt":"7"}"#,
        r#"{"$numberLong":"7"}"#,
        r#"{"$numberDouble":"7.0"}"#,
        r#"{"$numberDecimal":"7.00"}"#,
        r#""\u0037""#,
    ],
    &[r#""x""#, r#""\u0078""#, r#"{"$symbol":"x"}"#],
    &[r#""X""#],
    &["-7", r#"{"$numberDecimal":"-70E-1"}"#],
    &["0", "-0", "-0.0", r#"{"$numberDecimal":"-0E+9"}"#],
    &["9007199254740993", r#"{"$numberLong":"9007199254740993"}"#],
    &["9007199254740992", "9007199254740993.0"],
    &["9223372036854775807"],
    &["9223372036854775808", r#"{"$numberDecimal":"9223372036854775808"}"#],
    &["9223372036854775809"],
    &["18446744073709551615"],
    &["-1"],
    &["-9223372036854775808", "-9223372036854775808.0"],
    &["0.5", r#"{"$numberDecimal":"0.50"}"#],
    &["0.1", r#"{"$numberDouble":"0.1"}"#],
    &[r#"{"$numberDecimal":"0.1"}"#],
    &[r#"{"$numberDouble":"NaN"}"#, r#"{"$numberDecimal":"NaN"}"#],
    &[r#"{"$numberDouble":"-Infinity"}"#, r#"{"$numberDecimal":"-Infinity"}"#],
    &[r#"{"$oid":"56e1fc72e0c917e9c4714161"}"#, r#"{ "$oid" : "56E1FC72E0C917E9C4714161" }"#],
    &[r#"[{"$oid":"56e1fc72e0c917e9c4714161"}]"#],
    &[r#"["56e1fc72e0c917e9c4714161"]"#],
    &[r#""é\n""#, r#""\u00e9\u000a""#],
    &["null"],
    &[r#""null""#],
    &["true"],
    &[r#"{"a":1,"b":[2]}"#, r#"{ "a": 1.0, "b": [{"$numberLong":"2"}] }"#],
    &[r#"{"b":[2],"a":1}"#],
    &[
        r#"{"$date":"1970-01-01T00:00:01Z"}"#,
        r#"{"$date":"1970-01-01T01:00:01.000+0100"}"#,
        r#"{"$date":{"$numberLong":"1000"}}"#,
        r#"{"$date":1000}"#,
    ],
    &["1000"],
    &[r#"{"$timestamp":{"t":1,"i":2}}"#, r#"{"$timestamp":{"i":2,"t":1}}"#],
    &[
        r#"{"$uuid":"00000000-0000-0000-0000-0000000000FF"}"#,
        r#"{"$binary":{"base64":"AAAAAAAAAAAAAAAAAAAA/w==","subType":"04"}}"#,
        r#"{"$type":"4","$binary":"AAAAAAAAAAAAAAAAAAAA/w=="}"#,
        r#"{"$binary":{"base64":"AAAAAAAAAAAAAAAAAAAA/w==","subType":"03"}}"#,
    ],
    &[r#"{"$binary":{"base64":"/w==","subType":"03"}}"#],
    &[r#"{"$binary":{"base64":"/w==","subType":"00"}}"#],
];

#[test]
fn ids_compare_by_their_bits_and_other_values_as_in_mongodb() {
    let (mut documents, mut expected) = (Vec::new(), Vec::new());
    for equals in VALUES {
        let lines = (documents.len() + 1..).take(equals.len());
        let places: Vec<_> = lines.map(|line| format!("f:{line}")).collect();
        expected.extend((places.len() > 1).then(|| places.join("\t")));
        documents.extend(equals.iter().map(|value| format!("{{\"_id\":{value}}}")));
    }
    let outcome = check(documents.join("\n"), &["--allow", "rounded"]);
    let mut found: Vec<_> = outcome.out.lines().map(|it| it.split_once('\t').unwrap().1).collect();
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected, "{}", outcome.err);
}

#[test]
fn only_the_top_level_id_counts() {
    let documents = r#"{"owner":{"_id":1},"note":"\"_id\":1","_id":2}
        {"items":[{"_id":1}],"\u005fid":"b"}
        {"_id":1}
        {"_id":"a"}
        {"_id":"a"}
        {"_id":"b","_ID":1}"#;
    check(documents, &[]).finds("\"a\"\tf:4\tf:5\n\"b\"\tf:2\tf:6").says("among 6 IDs");
}

#[test]
fn documents_clash_with_lists() {
    TestDir::new()
        .file(
            "json",
            format!(r#"[{{"_id":{{"$oid":"{OID}"}}}},{{"_id":{{"$numberLong":"{A}"}}}}]"#),
        )
        .file("list", format!("{A}\n{OID}"))
        .check(&["json", "list"])
        .finds(&format!("{A}\tjson:1\tlist:1\n{OID}\tjson:1\tlist:2"));
}

#[test]
fn a_document_may_span_lines() {
    let array = r#"[{
          "_id": 7,
          "note": "} \" {",
          "items": [
            {"_id": 8}
          ]
        },{
          "_id": 8
        },
        {"_id": 7}]"#;
    check(array, &[]).finds("7\tf:1\tf:10").says("among 3 IDs");
}

#[test]
fn a_damaged_document_is_an_error_on_any_line() {
    let deep = format!(r#"{{"_id":{}{}}}"#, "[".repeat(50_000), "]".repeat(50_000));
    for (document, cause) in [
        (r#"{"owner":{"_id":1}}"#, "no _id"),
        (r#"{"_id":1,"_id":2}"#, "more than one"),
        (r#"{"_id":1,"n":"cut"#, "cut short"),
        (r#"{"_id":1,"n":"#, "cut short"),
        (r#"{"_id":ObjectId("56e1")}"#, "damaged"),
        (r#"{"_id":1,"n":oops}"#, "not valid"),
        (r#"{"_id":1}x"#, "not valid"),
        (r#"{"_id":{"$oid":"56e1"}}"#, "damaged"),
        (r#"{"_id":{"$numberLong":"9223372036854775808"}}"#, "damaged"),
        (r#"{"_id":{"$numberLong":"1","n":2}}"#, "damaged"),
        (r#"{"_id":{"$date":"yesterday"}}"#, "damaged"),
        (r#"{"_id":1e999}"#, "damaged"),
        (&deep, "100 levels"),
    ] {
        check(format!("{document}\n{{\"_id\":9}}"), &[]).fails("f:1:").says(cause);
        check(format!("{{\"_id\":9}}\n{document}"), &[]).fails("f:2:").says(cause);
    }
}

#[test]
fn the_largest_document_fits() {
    let document = format!("{{\"blob\":\"{}\",\"_id\":7}}\n7", "A".repeat((16 << 20) / 3 * 4));
    check(document, &[]).finds("7\tf:1\tf:2");
}
