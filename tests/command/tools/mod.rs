//! The subcommands that write and explain IDs.

mod help;
mod inspect;
mod inspect_input;
mod inspect_pasted;
mod inspect_uuids;
mod next;
mod public;
mod range;
mod uuid;

use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::thread;

use serde_json::Value;

/// Node 7, sequence 1, at 2024-01-01T00:00:00Z.
const ID: &str = "1741610183685074945";
const OBJECT_ID: &str = "56e1fc72e0c917e9c4714161";

#[derive(Debug)]
struct Outcome {
    code: Option<i32>,
    out: String,
    err: String,
}

impl Outcome {
    /// Asserts that the run succeeded with nothing on standard error, and returns its output.
    #[track_caller]
    fn success(self) -> String {
        assert_eq!((self.code, self.err.as_str()), (Some(0), ""));
        self.out
    }

    #[track_caller]
    fn json(self) -> Vec<Value> {
        self.success().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// One field of each JSON line.
    #[track_caller]
    fn column(self, name: &str) -> Vec<Value> {
        self.json().iter().map(|record| record[name].clone()).collect()
    }

    #[track_caller]
    fn assert_refused(&self, cause: &str) {
        assert_eq!((self.code, self.err.lines().count()), (Some(2), 1), "{self:?}");
        assert!(self.err.starts_with("error: ") && self.err.contains(cause), "{self:?}");
    }
}

/// `words` are the arguments, divided by spaces.
fn spawn(words: &str) -> Child {
    Command::new(env!("CARGO_BIN_EXE_coreflake"))
        .args(words.split(' '))
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn finish(child: Child) -> Outcome {
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { code: output.status.code(), out, err }
}

fn run(words: &str) -> Outcome {
    finish(spawn(words))
}

fn pipe(input: impl Into<Vec<u8>>, words: &str) -> Outcome {
    let mut child = spawn(words);
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.into());
    // The command may stop before it has read everything.
    thread::spawn(move || stdin.write_all(&input));
    finish(child)
}
