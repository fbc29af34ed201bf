//! The lines that a holder writes and its test reads.
//!
//! They go through a pipe and not a file, because some tests stop the holder from writing to files.

use std::io::{BufRead, BufReader, ErrorKind};
use std::os::fd::AsRawFd;
use std::process::ChildStdout;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use coreflake::{Error, Snowflake};

use super::Reply;

/// Reports the outcome of a call to `next_id`.
pub(super) fn write_id(outcome: Result<Snowflake, Error>) {
    write_line(match outcome {
        Ok(id) => format!("@id {id}\n"),
        Err(error) => format!("@no-id {error:?}\n"),
    });
}

/// Reports the outcome of an order.
pub(super) fn write_reply(outcome: Result<String, Error>) {
    write_line(match outcome {
        Ok(value) => format!("@ok {value}\n"),
        Err(error) => format!("@error {error:?}\n"),
    });
}

/// Uses one system call and no lock, so that neither a kill nor a fork can leave half a line.
fn write_line(line: String) {
    // SAFETY: the buffer is valid for its length.
    let written = unsafe { libc::write(libc::STDOUT_FILENO, line.as_ptr().cast(), line.len()) };
    assert_eq!(written, line.len() as isize);
}

/// Everything that one holder and its forked children have reported.
pub(super) struct Reports {
    pub(super) ids: Vec<Snowflake>,
    /// One for each order that has been answered.
    pub(super) replies: Vec<Reply<String>>,
    /// From orders and from calls to `next_id`.
    pub(super) errors: Vec<String>,
    /// Whether the holder and all its forked children have exited.
    pub(super) has_ended: bool,
    pipe: BufReader<ChildStdout>,
    partial_line: String,
}

impl Reports {
    fn read_available(&mut self) {
        while !self.has_ended {
            match self.pipe.read_line(&mut self.partial_line) {
                Ok(0) => self.has_ended = true,
                Ok(_) => {
                    let line = mem::take(&mut self.partial_line);
                    self.add(line.trim_end_matches('\n'));
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                Err(error) => panic!("cannot read a holder's output: {error}"),
            }
        }
    }

    fn add(&mut self, line: &str) {
        match line.split_once(' ') {
            Some(("@id", id)) => self.ids.push(id.parse().unwrap()),
            Some(("@no-id", error)) => self.errors.push(error.into()),
            Some(("@ok", value)) => self.replies.push(Ok(value.into())),
            Some(("@error", error)) => {
                self.errors.push(error.into());
                self.replies.push(Err(error.into()));
            }
            _ => {} // Rust's test runner prints lines of its own.
        }
    }
}

/// Collects one holder's reports.
#[derive(Clone)]
pub(super) struct Reader(Arc<Mutex<Reports>>);

impl Reader {
    pub(super) fn new(pipe: ChildStdout) -> Self {
        // SAFETY: the descriptor is open, and the call takes no pointer.
        assert_eq!(unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) }, 0);
        let reader = Self(Arc::new(Mutex::new(Reports {
            ids: Vec::new(),
            replies: Vec::new(),
            errors: Vec::new(),
            has_ended: false,
            pipe: BufReader::new(pipe),
            partial_line: String::new(),
        })));
        // A full pipe would block the holder while the test is busy with something else.
        let background = reader.clone();
        thread::spawn(move || {
            while !background.read().has_ended {
                thread::sleep(Duration::from_millis(20));
            }
        });
        reader
    }

    /// Empties the pipe first, so the result has all that the holder wrote before this call.
    pub(super) fn read(&self) -> MutexGuard<'_, Reports> {
        // An assertion that fails while it holds the lock leaves the reports intact.
        let mut reports = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        reports.read_available();
        reports
    }
}
