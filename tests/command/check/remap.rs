//! `check --remap`.

use std::fs::{self, File};

use coreflake::uuid_v7::{Prefix, Ulid, Uuid};
use coreflake::{Layout, ObjectId, Snowflake};

use super::{A, B, OID, Outcome, TestDir};

const SPARE: &[&str] = &["--layout", "twitter", "--node", "1000"];

/// The cells of each row below the header.
fn remap(test_dir: &TestDir, args: &[&str]) -> Vec<Vec<String>> {
    let outcome = test_dir.check(&[&["--remap", "remap.csv"], args].concat());
    assert!(matches!(outcome.code, Some(0 | 1)), "{outcome:?}");
    let text = fs::read_to_string(test_dir.path("remap.csv")).unwrap();
    let rows = text.strip_prefix("file,line,action,old,new,class\n").unwrap().lines();
    rows.map(|row| row.split(',').map(String::from).collect()).collect()
}

/// The row for `text`, if two files hold only that.
fn row_for(text: &str, options: &[&str]) -> Vec<String> {
    let test_dir = TestDir::new().file("a", text).file("b", text);
    let [row] = remap(&test_dir, &[options, &["a", "b"]].concat()).try_into().unwrap();
    row
}

fn new_id_for(old: &str, options: &[&str]) -> String {
    let row = row_for(old, options);
    assert!(row[..4] == ["b", "1", "replace", old] && row[4] != old, "{row:?}");
    row[4].clone()
}

#[test]
fn every_later_row_gets_an_id_of_its_own_even_if_it_is_a_copy() {
    let test_dir = (TestDir::new().file("a", "1,Jo\n2,Al\n3,Cy"))
        .file("b", "2,Al\n1,Jo")
        .file("c", "1,Jo\n2,Bo")
        .file("d", "3");
    let files = ["--column", "1", "a", "b", "c", "d"];
    assert_eq!(
        remap(&test_dir, &files),
        [
            ["b", "1", "replace", "2", "6", "clash"],
            ["b", "2", "replace", "1", "4", "copy"],
            ["c", "1", "replace", "1", "5", "copy"],
            ["c", "2", "replace", "2", "7", "clash"],
            ["d", "1", "replace", "3", "8", "unknown"],
        ]
    );
    let test_dir = TestDir::new().file("a", OID).file("b", OID).file("c", OID);
    let rows = remap(&test_dir, &["a", "b", "c"]);
    assert_ne!(rows[0][4], rows[1][4]);
    assert!(remap(&test_dir, &["a"]).is_empty());
}

#[test]
fn what_cannot_be_replaced_safely_is_left_for_review() {
    let ids = [r#""john_1985""#, r#"{"a":1}"#, "-7", r#""ann""#, "18446744073709551615", "5"];
    let documents = String::from_iter(ids.map(|id| format!("{{\"_id\":{id}}}\n")));
    let test_dir = TestDir::new().file("a", &documents).file("b", &documents);
    let rows = remap(&test_dir, &[SPARE, &["a", "b"]].concat());
    let old = ["john_1985", r#""{""a"":1}""#, "'-7", "ann", "18446744073709551615"];
    let expected = old.map(|old| ["review", old, ""]);
    assert_eq!(Vec::from_iter(rows[..5].iter().map(|row| &row[2..5])), expected);
    assert_eq!(rows[5][2], "replace");
    (test_dir.check(&[SPARE, &["--remap", "out", "a", "b"]].concat()))
        .says("6 unknown; 1 row to replace, 5 rows to review\n");
}

#[test]
fn an_id_that_is_twice_in_a_file_is_left_for_review_there() {
    let test_dir = TestDir::new().file("a", "[7, 7]").file("b", "7").file("c", "7\n7");
    let rows = remap(&test_dir, &["a", "b", "c"]);
    let rows = Vec::from_iter(rows.iter().map(|row| row[..5].join(",")));
    assert_eq!(rows, ["a,1,review,7,", "b,1,replace,7,8", "c,1,review,7,", "c,2,review,7,"]);
}

#[test]
fn serial_keys_go_on_from_the_greatest_of_their_table() {
    let keys = |last: u32| String::from_iter((1..=last).map(|key| format!("{key}\n")));
    let test_dir = (TestDir::new().file("eu/orders", keys(5000)).file("us/orders", keys(30_000)))
        .file("eu/users", keys(2))
        .file("us/users", keys(1));
    let rows = remap(&test_dir, &["--per-name", "eu", "us"]);
    let new = Vec::from_iter(rows.iter().map(|row| row[4].parse::<u32>().unwrap()));
    assert_eq!(new, Vec::from_iter((30_001..=35_000).chain([3])));
    // The cure that the error names is the run above.
    (test_dir.check(&[SPARE, &["--remap", "out", "--per-name", "eu", "us"]].concat()))
        .fails("")
        .says("for serial keys, leave out --layout and --node");

    for (others, expected) in [
        ("2147483646", [["replace", "2147483647"], ["review", ""]]),
        ("2147483647", [["review", ""], ["review", ""]]),
        ("john_1985\n-9", [["replace", "3"], ["replace", "4"]]),
        ("user_4", [["replace", "3"], ["replace", "5"]]),
    ] {
        let test_dir = TestDir::new().file("a", keys(2) + others).file("b", keys(2));
        let rows = remap(&test_dir, &["a", "b"]);
        assert_eq!(Vec::from_iter(rows.iter().map(|row| [&row[2], &row[4]])), expected);
    }
}

#[test]
fn both_ids_are_spelt_as_in_the_file() {
    let uuid = "017F22E2-79B0-7CC3-98C4-DC0C0C07398F";
    let digits = uuid.replace('-', "");
    let cell = |text: &str| (format!("id,n\n\"{text}\",a"), text.to_owned());
    let value =
        |json: &str, text: &str| (format!("{{\"id\":{}}}", json.replace('@', text)), text.into());
    for (file, old) in [
        cell(uuid),
        cell(&format!("{{{uuid}}}")),
        cell(&digits),
        cell(&format!("\\x{}", digits.to_lowercase())),
        cell("01fwhe4ydgfk1shh6w1g60eecf"),
        cell(&format!("ObjectId({OID})")),
        cell(&format!("x{A}")),
        cell("0x182B713C0FC00000"),
        value("\"@\"", &OID.to_uppercase()),
        value(r#"{"$uuid":"@"}"#, uuid),
        value(r#"{"$numberLong":"@"}"#, A),
        value(r#"{"$binary":{"base64":"@","subType":"04"}}"#, "AX8i4nmwfMOYxNwMDAc5jw=="),
    ] {
        let row = row_for(&file, &[SPARE, &["--column", "id"]].concat());
        let new = &row[4];
        assert_eq!((&row[3], new.len(), &new[..2]), (&old, old.len(), &old[..2]), "{row:?}");
        for case in [str::to_lowercase, str::to_uppercase] {
            assert!(case(&old) != old || case(new) == *new, "{row:?}");
        }
        let test_dir = TestDir::new().file("a", &file).file("b", file.replace(&old, new));
        test_dir.check(&["--column", "id", "a", "b"]).is_clean();
    }
}

#[cfg(unix)]
#[test]
fn the_file_has_the_permissions_of_any_new_file() {
    let test_dir = TestDir::new().file("f", "7");
    remap(&test_dir, &["f"]);
    let permissions = |name| fs::metadata(test_dir.path(name)).unwrap().permissions();
    assert_eq!(permissions("remap.csv"), permissions("f"));
}

#[test]
fn a_new_id_keeps_the_kind_the_prefix_and_the_time() {
    let new = new_id_for(&format!("post_{OID}"), &[]);
    let [new, old] =
        [new.strip_prefix("post_").unwrap(), OID].map(|it| it.parse::<ObjectId>().unwrap());
    assert_eq!(new.time(), old.time());

    for old in [
        "017f22e2-79b0-7cc3-98c4-dc0c0c07398f",
        "c232ab00-9414-11ec-b3c8-9f6bdeced846",
        "f47ac10b-58cc-4372-a567-0e02b2c3d479",
    ] {
        let facts = |id: Uuid| {
            (id.get_version(), id.get_variant(), id.get_timestamp().map(|it| it.to_unix()))
        };
        assert_eq!(facts(new_id_for(old, &[]).parse().unwrap()), facts(old.parse().unwrap()));
    }
    let ulid: Ulid = "01FWHE4YDGFK1SHH6W1G60EECF".parse().unwrap();
    assert_eq!(new_id_for(&ulid.to_string(), &[]).parse::<Ulid>().unwrap().time(), ulid.time());
    let (prefix, bits) =
        Prefix::split(&new_id_for("user_01fwhe4ydgfk1shh6w1g60eecf", &[])).unwrap();
    assert_eq!((prefix.as_str(), Ulid::from(bits).time()), ("user", ulid.time()));
}

#[test]
fn snowflakes_of_one_tick_count_up_on_the_spare_node() {
    let test_dir = TestDir::new().file("a", format!("{A}\n{B}")).file("b", format!("{A}\n{B}"));
    let decode = |text: &str| Layout::TWITTER.decode(text.parse::<Snowflake>().unwrap());
    let rows = remap(&test_dir, &[SPARE, &["a", "b"]].concat());
    let new =
        rows.iter().map(|row| decode(&row[4])).map(|it| (it.time(), it.node(), it.sequence()));
    assert_eq!(Vec::from_iter(new), [0, 1].map(|sequence| (decode(A).time(), 1000, sequence)));
    assert_eq!(new_id_for("U_1GAVH7G7W0W01", &[SPARE, &["--format", "base32"]].concat()).len(), 15);
}

#[test]
fn new_ids_are_nowhere_in_the_input() {
    let first = new_id_for(OID, &[]);
    let test_dir = TestDir::new().file("a", format!("{OID}\n{first}")).file("b", OID);
    assert_ne!(remap(&test_dir, &["a", "b"])[0][4], first);
    // A serial number is not taken for a node's Snowflake, but this one has the new ID's bits.
    let test_dir = TestDir::new().file("a", "7\n4096000").file("b", "7");
    (test_dir.check(&[SPARE, &["--remap", "out", "a", "b"]].concat()))
        .fails("a new ID is in the input already: give another --node");
    assert_eq!(remap(&test_dir, &["--layout", "twitter", "--node", "999", "a", "b"]).len(), 1);
}

#[test]
fn a_remap_that_cannot_be_right_leaves_the_old_file_and_its_cure_works() {
    for (content, options, cause) in [
        (A.into(), &[][..], "--layout and a spare --node"),
        ("7\n2147483648".into(), &[], "--layout and a spare --node"),
        (format!("{A}\n{B}"), &["--layout", "twitter", "--node", "7"], "a:2: the spare --node has"),
        (A.into(), &["--layout", "js53", "--node", "7"], "not a Snowflake of this --layout"),
    ] {
        let test_dir = TestDir::new().file("a", &content).file("b", &content).file("out", "old");
        test_dir.check(&[options, &["--remap", "out", "a", "b"]].concat()).fails("").says(cause);
        assert_eq!(fs::read(test_dir.path("out")).unwrap(), b"old");
        assert_eq!(fs::read_dir(test_dir.path("")).unwrap().count(), 3);
        assert!(
            remap(&test_dir, &[SPARE, &["a", "b"]].concat()).iter().all(|row| row[2] == "replace")
        );
    }
}

#[test]
fn a_tick_that_is_too_full_for_one_node_is_remapped_in_parts() {
    let first: u64 = A.parse().unwrap();
    let ids = String::from_iter((first..first + 3000).map(|id| format!("{id}\n")));
    let test_dir = TestDir::new().file("a", &ids).file("b", &ids).file("c", &ids);
    (test_dir.check(&[SPARE, &["--remap", "out", "a", "b", "c"]].concat()))
        .fails("")
        .says("only 4096 IDs with this time: remap fewer files at once");
    for (file, node) in [("b", "1000"), ("c", "1001")] {
        let rows = remap(&test_dir, &["--layout", "twitter", "--node", node, "a", file]);
        fs::write(
            test_dir.path(file),
            String::from_iter(rows.iter().map(|row| format!("{}\n", row[4]))),
        )
        .unwrap();
    }
    test_dir.check(&["a", "b", "c"]).is_clean().says("among 9000 IDs");
}

#[test]
fn it_never_replaces_an_input() {
    let ids = format!("{OID}\n{OID}");
    let test_dir = TestDir::new().file("d/f", &ids);
    for (output, input) in [("d/f", "d/f"), ("./d/../d/f", "d"), ("d/f", "-")] {
        let mut command = test_dir.command(&["--remap", output, input]);
        let output = command.stdin(File::open(test_dir.path("d/f")).unwrap()).output().unwrap();
        Outcome::from(output).fails("cannot write").says("one of the inputs");
    }
    assert_eq!(remap(&test_dir, &["d"]).len(), 1);
    test_dir.check(&["--remap", "d", "d/f"]).fails("cannot write d:");
    test_dir.check(&["--remap", "none/out", "d"]).fails("cannot write none/out:");
    assert_eq!(fs::read_to_string(test_dir.path("d/f")).unwrap(), ids);
}

#[test]
fn no_cell_can_run_as_a_formula() {
    let documents = "{\"_id\":-7,\"n\":1}\n{\"_id\":\"=1+1\",\"n\":1}\n".repeat(2);
    let test_dir = TestDir::new().file("=a;=b", documents);
    assert_eq!(
        remap(&test_dir, &["=a;=b"]),
        [
            ["\"./=a;=b\"", "3", "review", "'-7", "", "copy"],
            ["\"./=a;=b\"", "4", "review", "'=1+1", "", "copy"],
        ]
    );
}
