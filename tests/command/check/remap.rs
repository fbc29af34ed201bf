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
    let rows = text.strip_prefix("file,line,action,old,new\n").unwrap().lines();
    rows.map(|row| row.split(',').map(String::from).collect()).collect()
}

fn new_id_for(old: &str, options: &[&str]) -> String {
    let test_dir = TestDir::new().file("f", format!("{old}\n{old}"));
    let rows = remap(&test_dir, &[options, &["f"]].concat());
    assert!(rows.len() == 1 && rows[0][..4] == ["f", "2", "replace", old] && rows[0][4] != old);
    rows[0][4].clone()
}

#[test]
fn the_first_row_stays_and_copies_share_their_fate() {
    let table =
        |names: &[&str]| names.iter().map(|name| format!("{OID},{name}\n")).collect::<String>();
    let test_dir =
        TestDir::new().file("a", table(&["Jo", "Al"])).file("b", table(&["Bo", "Jo", "Al"]));
    let rows = remap(&test_dir, &["--column", "1", "a", "b"]);
    let (al, bo) = (&*rows[0][4], &*rows[1][4]);
    assert_eq!(
        rows,
        [
            ["a", "2", "replace", OID, al],
            ["b", "1", "replace", OID, bo],
            ["b", "2", "drop", OID, ""],
            ["b", "3", "drop", OID, al],
        ]
    );
    assert!(al != bo && al != OID && bo != OID);
    assert!(remap(&TestDir::new().file("f", OID), &["f"]).is_empty());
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
    let test_dir = TestDir::new().file("f", format!("{A}\n{B}\n{A}\n{B}"));
    let decode = |text: &str| Layout::TWITTER.decode(text.parse::<Snowflake>().unwrap());
    let rows = remap(&test_dir, &[SPARE, &["f"]].concat());
    let new =
        rows.iter().map(|row| decode(&row[4])).map(|it| (it.time(), it.node(), it.sequence()));
    assert_eq!(Vec::from_iter(new), [0, 1].map(|sequence| (decode(A).time(), 1000, sequence)));
    assert_eq!(new_id_for("U_1GAVH7G7W0W01", &[SPARE, &["--format", "base32"]].concat()).len(), 15);
}

#[test]
fn new_ids_are_nowhere_in_the_input() {
    let first = new_id_for(OID, &[]);
    let test_dir = TestDir::new().file("f", format!("{OID}\n{OID}\n{first}"));
    assert_ne!(remap(&test_dir, &["f"])[0][4], first);
    // A serial number is not taken for a node's Snowflake, but this one has the new ID's bits.
    let test_dir = TestDir::new().file("f", "7\n7\n4096000");
    test_dir.check(&[SPARE, &["--remap", "out", "f"]].concat()).fails("a new ID is in the input");
}

#[test]
fn a_remap_that_cannot_be_right_leaves_the_old_file() {
    for (content, options, cause) in [
        (format!("{A}\n{A}"), &[][..], "--layout and a spare --node"),
        (
            format!("{A}\n{A}\n{B}"),
            &["--layout", "twitter", "--node", "7"],
            "f:3: the spare --node has made this ID",
        ),
        (format!("{A}\n").repeat(4098), SPARE, "only 4096 IDs"),
        ("-7\n-7".into(), SPARE, "not a Snowflake"),
        ("{\"_id\":\"a\"}\n".repeat(2), &[], "by hand"),
        (format!("[\"{OID}\", \"{OID}\"]"), &[], "twice on this line"),
        (format!("{OID}\n{OID}\n?"), &[], "not an ID"),
    ] {
        let test_dir = TestDir::new().file("f", content).file("out", "old");
        test_dir.check(&[options, &["--remap", "out", "f"]].concat()).fails("").says(cause);
        assert_eq!(fs::read(test_dir.path("out")).unwrap(), b"old");
        assert_eq!(fs::read_dir(test_dir.path("")).unwrap().count(), 2);
    }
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
            ["\"./=a;=b\"", "3", "drop", "'-7", ""],
            ["\"./=a;=b\"", "4", "drop", r#""""=1+1""""#, ""],
        ]
    );
}
