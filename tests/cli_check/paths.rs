//! Directories, links and standard input.

use std::fs::{self, File};

use crate::{Outcome, Scene};

#[test]
fn directories_are_read_in_depth_and_by_name() {
    let scene = Scene::new().file("d/b/deep/x", "7").file("d/c", "7").file("d/.a", "id\n7");
    let outcome = scene.file("d/.DS_Store", "\0\0\0\x01").file("d/e", "").check(&["d"]);
    let places = "7\td/.a:2\td/b/deep/x:1\td/c:1".replace('/', std::path::MAIN_SEPARATOR_STR);
    outcome.finds(&places).says("in 4 files").says(".DS_Store");
}

#[test]
fn a_header_that_many_files_share_is_one_note() {
    let files = (0..2000).map(|n| (format!("d/{n:04}"), format!("id\n{n}\n")));
    let scene = files.fold(Scene::new(), |scene, (name, text)| scene.file(&name, text));
    let outcome = scene.check(&["d"]);
    outcome.is_clean().says("0000:1 and 1999 other places").says("2000 IDs in 2000 files");
    assert_eq!(outcome.err.lines().count(), 2);
}

#[test]
fn a_file_that_is_reached_twice_is_read_once() {
    let scene = Scene::new().file("d/sub/f", "7");
    for args in [
        ["d/sub/f", "./d/sub/f"],
        ["d", "d/sub/f"],
        ["d/sub/f", "d"],
        ["d/sub", "d"],
        ["d", "d/sub/.."],
    ] {
        scene.check(&args).is_clean().says("1 ID in 1 file").says("a second path");
    }
}

#[test]
fn hard_links_are_separate_files() {
    let scene = Scene::new().file("a", "7");
    fs::hard_link(scene.path("a"), scene.path("b")).unwrap();
    scene.check(&["a", "b"]).finds("7\ta:1\tb:1");
}

#[test]
fn a_dash_is_standard_input() {
    let scene = Scene::new().file("a", "7").file("piped", "8\n7");
    let input = File::open(scene.path("piped")).unwrap();
    let output = scene.command(&["a", "-", "-"]).stdin(input).output().unwrap();
    Outcome::from(output).finds("7\ta:1\t(standard input):2");
}

#[test]
fn nothing_to_read_is_an_error() {
    let scene = Scene::new().file("a", "7\n7");
    fs::create_dir(scene.path("empty")).unwrap();
    scene.check(&["a", "missing"]).fails("cannot read missing:");
    scene.check(&["empty"]).fails("found no ID in 0 files");
    scene.check(&[]).fails("").says("PATH");
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::symlink;
    use std::os::unix::net::UnixListener;

    use crate::Scene;

    #[test]
    fn links_are_followed_but_never_twice() {
        let scene = Scene::new().file("d/m", "7").file("outside/f", "8\n7");
        let links =
            [(".", "d/loop"), ("m", "d/a"), ("m", "d/z"), ("../outside", "d/o"), ("o", "d/p")];
        for (target, link) in links {
            symlink(target, scene.path(link)).unwrap();
        }
        scene.check(&["d"]).finds("7\td/m:1\td/o/f:2").says("3 IDs in 2 files");
    }

    #[test]
    fn what_cannot_be_read_is_never_passed_over() {
        let scene = Scene::new().file("a/f", "7").file("b/f", "7").file("c/f", "7");
        symlink("gone", scene.path("a/link")).unwrap();
        symlink("link", scene.path("b/link")).unwrap();
        let _socket = UnixListener::bind(scene.path("c/socket")).unwrap();
        scene.check(&["a"]).fails("cannot read a/link:");
        scene.check(&["b"]).fails("cannot read b/link:");
        scene.check(&["c"]).fails("cannot read c/socket:");
        scene.check(&["c/socket"]).fails("cannot read c/socket:");
    }

    #[test]
    fn an_odd_name_stays_on_its_line() {
        Scene::new().file("d/a\nb", "7\n7").check(&["d"]).finds("7\t\"d/a\\nb\":1\t\"d/a\\nb\":2");
    }
}
