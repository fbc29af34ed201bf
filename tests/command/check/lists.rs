//! Tests of `check` on files with one ID per line.

use std::collections::BTreeMap;

use super::{A, B, OID, TestDir, check};

#[test]
fn distinct_ids_pass_with_a_count() {
    assert_eq!(
        check(format!("{A}\n{B}\n"), &[]).is_clean().err,
        "0 duplicates among 2 IDs in 1 file\n"
    );
}

#[test]
fn every_place_of_every_duplicate_is_reported_in_order() {
    let (mut test_dir, mut places) = (TestDir::new(), BTreeMap::<u64, String>::new());
    for file in 0..3 {
        let ids: Vec<u64> = (0..3000).map(|n| (n + file * 3000) * 2_654_435_761 % 7001).collect();
        for (id, line) in ids.iter().zip(1..) {
            *places.entry(*id).or_default() += &format!("\tf{file}:{line}");
        }
        let text: String = ids.iter().map(|id| format!("{id}\n")).collect();
        test_dir = test_dir.file(&format!("f{file}"), text);
    }
    places.retain(|_, places| places.matches('\t').count() > 1);
    let expected: Vec<_> = places.iter().map(|(id, places)| format!("{id}{places}")).collect();
    test_dir
        .check(&["f0", "f1", "f2"])
        .finds(&expected.join("\n"))
        .says("1999 duplicates among 9000");
}

#[test]
fn encodings_and_line_ends_keep_the_line_numbers() {
    for end in ["\n", "\r\n", "\r"] {
        for mark in ["", "\u{feff}"] {
            let text = format!("{mark}Bestellungen für März{end}{A}{end}{end} \t{end}{B}{end}{A}");
            let units = || text.encode_utf16();
            let little = units().flat_map(u16::to_le_bytes).collect();
            let big = units().flat_map(u16::to_be_bytes).collect();
            for (bytes, label) in
                [(text.as_bytes().to_vec(), "utf-8"), (little, "utf-16le"), (big, "utf-16be")]
            {
                // A byte order mark counts for more than the option.
                let label = if mark.is_empty() { label } else { "latin1" };
                check(bytes, &["--encoding", label])
                    .finds(&format!("{A}\tf:2\tf:6"))
                    .says("für März\" at f:1");
            }
        }
    }
}

#[test]
fn an_error_that_bytes_may_have_caused_names_the_option() {
    for (bytes, label, options) in [
        (&b"M\xe4rz\n7\xa0\n7"[..], "windows-1252", &[][..]),
        (b"\n\x007\x00\n\x007\x00", "utf-16le", &[]),
        (b"n;\xea\xee\xe4\na;7\nb;7", "windows-1251", &["--column", "код"]),
        (b"id|n\n7|\x83\x7c\n7|a", "shift_jis", &["--column", "id"]),
    ] {
        check(bytes, options).fails("f:").says("--encoding");
        check(bytes, &[options, &["--encoding", label]].concat()).finds("7\tf:2\tf:3");
    }
    check(b"{\"_id\":\"M\xe4rz\"}", &[]).fails("f:1:").says("--encoding");
    check(b"id,\xe4\n7,\xe4\n7,\xf6", &["--column", "id"]).finds("7\tf:2\tf:3").says("1 clash");
}

#[test]
fn a_crlf_across_two_reads_is_one_line_end() {
    check(format!("7\r\n{}7", "\r\n".repeat(50_000)), &[]).finds("7\tf:1\tf:50002");
}

#[test]
fn wrappings_come_off() {
    let upper = OID.to_uppercase();
    let snowflakes = [
        "\"@\"",
        "'@'",
        " @\t",
        "“@”",
        "=\"@\"",
        "\"@\",",
        "| @ |",
        "NumberLong(\"@\")",
        "\u{feff}@",
    ];
    for wrapping in snowflakes {
        check(format!("{A}\n{}", wrapping.replace('@', A)), &[]).finds(&format!("{A}\tf:1\tf:2"));
    }
    for wrapping in
        ["@", "ObjectId(\"@\")", "new ObjectId('@'),", "OBJECTID(@)", "\"ObjectId(\"\"@\"\")\""]
    {
        let list = format!("{}\n{OID}", wrapping.replace('@', &upper));
        check(list, &[]).finds(&format!("{OID}\tf:1\tf:2"));
    }
}

#[test]
fn only_two_different_prefixes_keep_the_same_bits_apart() {
    let (uuid, ulid) = ("017f22e2-79b0-7cc3-98c4-dc0c0c07398f", "01FWHE4YDGFK1SHH6W1G60EECF");
    for id in ["5", "18446744073709551615", OID, uuid, ulid] {
        check(format!("USER_{id}\nORDER_{id}\nLINE_ITEM_{id}\nuser_{id}"), &[])
            .finds(&format!("USER_{id}\tf:1\tf:4"));
        check(format!("USER_{id}\nORDER_{id}\n{id}"), &[])
            .finds(&format!("USER_{id}\tf:1\tf:2\tf:3"));
    }
    check(format!("5\n-5\n{:024}\n{:032}", 5, 5), &[]).is_clean();
}

#[test]
fn bytes_are_read_as_shells_print_them() {
    for (id, hex) in [(A, "182b713c0fc00000"), (OID, OID)] {
        for literal in ["0x@", "X'@'", "x'@'", "\\x@"] {
            let literal = literal.replace('@', &hex.to_uppercase());
            check(format!("{literal}\n{id}"), &[]).finds(&format!("{id}\tf:1\tf:2"));
        }
    }
}

#[test]
fn other_formats_compare_by_value() {
    let hex = "id\n182B713C0FC07001\n182b713c0fc07001";
    check(hex, &["--format", "hex"]).finds("182b713c0fc07001\tf:2\tf:3");
    let base32 = "U_1GAVH7G7W0W01\nU_1gavh7g7wOwol";
    check(base32, &["--format", "base32"]).finds("U_1GAVH7G7W0W01\tf:1\tf:2");
    check("24ealwjA6j3\n24ealwja6j3", &["--format", "base62"]).is_clean();
    check("xealwjAbjc\n24ealwjA6j3", &["--format", "base62"]).fails("f:1:");
    check(hex, &[]).fails("f:2:");
}

#[test]
fn titles_are_skipped_and_named() {
    for title in [
        "id",
        "_id",
        "\"order_id\"",
        "ObjectId",
        "Column1",
        "# ids",
        "Orders 2024",
        "订单",
        "Exported 2024-01-31T09:30:00Z from shard 3",
    ] {
        let outcome = check(format!("{title}\n\nID\n{A}\n{A}"), &[]);
        outcome.finds(&format!("{A}\tf:4\tf:5")).says(&format!("skipped {title:?} at f:1\n"));
    }
}

#[test]
fn what_database_shells_print_is_read() {
    check(" id\n----\n  7\n  7\n(2 rows)\n", &[]).finds("7\tf:3\tf:4").says("\"(2 rows)\" at f:5");
    check("+----+\n| id |\n+----+\n|  7 |\n|  7 |\n+----+\n", &[]).finds("7\tf:4\tf:5");
    check("```text\n7\n7\n```", &[]).finds("7\tf:2\tf:3");
    check("[\n  \"7\",\n  7\n]\n", &[]).finds("7\tf:2\tf:3");
}

#[test]
fn only_a_known_header_may_follow_an_id() {
    check("id\n7\n\u{feff}id\n7", &[]).finds("7\tf:2\tf:4").says("at f:1 and 1 other place");
    check("id\n7\nkey\n8", &[]).fails("f:3:");
}

#[test]
fn a_damaged_id_is_an_error_on_any_line() {
    for damaged in [
        "174161018368504627x",
        "x741610183685046272",
        "1741610183 685046272",
        "1,741,610",
        "ID: 1741610183685046272",
        "ID 1741-6101-8368-5046",
        "1.74161E+18",
        "ID 1.7E+18",
        "-0",
        "-9223372036854775809",
        "18446744073709551616",
        "0x56e1",
        "X'56e1'",
        "007",
        "7.0",
        "x12",
        "１７４１",
        "\"7",
        "7'",
        "7,alice",
        "USER_12x",
        "USER_",
        "USER_1 2",
        "USER-17",
        "56e1fc72e0c917e9c471416",
        "g6e1fc72e0c917e9c4714161",
        "abcdefabcdefabcdefabcdeg",
        "ObjectId(\"7\")",
        "ObjectId(\"",
        "ObjectId()",
        "\\x",
        "NULL",
        "\\N",
        "#N/A",
        "#VALUE!",
        "########",
        "-",
        "f47ac10b-58cc-4372-a567-0e02b2c3d47",
        "id\0",
    ] {
        check(format!("{damaged}\n{A}\n"), &[]).fails("f:1:");
        check(format!("id\n{damaged}\n{A}\n"), &[]).fails("f:2:");
        check(format!("{A}\n\n{damaged}"), &[]).fails("f:3:");
    }
}

#[test]
fn errors_name_the_cause_and_the_cure() {
    check("1.74161E+18", &[]).fails("f:1:").says("digits were lost");
    check(&OID[1..], &[]).fails("f:1:").says("24 hex digits, but its length is 23");
    check("id,name\n7,alice", &[]).fails("f:2:").says("--column");
    check("2024 orders\n7", &[]).fails("f:1:").says("--skip");
    check("2024 orders\n7", &["--skip", "1"]).is_clean().says("skipped \"2024 orders\" at f:1");
}

#[test]
fn text_that_is_cut_or_binary_is_refused() {
    check(b"\xff\xfe7\x00\n\x008", &[]).fails("f:2:");
    check(b"\xff\xfe\x00\x007\x00\x00\x00", &[]).fails("f:1:");
    check(b"\x7fELF\x02\x01\x00\x00", &[]).fails("f:1:").says("if this is text");
}

#[test]
fn words_alone_are_not_a_clean_answer() {
    check("id\n", &[]).fails("found no ID");
    let test_dir =
        TestDir::new().file("ids", A).file("empty", "id\n").file("names", "alice\nbob\n");
    test_dir.check(&["ids", "empty"]).is_clean();
    test_dir.check(&["ids", "names"]).fails("names:1:");
}
