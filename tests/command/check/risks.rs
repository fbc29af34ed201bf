//! What could make the answer wrong is an error, and its advice works.

use super::containers::{bson, gzip};
use super::{A, B, OID, TestDir, check};

#[test]
fn a_failed_export_is_not_an_empty_table() {
    for failed in ["", "\n", "[]", "psql: error: connection refused", "ERROR 1045 Access denied"] {
        let test_dir = TestDir::new().file("d/ids", A).file("d/failed", gzip(failed));
        test_dir.check(&["d/ids", "d/failed"]).fails("d/failed:").says("--allow empty");
        test_dir.check(&["--allow", "empty", "d/ids", "d/failed"]).is_clean();
        test_dir.check(&["d"]).is_clean().says("an empty file").says("in 2 files");
    }
    let test_dir = TestDir::new().file("ids", A).file("header", " id\n----\n(0 rows)");
    test_dir.check(&["ids", "header"]).is_clean();
    test_dir.check(&["ids", "-"]).fails("(standard input):").says("--allow empty");
    check("", &["--allow", "empty,mixed"]).is_clean().says("among 0 IDs");
}

#[test]
fn a_document_must_have_the_field() {
    for (lacking, field) in [(r#"{"ID":7}"#, "id"), (r#"{"id":null}"#, "id"), (r#"{"n":7}"#, "_id")]
    {
        let documents = format!("{{\"{field}\":7}}\n{lacking}");
        check(&documents, &["--field", field]).fails("f:2:").says("--allow missing");
        check(&documents, &["--field", field, "--allow", "missing"]).is_clean().says("among 1 ID");
    }
}

#[test]
fn values_that_spell_no_id_may_be_a_spelling_that_is_not_known() {
    let code = "AX8i4nmwfMOYxNwMDAc5jw==";
    let test_dir = TestDir::new()
        .file("a.json", format!("{{\"_id\":\"{code}\",\"id\":\"{code}\"}}"))
        .file("b.csv", format!("id,n\n{code},1"))
        .file("c.csv", format!("id,n\n{A},1"))
        .file("d.csv", format!("id,n\n{code},1\n{B},1"));
    test_dir.check(&["--column", "id", "a.json", "c.csv"]).fails("a.json:1:").says("--allow mixed");
    test_dir.check(&["--column", "id", "b.csv", "c.csv"]).fails("b.csv:2:").says("--allow mixed");
    let allowed = ["--column", "id", "--allow", "mixed"];
    test_dir
        .check(&[&allowed[..], &["a.json", "b.csv", "c.csv"]].concat())
        .finds(&format!("\"{code}\"\ta.json:1\tb.csv:2"));
    // Among IDs, such a cell is a damaged one.
    test_dir.check(&[&allowed[..], &["d.csv"]].concat()).fails("d.csv:2:");
    test_dir.check(&["--column", "id", "a.json"]).is_clean();
    test_dir.check(&["--column", "id", "--field", "_id", "a.json", "c.csv"]).is_clean();
    let test_dir = test_dir.file("more/c.csv", format!("id,n\n{B},1"));
    test_dir.check(&["--column", "id", "--per-name", "a.json", "c.csv", "more"]).is_clean();
}

#[test]
fn an_oplog_holds_rows_that_the_dump_lacks() {
    let test_dir = TestDir::new()
        .file("dump/oplog.bson.gz", gzip(bson(&[bson3::doc! { "op": "i", "o": { "_id": 1 } }])))
        .file("dump/db/oplog.bson", bson(&[bson3::doc! { "_id": 1 }]))
        .file("dump/db/oplog.metadata.json", "{}");
    test_dir.check(&["dump"]).fails("dump").says("oplog.bson.gz").says("--allow oplog");
    test_dir.check(&["--allow", "oplog", "dump"]).is_clean().says("among 1 ID");
}

#[test]
fn skipping_never_drops_an_id() {
    for (first, options) in [
        (A.into(), &[][..]),
        (format!("post_{OID}"), &[]),
        (format!("{{\"_id\":\"{OID}\"}}"), &[]),
        (format!("x,{A}"), &["--column", "2"]),
    ] {
        check(format!("{first}\n{first}"), &[options, &["--skip", "1"]].concat())
            .fails("f:1: --skip");
    }
    check(format!("Log ID: {OID}\n20240131\n7"), &["--skip", "2"]).says("among 1 ID");
}

#[test]
fn no_part_of_a_secret_is_printed() {
    let key = "1:000102030405060708090a0b0c0d0e0f";
    for text in [
        format!("COREFLAKE_KEYS={key}"),
        format!("# old keys\n# {key}\n7"),
        "id,n\nPASSWORD=a,0a0b0c0d".into(),
        format!("{{\"_id\":\"{key}\"}}\n{{\"_id\":\"{key}\"}}"),
    ] {
        for options in [&[][..], &["--column", "2"], &["--json"]] {
            let outcome = TestDir::new().file("d/.env", &text).check(&[options, &["d"]].concat());
            assert!(!format!("{outcome:?}").contains("0a0b0c0d"), "{outcome:?}");
        }
    }
}
