//! How the command gets its node: fixed, or leased from a store.

mod arguments;
mod leasing;
mod losses;
#[cfg(unix)]
mod signals;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use coreflake::{Layout, Snowflake};

type Variables<'a> = &'a [(&'a str, &'a str)];

/// `words` are the arguments, divided by spaces. No other variable is set.
fn command(variables: Variables<'_>, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_coreflake"));
    command.args(words.split(' ')).env_clear().envs(variables.iter().copied());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

struct Run(Child);

fn run(variables: Variables<'_>, words: &str) -> Run {
    Run(command(variables, words).spawn().unwrap())
}

/// A run that has its node, and keeps it until it is asked for its outcome.
fn hold(variables: Variables<'_>) -> Held {
    let mut run = run(variables, "next -n 1000000000000");
    let mut out = BufReader::new(run.0.stdout.take().unwrap());
    assert_ne!(out.read_line(&mut String::new()).unwrap(), 0);
    Held { run, _out: out }
}

struct Held {
    run: Run,
    _out: BufReader<std::process::ChildStdout>,
}

impl Held {
    fn close_the_pipe(self) -> Run {
        self.run
    }
}

impl Run {
    /// The standard output and error of a run that must end with this code.
    #[track_caller]
    fn ends_with(self, code: i32) -> [String; 2] {
        let output = self.0.wait_with_output().unwrap();
        let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "{}", texts[1]);
        texts
    }

    #[track_caller]
    fn output(self) -> String {
        let [out, err] = self.ends_with(0);
        assert_eq!(err, "");
        out
    }

    #[track_caller]
    fn ids(self) -> Vec<Snowflake> {
        self.output().lines().map(|line| line.parse().unwrap()).collect()
    }

    #[track_caller]
    fn node(self) -> u32 {
        Layout::TWITTER.decode(self.ids()[0]).node()
    }

    /// Returns its one line of error, which must hold `cause`.
    #[track_caller]
    fn fails(self, code: i32, cause: &str) -> String {
        let [out, err] = self.ends_with(code);
        assert_eq!((out.as_str(), err.lines().count()), ("", 1), "{err}");
        assert!(err.starts_with("error: ") && err.contains(cause), "{err}");
        err
    }
}
