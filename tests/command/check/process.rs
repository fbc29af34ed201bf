//! Tests of `check` with pipes, terminals and input that never ends.

use std::io::{self, Write};
use std::process::Stdio;

use super::{Outcome, TestDir, check};

#[test]
fn a_closed_pipe_still_means_duplicates() {
    for count in [1, 50_000] {
        let ids: String = (0..count).map(|id| format!("{id}\n{id}\n")).collect();
        let (_, closed) = io::pipe().unwrap();
        let test_dir = TestDir::new().file("f", ids);
        let outcome = Outcome::from(test_dir.command(&["f"]).stdout(closed).output().unwrap());
        assert_eq!(outcome.code, Some(1));
        assert!(!outcome.err.contains("error"), "{}", outcome.err);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_not_taken_for_duplicates() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let test_dir = TestDir::new().file("f", "7\n7");
    Outcome::from(test_dir.command(&["f"]).stdout(full).output().unwrap()).fails("cannot write");
}

#[test]
fn a_line_row_or_document_without_end_is_refused_at_the_limit() {
    let open_quote = ("id\n\"", "a".repeat(1023) + "\n", &["--column", "id", "-"][..]);
    let open_document = ("7\n{", " ".repeat(1023) + "\n", &["--memory", "128MiB", "-"][..]);
    for (start, filler, args) in [("7\n", "7".repeat(1024), &["-"][..]), open_quote, open_document]
    {
        let test_dir = TestDir::new();
        let mut command = test_dir.command(args);
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        input.write_all(start.as_bytes()).unwrap();
        let taken_kib = (0..40 << 10).take_while(|_| input.write_all(filler.as_bytes()).is_ok());
        assert!(taken_kib.count() < 34 << 10);
        Outcome::from(child.wait_with_output().unwrap())
            .fails("(standard input):2:")
            .says("32 MiB");
    }
}

#[test]
fn a_long_line_is_not_repeated_in_the_error() {
    for filler in ["7", "a", "a_", "\"", "a "] {
        check(filler.repeat(100_001) + "!", &[]).fails("f:1:");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_a_progress_bar() {
    use std::fs::File;
    use std::io::Read;
    use std::os::fd::FromRawFd;
    use std::ptr::{null, null_mut};

    let (mut ours, mut theirs) = (0, 0);
    // SAFETY: the first two pointers are to live integers, and the others may be null.
    assert_eq!(unsafe { libc::openpty(&mut ours, &mut theirs, null_mut(), null(), null()) }, 0);
    // SAFETY: both descriptors are open, and nothing else owns them.
    let (mut screen, terminal) = unsafe { (File::from_raw_fd(ours), File::from_raw_fd(theirs)) };

    let test_dir = TestDir::new().file("f", "7\n7\n");
    let remap = test_dir.path("remap");
    let status = test_dir
        .command(&["f", "--layout=twitter", "--node=1", "--remap"])
        .arg(remap)
        .stdout(Stdio::null())
        .env("TERM", "xterm")
        .stderr(terminal)
        .status()
        .unwrap();
    assert_eq!(status.code(), Some(1));
    let mut shown = Vec::new();
    while !shown.ends_with(b"to review\r\n") {
        let mut byte = [0];
        screen.read_exact(&mut byte).unwrap();
        shown.extend(byte);
    }
    let shown = String::from_utf8(shown).unwrap();
    for step in ["Reading ", "of 4 B", "Comparing", "Reading duplicates", "Making", "Reporting"] {
        assert!(shown.contains(step), "no {step} in {shown:?}");
    }
    assert!(shown.contains("\x1b[2K1 duplicate among 2 IDs"), "{shown:?}");
}
