//! Directories, links and standard input.

use std::fs::{self, File};

use super::{Outcome, TestDir};

#[test]
fn directories_are_read_in_depth_and_by_name() {
    let test_dir = TestDir::new().file("d/b/deep/x", "7").file("d/c", "7").file("d/.a", "id\n7");
    let outcome = test_dir.file("d/.DS_Store", "\0\0\0\x01").file("d/e", "").check(&["d"]);
    let places = "7\td/.a:2\td/b/deep/x:1\td/c:1".replace('/', std::path::MAIN_SEPARATOR_STR);
    outcome.finds(&places).says("in 4 files").says(".DS_Store");
}

#[test]
fn what_a_tool_keeps_for_itself_is_passed_over_with_a_note() {
    for (name, content, tool) in [
        (".part-0.csv.crc", "crc\0\0\0\x02", "Spark"),
        ("_SUCCESS", "", "Spark"),
        ("_temporary/0/part-0.csv", "7", "Spark"),
        ("._part-0.csv", "\0\x05\x16\x07", "a file manager"),
        (".git/HEAD", "ref: refs/heads/1", "version control"),
        ("manifest-summary.json", "{}", "DynamoDB"),
        (".~lock.part-0.csv#", ",jo,1", "an editor"),
        ("admin/system.version.bson", "7", "MongoDB"),
        ("toc.dat", "PGDMP\x01", "pg_dump"),
    ] {
        let path = format!("d/{name}");
        let test_dir = TestDir::new().file("d/part-0.csv", "7").file(&path, content);
        test_dir
            .check(&["d"])
            .is_clean()
            .says("1 ID in 1 file")
            .says(&format!("skipped what {tool}"));
        // A shell's `*` names such a file too.
        if !name.contains('/') {
            test_dir.check(&[&path, "d/part-0.csv"]).is_clean().says("1 ID in 1 file");
        }
    }
    TestDir::new().file("d/_users", "7").file("d/toc.dat", "7").check(&["d"]).says("1 duplicate");
}

#[test]
fn a_header_that_many_files_share_is_one_note() {
    let files = (0..2000).map(|n| (format!("d/{n:04}"), format!("id\n{n}\n")));
    let test_dir = files.fold(TestDir::new(), |test_dir, (name, text)| test_dir.file(&name, text));
    let outcome = test_dir.check(&["d"]);
    outcome.is_clean().says("0000:1 and 1999 other places").says("2000 IDs in 2000 files");
    assert_eq!(outcome.err.lines().count(), 2);
}

#[test]
fn a_file_that_is_reached_twice_is_read_once() {
    let test_dir = TestDir::new().file("d/sub/f", "7");
    for args in [
        ["d/sub/f", "./d/sub/f"],
        ["d", "d/sub/f"],
        ["d/sub/f", "d"],
        ["d/sub", "d"],
        ["d", "d/sub/.."],
    ] {
        test_dir.check(&args).is_clean().says("1 ID in 1 file").says("a second path");
    }
}

#[test]
fn hard_links_are_separate_files() {
    let test_dir = TestDir::new().file("a", "7");
    fs::hard_link(test_dir.path("a"), test_dir.path("b")).unwrap();
    test_dir.check(&["a", "b"]).finds("7\ta:1\tb:1");
}

#[test]
fn a_dash_is_standard_input() {
    let test_dir = TestDir::new().file("a", "7").file("piped", "8\n7");
    let input = File::open(test_dir.path("piped")).unwrap();
    let output = test_dir.command(&["a", "-", "-"]).stdin(input).output().unwrap();
    Outcome::from(output).finds("7\ta:1\t(standard input):2");
}

#[test]
fn nothing_to_read_is_an_error() {
    let test_dir = TestDir::new().file("a", "7\n7");
    fs::create_dir(test_dir.path("empty")).unwrap();
    test_dir.check(&["a", "missing"]).fails("cannot read missing:");
    test_dir.check(&["empty"]).fails("found no ID in 0 files");
    test_dir.check(&[]).fails("").says("PATH");
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::symlink;
    use std::os::unix::net::UnixListener;

    use crate::check::TestDir;

    #[test]
    fn links_are_followed_but_never_twice() {
        let test_dir = TestDir::new().file("d/m", "7").file("outside/f", "8\n7");
        let links =
            [(".", "d/loop"), ("m", "d/a"), ("m", "d/z"), ("../outside", "d/o"), ("o", "d/p")];
        for (target, link) in links {
            symlink(target, test_dir.path(link)).unwrap();
        }
        test_dir.check(&["d"]).finds("7\td/m:1\td/o/f:2").says("3 IDs in 2 files");
    }

    #[test]
    fn what_cannot_be_read_is_never_passed_over() {
        let test_dir = TestDir::new().file("a/f", "7").file("b/f", "7").file("c/f", "7");
        symlink("gone", test_dir.path("a/link")).unwrap();
        symlink("link", test_dir.path("b/link")).unwrap();
        let _socket = UnixListener::bind(test_dir.path("c/socket")).unwrap();
        test_dir.check(&["a"]).fails("cannot read a/link:");
        test_dir.check(&["b"]).fails("cannot read b/link:");
        test_dir.check(&["c"]).fails("cannot read c/socket:");
        test_dir.check(&["c/socket"]).fails("cannot read c/socket:");
    }

    #[test]
    fn an_odd_name_stays_on_its_line() {
        TestDir::new()
            .file("d/a\nb", "7\n7")
            .check(&["d"])
            .finds("7\t\"d/a\\nb\":1\t\"d/a\\nb\":2");
    }
}
