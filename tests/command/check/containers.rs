//! Tests of `check` on BSON, on gzip, and on the formats that it only names.

use std::io::Write;

use bson3::{Bson, Document, doc};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::{A, OID, TestDir, check};

pub(crate) fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

pub(crate) fn bson(documents: &[Document]) -> Vec<u8> {
    documents.iter().flat_map(|document| document.to_vec().unwrap()).collect()
}

#[test]
fn a_dump_equals_its_export() {
    let bytes = bson3::Binary { subtype: bson3::spec::BinarySubtype::Uuid, bytes: vec![0; 16] };
    let pairs: [(Bson, String); 8] = [
        (bson3::oid::ObjectId::parse_str(OID).unwrap().into(), format!(r#"{{"$oid":"{OID}"}}"#)),
        (A.parse::<i64>().unwrap().into(), A.into()),
        (0.1.into(), "0.1".into()),
        ("7.00".parse::<bson3::Decimal128>().unwrap().into(), "7".into()),
        ("a\n\"".into(), r#""a\n\"""#.into()),
        (bson3::DateTime::from_millis(1000).into(), r#"{"$date":1000}"#.into()),
        (bytes.into(), r#"{"$uuid":"00000000-0000-0000-0000-000000000000"}"#.into()),
        (doc! { "b": [1, true], "a": null }.into(), r#"{"b":[1,true],"a":null}"#.into()),
    ];
    let dump = pairs.each_ref().map(|(id, _)| doc! { "n": "x", "_id": id });
    let export = pairs.map(|(_, id)| format!("{{\"_id\":{id}}}\n")).concat();
    let outcome = TestDir::new().file("a", bson(&dump)).file("b", export).check(&["a", "b"]);
    outcome.says("8 duplicates among 16 IDs");
    assert!((1..=8).all(|n| outcome.out.contains(&format!("\ta:{n}\tb:{n}\n"))), "{outcome:?}");
}

#[test]
fn a_dump_directory_is_read_without_its_own_records() {
    let orders = bson(&[doc! { "_id": 1, "items": [{ "sku": 5 }, { "sku": 6 }] }]);
    let test_dir = TestDir::new()
        .file("dump/prelude.json", r#"{"ServerVersion":"8.0.0"}"#)
        .file("dump/oplog.bson", gzip(""))
        .file("dump/eu/empty.bson", "")
        .file("dump/eu/orders.bson", &orders)
        .file("dump/eu/orders.metadata.json", r#"{"indexes":[]}"#)
        .file("dump/us/orders.bson.gz", gzip(&orders))
        .file("dump/us/orders.metadata.json.gz", gzip(r#"{"indexes":[]}"#));
    test_dir.check(&["dump"]).says("1 duplicate among 2 IDs").says("mongodump's own files");
    test_dir.check(&["--field", "items.sku", "dump"]).says("2 duplicates among 4 IDs");
}

#[test]
fn a_first_document_whose_length_looks_like_a_mark_is_still_bson() {
    for len in [0x8b1f, 0xfeff, 0x37, 0x0a_0037] {
        let dump = bson(&[doc! { "_id": 7, "n": "x".repeat(len - 22) }, doc! { "_id": 7 }]);
        assert_eq!(dump[..4], (len as u32).to_le_bytes());
        check(dump, &[]).finds("7\tf:1\tf:2");
    }
}

#[test]
fn a_damaged_dump_is_an_error() {
    let dump = bson(&[doc! { "_id": 1 }, doc! { "_id": 2, "n": "x" }]);
    for len in 15..dump.len() {
        check(&dump[..len], &[]).fails("f:2: the BSON is cut short");
    }
    check([&dump[..], &[0xff; 4]].concat(), &[]).fails("f:3:").says("16 MiB");
    let mut wrong_type = dump.clone();
    wrong_type[18] = 0x55;
    check(wrong_type, &[]).fails("f:2: the BSON is damaged");
}

#[test]
fn gzip_holds_any_text_in_any_number_of_parts() {
    let utf16 = Vec::from_iter("\u{feff}id\r\n7\r\n7".encode_utf16().flat_map(u16::to_le_bytes));
    check(gzip(utf16), &[]).finds("7\tf:2\tf:3");
    check([gzip("7\n8\n"), gzip("7")].concat(), &[]).finds("7\tf:1\tf:3");
    let whole = gzip("7\n8\n");
    check(&whole[..whole.len() - 1], &[]).fails("f:1:").says("gzip data is damaged or cut short");
}

#[test]
fn other_formats_are_named_with_the_way_out() {
    let tar = [&[b'a'; 100][..], &[0; 157], b"ustar\0"].concat();
    for (bytes, name, way) in [
        (&b"PK\x03\x04\x14\0\0\0ids.txt"[..], "zip archive", "unzip"),
        (b"PK\x03\x04\x14\0\0\0[Content_Types].xml", "spreadsheet", "CSV"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "spreadsheet", "CSV"),
        (b"<?xml version=\"1.0\"?>\n<Workbook>7</Workbook>", "spreadsheet", "CSV"),
        (b"SQLite format 3\0\x10\0", "SQLite", "SELECT"),
        (b"PAR1\x15\x04\x15\0", "Parquet", "duckdb"),
        (b"PGDMP\x01\x0e\0", "SQL dump", "SELECT"),
        (b"--\n-- MySQL dump 10.13\n/*!40101 SET NAMES utf8 */;", "SQL dump", "SELECT"),
        (b"INSERT INTO t VALUES (1741610183685074945);", "SQL dump", "SELECT"),
        (b"COPY t (id) FROM stdin;\n7\n\\.\n", "SQL dump", "SELECT"),
        (&gzip(tar), "tar archive", "unpack"),
        (&gzip(gzip("7")), "gzip inside gzip", "gunzip"),
    ] {
        for options in [&[][..], &["--column", "1"]] {
            check(bytes, options).fails("f:").says(name).says(way);
        }
    }
}
