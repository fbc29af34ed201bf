//! Runs that are ended by a signal, or whose store does not answer.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::time::{Duration, SystemTime};

use coreflake::Timestamp;

use super::{Run, command, hold, run};
use crate::scratch::Scratch;

fn send(run: &Run, signal: libc::c_int) {
    // SAFETY: the child has not been waited for, so the ID is still its own.
    assert_eq!(unsafe { libc::kill(run.0.id() as _, signal) }, 0);
}

#[track_caller]
fn assert_ends_by(mut run: Run, signal: libc::c_int) {
    assert_eq!(run.0.wait().unwrap().signal(), Some(signal));
    assert_eq!(std::io::read_to_string(run.0.stderr.unwrap()).unwrap(), "");
}

fn nodes_in_use(scratch: &Scratch) -> usize {
    let soon = Timestamp::from(SystemTime::now() + Duration::from_millis(1));
    scratch.list().unwrap().iter().filter(|record| record.mark > soon).count()
}

/// A run that holds its node, and starts with this disposition of `signal`.
fn hold_with(scratch: &Scratch, signal: libc::c_int, disposition: libc::sighandler_t) -> Run {
    let mut command = command(&[("COREFLAKE_STORE", scratch.address())], "next -n 1000000000000");
    // SAFETY: a child may call `signal` before `exec`.
    let mut child = unsafe {
        command.pre_exec(move || {
            libc::signal(signal, disposition);
            Ok(())
        })
    }
    .spawn()
    .unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    Run(child)
}

/// Nobody reads the output, so the command is stuck in a write when the signal comes.
#[test]
fn a_signal_releases_the_node_and_still_ends_the_run() {
    let scratch = Scratch::new();
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let run = hold_with(&scratch, signal, libc::SIG_DFL);
        assert_eq!(nodes_in_use(&scratch), 1);
        send(&run, signal);
        send(&run, signal);
        assert_ends_by(run, signal);
        assert_eq!(nodes_in_use(&scratch), 0);
    }
}

#[test]
fn a_signal_that_was_ignored_stays_ignored() {
    let scratch = Scratch::new();
    let run = hold_with(&scratch, libc::SIGHUP, libc::SIG_IGN);
    send(&run, libc::SIGHUP);
    std::thread::sleep(Duration::from_millis(100));
    send(&run, libc::SIGTERM);
    assert_ends_by(run, libc::SIGTERM);
}

#[test]
fn a_signal_releases_the_nodes_of_a_set_that_is_still_being_claimed() {
    let scratch = Scratch::new();
    let store = [("COREFLAKE_STORE", scratch.address())];
    run(&store, "init --nodes 720-721").output();
    let held = hold(&store);
    let waiting = run(&store, "next --node-count 2 --wait 600");
    while scratch.list().unwrap().len() < 2 {
        std::thread::sleep(Duration::from_millis(5));
    }
    // Behind a fence, the build's attempts no longer get as far as a claim.
    run(&store, "fence").output();
    send(&waiting, libc::SIGTERM);
    assert_ends_by(waiting, libc::SIGTERM);
    assert_eq!(nodes_in_use(&scratch), 1);
    held.close_the_pipe().output();
}

/// The store's own time-out for a lock is 2 seconds, and its error would say "cannot lock".
#[test]
fn wait_also_limits_a_request_that_is_under_way() {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path().join("default")).unwrap();
    let lock = File::create(scratch.file("namespace.lock")).unwrap();
    lock.lock().unwrap();
    run(&[("COREFLAKE_STORE", scratch.address())], "next --wait 0.1").fails(1, "within --wait");
}
