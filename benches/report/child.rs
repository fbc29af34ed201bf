//! Checks that need a process of their own run in a copy of this program.

use std::process::Command;
use std::{env, mem, thread};

/// The first argument of such a copy. The check's name and the library's follow.
pub const FLAG: &str = "--child";

pub fn command(check: &str, library: &str) -> Command {
    let mut command = Command::new(env::current_exe().expect("this program's path"));
    command.args([FLAG, check, library]);
    command
}

/// What a command that must succeed prints.
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// Runs commands that mostly sleep, all at once.
pub fn outputs(commands: impl Iterator<Item = Command>) -> Vec<String> {
    thread::scope(|scope| {
        let running: Vec<_> =
            commands.map(|mut command| scope.spawn(move || output(&mut command))).collect();
        running.into_iter().map(|child| child.join().expect("a child's output")).collect()
    })
}

/// What all threads of this process have used so far.
pub fn usage() -> libc::rusage {
    // SAFETY: an `rusage` is plain integers, and the pointer is valid for one.
    unsafe {
        let mut usage = mem::zeroed();
        assert_eq!(libc::getrusage(libc::RUSAGE_SELF, &mut usage), 0);
        usage
    }
}
