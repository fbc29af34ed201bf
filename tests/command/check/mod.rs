//! `coreflake check`, run as a user would.

mod any_size;
mod classes;
mod containers;
mod cures;
mod fields;
mod hosts;
mod json;
mod limits;
mod lists;
mod paths;
mod printed_tables;
mod process;
mod remap;
mod risks;
mod tables;
mod uuids;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

const A: &str = "1741610183685046272";
const B: &str = "1741610183685074945";
const OID: &str = "56e1fc72e0c917e9c4714161";

/// A directory to run the command in.
struct TestDir(TempDir);

impl TestDir {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_coreflake"));
        command.current_dir(self.0.path()).arg("check").args(args);
        command
    }

    fn check(&self, args: &[&str]) -> Outcome {
        self.command(args).output().unwrap().into()
    }
}

/// Checks one file, named `f`.
fn check(content: impl AsRef<[u8]>, options: &[&str]) -> Outcome {
    TestDir::new().file("f", content).check(&[options, &["f"]].concat())
}

#[derive(Debug)]
struct Outcome {
    code: Option<i32>,
    out: String,
    err: String,
}

impl From<Output> for Outcome {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: status.code(), out: text(stdout), err: text(stderr) }
    }
}

impl Outcome {
    #[track_caller]
    fn finds(&self, duplicates: &str) -> &Self {
        let code = i32::from(!duplicates.is_empty());
        assert_eq!((self.code, self.out.trim_end()), (Some(code), duplicates), "{}", self.err);
        self
    }

    #[track_caller]
    fn is_clean(&self) -> &Self {
        self.finds("")
    }

    #[track_caller]
    fn says(&self, part: &str) -> &Self {
        assert!(self.err.contains(part), "no {part:?} in {self:?}");
        self
    }

    /// Asserts exit code 2, empty output, and one short error line that begins with `start`.
    #[track_caller]
    fn fails(&self, start: &str) -> &Self {
        assert_eq!((self.code, &*self.out), (Some(2), ""), "{}", self.err);
        assert!(self.err.starts_with(&format!("error: {start}")), "{}", self.err);
        assert!(self.err.lines().count() == 1 && self.err.len() < 1000, "{}", self.err);
        self
    }
}
