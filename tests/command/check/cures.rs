//! Each cure that an error can name is run, and must lead to the right answer. The cures that need
//! another program are tested in `tests/servers`.

use std::fs;

use bson3::doc;

use super::containers::{bson, gzip};
use super::{A, B, OID, Outcome, TestDir};

/// Runs `args`, which must fail with an error that names `cure`, and then runs them with it.
#[track_caller]
fn follow(test_dir: &TestDir, args: &str, cure: &str) -> Outcome {
    let words = |text: &str| Vec::from_iter(text.split_whitespace().map(String::from));
    let run = |words: Vec<String>| test_dir.check(&Vec::from_iter(words.iter().map(|it| &**it)));
    let refusal = run(words(args));
    let is_end = |rest: &str| rest.starts_with(['\n', ')', ',', ';']) || rest.starts_with(" to ");
    assert!(refusal.fails("").err.split(cure).skip(1).any(is_end), "no {cure:?} in {refusal:?}");
    run([words(cure), words(args)].concat())
}

/// The content of a file, the options, the cure, and the lines of the one duplicate.
fn assert_cured(cases: &[(&str, &str, &str, [u32; 2])]) {
    for (content, options, cure, [first, second]) in cases {
        let test_dir = TestDir::new().file("f", content.replace('@', A).replace('%', B));
        let outcome = follow(&test_dir, &format!("{options} f"), cure);
        let places = outcome.out.split_once('\t').map(|(_, places)| places);
        assert_eq!(places, Some(&*format!("f:{first}\tf:{second}\n")), "{content}\n{outcome:?}");
    }
}

#[test]
fn the_field_that_is_suggested_holds_the_rows() {
    assert_cured(&[
        // A lone document is a wrapper, even if it has an ID of its own.
        (
            "{\"id\":\"all\",\"items\":[\n{\"id\":\"a/1\"},\n{\"id\":\"a/1\"}]}",
            "",
            "--field items.id",
            [2, 3],
        ),
        (
            "{\"id\":%,\"messages\":[\n{\"id\":@},\n{\"id\":@}]}",
            "--column key",
            "--field messages.id",
            [2, 3],
        ),
        (
            "{\"hits\":{\"hits\":[\n{\"_id\":\"@\"},\n{\"_id\":\"@\"}]}}",
            "",
            "--field hits.hits._id",
            [2, 3],
        ),
        (
            "{\"data\":{\"edges\":[\n{\"node\":{\"id\":7}},\n{\"node\":{\"id\":7}}]}}",
            "",
            "--field data.edges.node.id",
            [2, 3],
        ),
        (
            "{\"users\":[{\"id\":1}],\"posts\":[\n{\"id\":7,\"tags\":[{\"id\":1},{\"id\":2},{\"id\":3}]},\n{\"id\":7}]}",
            "",
            "--field posts.id",
            [2, 3],
        ),
        (
            "{\"log\":[{\"id\":7},\n{\"event\":1},\n{\"id\":7}]}",
            "",
            "--field log.id --allow missing",
            [1, 3],
        ),
        // One of many is a row, even if it has an array with IDs.
        (
            "{\"id\":@,\"items\":[{\"id\":1},{\"id\":1}]}\n{\"id\":@,\"items\":[]}",
            "",
            "--field id",
            [1, 2],
        ),
        ("{\"id\":1,\"id_str\":\"@\"}\n{\"id\":2,\"id_str\":\"@\"}", "", "--field id_str", [1, 2]),
        ("{\"data\":[{\"id\":7}]}\n{\"data\":[{\"id\":7}]}", "", "--field data.id", [1, 2]),
        ("{\"$type\":\"User\",\"id\":7}\n{\"$type\":\"User\",\"id\":7}", "", "--field id", [1, 2]),
        (
            "{\"Item\":{\"id\":{\"N\":\"@\"}}}\n{\"Item\":{\"id\":{\"N\":\"@\"}}}",
            "",
            "--field Item.id.N",
            [1, 2],
        ),
        (
            "{\"Items\":[{\"id\":{\"S\":\"a\"}},\n{\"id\":{\"S\":\"a\"}}]}",
            "",
            "--field Items.id.S",
            [1, 2],
        ),
    ]);
}

#[test]
fn a_field_that_is_a_wrapped_value_gets_its_whole_path() {
    let test_dir = TestDir::new().file("f", "{\"id\":{\"N\":\"7\"}}\n".repeat(2));
    test_dir.check(&["--field", "id", "f"]).fails("f:1:").says("give --field id.N\n");
    test_dir.check(&["--field", "id.N", "f"]).finds("7\tf:1\tf:2");
}

#[test]
fn a_frame_from_pandas_is_read_once_it_is_written_as_records() {
    let test_dir = (TestDir::new().file("columns", r#"{"id":{"0":7,"1":7}}"#))
        .file("records", r#"[{"id":7},{"id":7}]"#);
    test_dir.check(&["--field", "id", "columns"]).fails("columns:1:").says("orient=\"records\"");
    test_dir.check(&["--field", "id", "records"]).says("1 duplicate");
}

#[test]
fn the_id_of_a_lone_wrapper_is_no_answer() {
    let wrapper = "{\"id\":1,\"items\":[\n{\"id\":7},\n{\"id\":7}]}";
    assert_cured(&[(wrapper, "--column id", "--field items.id", [2, 3])]);
    TestDir::new()
        .file("f", format!("{wrapper}{{\"id\":2}}"))
        .check(&["--field", "id", "f"])
        .is_clean();
}

#[test]
fn no_field_is_suggested_that_would_pass_without_comparing_the_rows() {
    for keyed in [r#"{"1":{"id":7},"2":{"id":7}}"#, r#"{"ann":{"id":7},"bo":{"id":7}}"#] {
        let outcome = TestDir::new().file("f", keyed).check(&["f"]);
        assert!(!outcome.fails("f:1:").err.contains("give --field"), "{outcome:?}");
    }
    // With several files, each may be one row.
    let order = r#"{"id":7,"items":[{"id":1}]}"#;
    let test_dir = TestDir::new().file("a", order).file("b", order);
    follow(&test_dir, "a b", "--field items.id").finds("1\ta:1\tb:1");
    follow(&test_dir, "a b", "--field id").finds("7\ta:1\tb:1");
}

#[test]
fn a_risk_that_is_named_can_be_allowed() {
    let rounded = "10026154873925100\n10026154873925100\n10026154873925300\n10026154873925500\n10026154873926100";
    assert_cured(&[
        (rounded, "", "--allow rounded", [1, 2]),
        (
            "{\"_id\":9007199254740992.0}\n{\"_id\":9007199254740993.0}",
            "",
            "--allow rounded",
            [1, 2],
        ),
        ("{\"_id\":7}\n{\"id\":8}\n{\"_id\":7}", "", "--allow missing", [1, 3]),
        ("{\"id\":8}\n{\"_id\":7}\n{\"_id\":7}", "", "--allow missing", [2, 3]),
        ("{\"id\":7}\n{\"_id\":7}", "--column id", "--allow missing", [1, 2]),
        ("{\"_id\":7,\"id\":1}\n{\"_id\":7}", "--column id", "--field _id", [1, 2]),
        ("id,n\nab12,a\n1234,b\nab12,c", "--column id", "--allow mixed", [2, 4]),
        ("id,n\n1234,a\nab12,b\n1234,c", "--column id", "--allow mixed", [2, 4]),
        ("id,n\njohn_1985,a\n\"o\"\"b\",b\n\"o\"\"b\",c", "--column id", "--allow mixed", [3, 4]),
        (
            "id,n\n1234567890123456,a\n12345678901234ab,b\n12345678901234ab,c",
            "--column id",
            "--allow mixed",
            [3, 4],
        ),
        ("ann,1\nbo,2\nann,3", "--column 1", "--allow mixed", [1, 3]),
        ("userId,n\nann,1\nann,2\nuserId,n", "--column 1", "--allow mixed", [2, 3]),
        ("david\nbo\ndavid", "", "--column 1 --allow mixed", [1, 3]),
        ("id\n1234\nab12\nab12", "", "--column 1 --allow mixed", [3, 4]),
        ("12ab,a\n12ab,b", "--column 1", "--allow mixed", [1, 2]),
        ("id\nhttp://a.example/@\nhttp://a.example/@", "--column id", "--allow mixed", [2, 3]),
    ]);
    let test_dir = TestDir::new().file("ids", "7\n7").file("failed", "").file("header", "id");
    follow(&test_dir, "ids failed", "--allow empty").finds("7\tids:1\tids:2");
    follow(&test_dir, "header", "--allow empty").is_clean();
    let test_dir = TestDir::new().file("a", "{\"id\":\"x\"}\n".repeat(2)).file("b", "{\"id\":7}");
    follow(&test_dir, "--field id a b", "--allow mixed").finds("\"x\"\ta:1\ta:2");
}

#[test]
fn text_is_no_cure_for_ids_that_are_damaged_or_wrapped() {
    for cell in ["7.0", "1.74161E+18", "NULL", "\"1,741,610,183\""] {
        let outcome = TestDir::new()
            .file("f", format!("id,n\n7,a\n{cell},b"))
            .check(&["--column", "id", "f"]);
        assert!(!outcome.fails("f:3:").err.contains("--allow"), "{outcome:?}");
    }
    for wrapped in [format!("id\nno.{A}"), format!("{{\"id\":\"http://a.example/{OID}\"}}")] {
        let test_dir = TestDir::new().file("a", format!("id\n{A}\n{OID}")).file("b", wrapped);
        let outcome = test_dir.check(&["--column", "id", "--allow", "mixed", "a", "b"]);
        outcome.fails("b:").says("export both in the same spelling\n");
    }
}

#[test]
fn an_option_that_is_named_reads_the_file() {
    assert_cured(&[
        ("id\n1GAVH7G7W0W01\n1GAVH7G7W0W01", "", "--format base32", [2, 3]),
        ("id\nU_24ealwjA6j3\nU_24ealwjA6j3", "", "--format base62", [2, 3]),
        ("182b713c0fc07001\n182B713C0FC07001", "", "--format hex", [1, 2]),
        ("Orders\n2024 in all\n@\n@", "", "--skip 2", [3, 4]),
        ("7,a;b\n7,c", "--column 1", "--separator comma", [1, 2]),
        ("2024 orders\n@,a\n@,b", "--column 1", "--skip 1", [2, 3]),
        ("Orders, from % on\n@\n@", "", "--skip 1", [2, 3]),
        ("\"status_id\"\n\"x@\"\n\"x@\"", "", "--column 1", [2, 3]),
        ("id,n\n7,\"a\n7,b\n", "--column id", "--quotes none", [2, 3]),
        ("id,n\n7,\"a\n7,b\n8,\"c\"", "--column id", "--quotes none", [2, 3]),
        ("id,n\n@,\"a\n@,b\"", "--column id", "--quotes none", [2, 3]),
        ("id,n\n@,\"a\n@,b\"\n@,c", "--column id", "--quotes csv", [2, 4]),
    ]);
    let test_dir = TestDir::new().file("hosts", "db1 and db2\nlocalhost\nlocalhost");
    follow(&test_dir, "--hosts hosts", "--skip 1").says("1 clash");
}

#[test]
fn backslashes_are_pointed_out_wherever_they_break_a_row() {
    let cure = "--quotes backslash";
    assert_cured(&[
        // Spark.
        (
            "id,n,m\n@,\"a \\\" b, c\",1\n@,d\\,2\n%,e,f\\\n7,\"\\\\\",3",
            "--column id",
            cure,
            [2, 3],
        ),
        ("id,n\n@,\"12\\\"\"\n@,b", "--column id", cure, [2, 3]),
        ("id,n\n7,\"12\\\"\"\n7,b", "--column id", cure, [2, 3]),
        ("id\tn\n7\t\"a\\\"\tb\"\n7\t\"c\"", "--column id", cure, [2, 3]),
        // MySQL, with and without quotes.
        ("7,\"a\\\"\\\nb\",\\N\n7,\"c\",\\N", "--column 1", cure, [1, 3]),
        ("8,a,1\n6,b\\,c,2\n7,\"d,3\n8,e\",4", "--column 1", cure, [1, 4]),
        ("7,a,1\n7,b\\,c,2", "--column 1", cure, [1, 2]),
        ("7\ta\n8\tb\\\tc\n7\t\"Best\" chair", "--column 1", cure, [1, 3]),
        ("7\ta\\\nb\n7\t\"c", "--column 1", cure, [1, 3]),
        ("7\ta\t1\n8\tb\\\n\\\nc\t2\n7\t\\\\\t3", "--column 1", cure, [1, 5]),
    ]);
}

#[test]
fn a_cure_that_the_user_fills_in_works() {
    let test_dir =
        TestDir::new().file("table", "id,id\n7,1\n7,2").file("list", format!("{A}\n{A}"));
    test_dir.check(&["table"]).fails("table:2:").says("for a table, give --column");
    test_dir.check(&["--column", "id", "table"]).fails("table:1:").says("give a number");
    test_dir.check(&["--column", "1", "table"]).finds("7\ttable:2\ttable:3");
    test_dir.check(&["--skip", "1", "list"]).fails("list:1:").says("without --skip");
    test_dir.check(&["list"]).says("1 duplicate");

    let test_dir = TestDir::new().file("a", "{\"key\":7}").file("b", "[{\"key\":7}]");
    test_dir.check(&["a", "b"]).fails("a:1:").says("name the field that holds the ID with --field");
    test_dir.check(&["--field", "key", "a", "b"]).finds("7\ta:1\tb:1");
}

#[test]
fn files_that_have_no_partner_can_be_given_one() {
    let test_dir = TestDir::new().file("d/eu.users.json", "7").file("d/us.users.json", "7");
    test_dir.check(&["--per-name", "d"]).fails("no two files").says("leave it out");
    test_dir.check(&["d"]).says("1 duplicate");
    for source in ["eu", "us"] {
        fs::create_dir(test_dir.path(source)).unwrap();
        let exported = test_dir.path(&format!("d/{source}.users.json"));
        fs::rename(exported, test_dir.path(source).join("users.json")).unwrap();
    }
    test_dir.check(&["--per-name", "eu", "us"]).says("1 duplicate");
}

const PLAIN: &str = r#"{"indexes":[],"type":"collection"}"#;

#[test]
fn a_dump_that_is_not_whole_has_no_answer() {
    let dump = || {
        let users = bson(&[doc! { "_id": 1 }, doc! { "_id": 1 }]);
        (TestDir::new().file("d/users.bson", users).file("d/users.metadata.json", PLAIN))
            .file("d/orders.metadata.json.gz", gzip(PLAIN))
    };
    for test_dir in [dump(), dump().file("d/orders.bson", ""), dump().file("d/orders.bson.gz", "")]
    {
        test_dir.check(&["d"]).fails("d").says("orders.bson");
        follow(&test_dir, "d", "--allow empty").says("1 duplicate among 2 IDs");
    }
    follow(&TestDir::new().file("d/a", "7").file("d/b.csv.gz", ""), "d", "--allow empty")
        .is_clean();
    let with_oplog =
        dump().file("d/orders.bson.gz", gzip("")).file("d/oplog.bson", bson(&[doc! {}]));
    follow(&with_oplog, "d", "--allow oplog").says("1 duplicate among 2 IDs");

    // A view has no data, and a time series has its data under another name.
    let whole = (dump().file("d/orders.bson.gz", gzip("")))
        .file("d/recent.metadata.json", r#"{"indexes":[],"type":"view"}"#)
        .file("d/load.metadata.json", r#"{"indexes":[],"type":"timeseries"}"#)
        .file("d/system.buckets.load.bson", bson(&[doc! { "_id": 2 }]));
    whole.check(&["d"]).says("1 duplicate among 3 IDs");
}

#[test]
fn strings_under_a_collation_have_no_answer() {
    let dumps = |locale: &str, id: bson3::Bson| {
        let collated =
            format!(r#"{{"indexes":[],"options":{{"collation":{{"locale":"{locale}"}}}}}}"#);
        (TestDir::new().file("eu/users.bson", bson(&[doc! { "_id": 1 }])))
            .file("eu/users.metadata.json.gz", gzip(collated))
            .file("us/users.bson", bson(&[doc! { "_id": id }]))
            .file("us/users.metadata.json", PLAIN)
            .file("us/tags.bson", bson(&[doc! { "_id": "new" }]))
    };
    for id in ["Ann".into(), OID.into(), doc! { "n": 1, "name": "Ann" }.into()] {
        let test_dir = dumps("en", id);
        for args in ["--per-name eu us", "eu/users.bson us/users.bson"] {
            follow(&test_dir, args, "--allow collation").is_clean();
        }
    }
    dumps("en", doc! { "a": 1, "b": 2 }.into()).check(&["eu", "us"]).is_clean();
    dumps("simple", "Ann".into()).check(&["eu", "us"]).is_clean();
}

#[test]
fn more_memory_reads_a_larger_document() {
    let item = format!("{{\"id\":7,\"text\":\"{}\"}}", "x".repeat(17 << 20));
    let test_dir = TestDir::new().file("f", format!("{{\"all\":[\n{item},\n{item}]}}"));
    let run = |memory| test_dir.check(&["--field", "all.id", "--memory", memory, "f"]);
    run("64MiB").fails("f:1:").says("raise --memory to four times its size");
    run("137MiB").finds("7\tf:2\tf:3");
}
