use std::io::{BufRead, BufReader, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::{ID, OBJECT_ID, finish, pipe, spawn};

const PATIENCE: Duration = Duration::from_secs(120);

#[test]
fn a_list_is_read_as_people_save_it() {
    let saved = format!(
        "\u{feff}{ID}\r\n\r\n  \"USER_{ID}\",\r\n \t\r\nObjectId(\"{OBJECT_ID}\")\r\n'{OBJECT_ID}'"
    );
    let utf16: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for input in [saved.into_bytes(), utf16] {
        let ids = pipe(input, "inspect --json").column("id");
        assert_eq!(ids, [ID, &format!("USER_{ID}"), OBJECT_ID, OBJECT_ID]);
    }
}

#[test]
fn text_in_another_encoding_is_read_once_that_is_named() {
    let utf16 = Vec::from_iter(format!("{ID}\n").encode_utf16().flat_map(u16::to_le_bytes));
    let curly_quotes = [b"\x93", ID.as_bytes(), b"\x94\n"].concat();
    for (input, label) in [(utf16, "utf-16le"), (curly_quotes, "windows-1252")] {
        pipe(&input[..], "inspect").assert_refused("--encoding");
        assert_eq!(pipe(input, &format!("inspect --json --encoding {label}")).column("id"), [ID]);
    }
}

#[test]
fn a_dash_stands_for_standard_input() {
    assert_eq!(pipe("2\n3\n", "inspect --json 1 - 4").column("id"), ["1", "2", "3", "4"]);
}

#[test]
fn no_input_gives_no_output() {
    assert_eq!(pipe("", "inspect").success(), "");
}

#[test]
fn a_bad_line_is_named_after_the_answers_before_it() {
    let outcome = pipe(&b"1\n\n2\xff\n3\n"[..], "inspect --json");
    outcome.assert_refused("line 3: cannot read \"2");
    assert_eq!(outcome.out.lines().count(), 1);
}

#[test]
fn a_long_bad_line_gets_a_short_error() {
    let outcome = pipe("7".repeat(1 << 20), "inspect");
    outcome.assert_refused("out of range");
    assert!(outcome.err.len() < 250, "{}", outcome.err);
}

#[test]
fn each_line_is_answered_before_the_next_arrives() {
    let mut child = spawn("inspect --json");
    let (mut stdin, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (sender, answers) = mpsc::channel();
    thread::spawn(move || BufReader::new(stdout).lines().try_for_each(|line| sender.send(line)));
    for id in ["20", ID, OBJECT_ID] {
        writeln!(stdin, "{id}").unwrap();
        let answer = answers.recv_timeout(PATIENCE).unwrap().unwrap();
        assert!(answer.contains(&format!(r#""id":"{id}""#)), "{answer}");
    }
    drop(stdin);
    finish(child).success();
}

#[test]
fn a_closed_pipe_ends_it_quietly_while_input_is_still_open() {
    let mut child = spawn("inspect");
    let mut stdin = child.stdin.take().unwrap();
    drop(child.stdout.take());
    let (sender, outcome) = mpsc::channel();
    thread::spawn(move || sender.send(finish(child)));
    // A child that another test has forked keeps the pipe open until it calls `exec`. The first
    // write may therefore succeed, so keep sending lines.
    for _ in 0..PATIENCE.as_secs() {
        let _ = writeln!(stdin, "{ID}");
        if let Ok(outcome) = outcome.recv_timeout(Duration::from_secs(1)) {
            outcome.success();
            return;
        }
    }
    panic!("inspect went on reading");
}
