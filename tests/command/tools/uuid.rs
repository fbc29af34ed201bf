use coreflake::uuid_v7::{self, Prefix, Ulid, Uuid};

use super::{finish, run, spawn};

/// Asserts that the command prints version 7 UUIDs whose texts strictly increase.
#[track_caller]
fn assert_increasing(flags: &str, read: impl Fn(&str) -> Uuid, write: impl Fn(Uuid) -> String) {
    let before = uuid_v7::time_of(uuid_v7::now()).unwrap().unix_ms();
    let out = run(&format!("uuid {flags}-n 20000")).success();
    let lines: Vec<_> = out.lines().collect();
    assert_eq!(lines.len(), 20_000);
    assert!(lines.is_sorted_by(|a, b| a < b));
    for line in lines {
        assert_eq!(write(read(line)), line);
        assert!(uuid_v7::time_of(read(line)).unwrap().unix_ms().abs_diff(before) < 600_000);
    }
}

#[test]
fn every_notation_strictly_increases() {
    for flags in ["", "--format uuid "] {
        assert_increasing(flags, |text| text.parse().unwrap(), |id| id.to_string());
    }
    let read_ulid = |text: &str| text.parse::<Ulid>().unwrap().to_uuid();
    assert_increasing("--format ulid ", read_ulid, |id| Ulid::from(id).to_string());
    let prefix = Prefix::new("line_item").unwrap();
    let write = |id| prefix.display(id).to_string();
    assert_increasing("--prefix line_item ", |text| prefix.parse(text).unwrap(), write);
}

#[test]
fn the_count_is_one_unless_it_is_given() {
    assert_eq!(run("uuid").success().lines().count(), 1);
    assert_eq!(run("uuid -n 0").success(), "");
}

#[test]
fn bad_arguments_are_refused_with_their_cause() {
    for (words, cause) in [
        ("--format ulid --prefix user", "a prefix makes a TypeID"),
        ("--format hex", "uuid, ulid"),
        ("--prefix USER", "'U' at position 1"),
        ("--prefix user_", "ends in an underscore"),
        ("-n -1", "--count"),
    ] {
        let outcome = run(&format!("uuid {words}"));
        outcome.assert_refused(cause);
        assert_eq!(outcome.out, "");
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let mut child = spawn("uuid -n 1000000000");
    drop(child.stdout.take());
    assert_eq!(finish(child).success(), "");
}
