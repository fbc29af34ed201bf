//! What each library does after a fork, when it is built again, and when the clock steps back.

use std::collections::HashSet;
use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, thread};

use super::Findings;
use crate::child;
use crate::libraries::{self, Library, Next};
use crate::table::Table;

pub const FORK: &str = "fork";
pub const REBUILD: &str = "rebuild";
pub const STEP: &str = "step";

/// Names the file from which libfaketime reads a process's offset from the true time.
const OFFSET_FILE: &str = "FAKETIME_TIMESTAMP_FILE";

pub fn measure(findings: &mut Findings) {
    let names = libraries::ALL.map(|library| library.name);
    let run = |check| names.map(|name| child::output(&mut child::command(check, name)));
    let (forks, rebuilds) = (run(FORK), run(REBUILD));
    let steps = match libfaketime() {
        Some(library) => steps_under(&library, &names),
        None => vec!["not run: libfaketime is not installed".into(); names.len()],
    };
    findings.add(
        "Each check has a process of its own, with the library's defaults and usual layout.\n\n\
         - **Fork:** parent and child each call an inherited generator some 5 times a millisecond \
         for 100 ms. The child then has 2 s for 20,000 more calls.\n\
         - **Built again:** 1,000 generators of one node give one ID each.\n\
         - **Clock step:** calls go on at that slow pace for 0.3 s before and 1.4 s after the \
         process's wall clock goes back by 1 s.",
    );
    let mut table = Table::new(["Library", "Fork", "Built again", "Clock step"]);
    for (row, name) in names.into_iter().enumerate() {
        table.push([name, &forks[row], &rebuilds[row], &steps[row]]);
    }
    findings.add(table);
}

fn libfaketime() -> Option<PathBuf> {
    let debian = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    let places = [&debian, "/usr/lib", "/usr/lib64", "/usr/local/lib"];
    let files = places.map(|place| Path::new(place).join("faketime/libfaketimeMT.so.1"));
    files.into_iter().find(|file| file.is_file())
}

fn steps_under(libfaketime: &Path, names: &[&str]) -> Vec<String> {
    let directory = tempfile::tempdir().expect("a directory");
    child::outputs(names.iter().enumerate().map(|(index, name)| {
        let offset = directory.path().join(index.to_string());
        fs::write(&offset, "+0").expect("a file");
        let mut command = child::command(STEP, name);
        command.env("LD_PRELOAD", libfaketime).env(OFFSET_FILE, offset).env_remove("FAKETIME");
        command.env("FAKETIME_NO_CACHE", "1").env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
        command
    }))
}

pub fn fork(library: &Library) -> String {
    let mut next = (library.build)();
    let mut calls = Calls::default();
    calls.ids.extend(next());
    let (mut reader, mut writer) = io::pipe().expect("a pipe");
    // SAFETY: the only other thread is a clock's ticker, which holds no lock that the child needs.
    let forked = unsafe { libc::fork() };
    assert!(forked >= 0, "cannot fork");
    calls.make(&mut next, Duration::from_millis(100));
    if forked == 0 {
        let bytes: Vec<u8> = calls.ids[1..].iter().flat_map(|id| id.to_ne_bytes()).collect();
        writer.write_all(&bytes).expect("an open pipe");
        // SAFETY: `alarm` has no preconditions. Its signal ends a child that hangs.
        unsafe { libc::alarm(2) };
        let failed = calls.errors > 0 || (0..20_000).any(|_| next().is_none());
        // SAFETY: `_exit` has no preconditions.
        unsafe { libc::_exit(failed.into()) };
    }
    drop(writer);
    let (mut bytes, mut status) = (Vec::new(), 0);
    reader.read_to_end(&mut bytes).expect("the child's IDs");
    // SAFETY: the pointer is valid for one integer.
    assert_eq!(unsafe { libc::waitpid(forked, &mut status, 0) }, forked);
    calls.ids.extend(bytes.as_chunks().0.iter().map(|&id| u128::from_ne_bytes(id)));
    let hung = libc::WIFSIGNALED(status) && libc::WTERMSIG(status) == libc::SIGALRM;
    calls.verdict(&[(hung, "the child hangs"), (!hung && status != 0, "the child fails")])
}

pub fn rebuild(library: &Library) -> String {
    let ids = (0..1000).map(|_| (library.build)()().expect("an ID")).collect();
    Calls { ids, ..Calls::default() }.verdict(&[])
}

pub fn step(library: &Library) -> String {
    let mut next = (library.build)();
    let mut calls = Calls::default();
    calls.make(&mut next, Duration::from_millis(300));

    let (offset, before) =
        (PathBuf::from(env::var_os(OFFSET_FILE).expect("a path")), SystemTime::now());
    // A rename, so that no reading of the clock finds the file empty.
    let draft = offset.with_extension("new");
    fs::write(&draft, "-1").and_then(|()| fs::rename(&draft, &offset)).expect("a new offset");
    if SystemTime::now() >= before {
        return "not run: the clock did not step".into();
    }

    let after = AssertUnwindSafe(|| calls.make(&mut next, Duration::from_millis(1400)));
    let panicked = panic::catch_unwind(after).is_err();
    calls.verdict(&[
        (panicked, "panics"),
        (calls.longest > Duration::from_millis(700), "blocks until the clock is back"),
        (!calls.ids.is_sorted(), "IDs go backwards"),
    ])
}

#[derive(Default)]
struct Calls {
    ids: Vec<u128>,
    errors: usize,
    longest: Duration,
}

impl Calls {
    /// Several calls in each millisecond of `span`.
    fn make(&mut self, next: &mut Next, span: Duration) {
        let end = Instant::now() + span;
        while Instant::now() < end {
            let started = Instant::now();
            match next() {
                Some(id) => self.ids.push(id),
                None => self.errors += 1,
            }
            self.longest = self.longest.max(started.elapsed());
            thread::sleep(Duration::from_micros(150));
        }
    }

    /// The repeats, and each of the mishaps that took place.
    fn verdict(&self, mishaps: &[(bool, &str)]) -> String {
        let repeats = match self.ids.len() - self.ids.iter().collect::<HashSet<_>>().len() {
            0 => "no repeats".into(),
            count => format!("**{count} of {} repeat**", self.ids.len()),
        };
        let errors = [(self.errors > 0, "returns errors")];
        let seen = mishaps.iter().chain(&errors).filter(|(took_place, _)| *took_place);
        seen.fold(repeats, |text, (_, mishap)| format!("{text}; {mishap}"))
    }
}
