//! The holder's side: it obeys one order a line, and reports every ID.

use std::fmt;
use std::io;
use std::thread;
use std::time::{Duration, Instant};

use coreflake::lease::{Lease, Store};
use coreflake::{Error, Generator};

use super::offset_clock::OffsetClock;

const NOBODY: libc::uid_t = 65_534;

/// One write and no lock, so that neither a kill nor a fork can tear a line.
fn say(line: fmt::Arguments<'_>) {
    let line = format!("{line}\n");
    // SAFETY: the buffer is valid for its length.
    unsafe { libc::write(libc::STDOUT_FILENO, line.as_ptr().cast(), line.len()) };
}

fn issue(ids: &Generator) -> Result<(), Error> {
    ids.next_id().map(|id| say(format_args!("@id {id}")))
}

fn exit() -> ! {
    // SAFETY: it ends the process.
    unsafe { libc::_exit(0) }
}

struct Process<C> {
    connect: C,
    lease: Option<Lease>,
    ids: Option<Generator>,
}

pub(super) fn serve<S: Store>(connect: impl Fn(&str) -> Result<S, Error>) -> ! {
    let mut process = Process { connect, lease: None, ids: None };
    for order in io::stdin().lines() {
        match process.obey(&order.unwrap().splitn(6, ' ').collect::<Vec<_>>()) {
            Ok(Some(value)) => say(format_args!("@ok {value}")),
            Ok(None) => say(format_args!("@ok ")),
            Err(error) => say(format_args!("@error {error:?}")),
        }
    }
    exit()
}

impl<S: Store, C: Fn(&str) -> Result<S, Error>> Process<C> {
    fn ids(&self) -> &Generator {
        self.ids.as_ref().expect("no generator is built")
    }

    fn obey(&mut self, order: &[&str]) -> Result<Option<u32>, Error> {
        match *order {
            ["build", last_node, time, wait, offset_ms, address] => {
                let ms = |ms: &str| Duration::from_millis(ms.parse().unwrap());
                let lease = self.lease(address)?.within(0..=last_node.parse().unwrap());
                let builder = Generator::builder().lease(lease.time(ms(time)).claim_wait(ms(wait)));
                let builder = match offset_ms.parse().unwrap() {
                    0 => builder,
                    offset_ms => builder.clock(OffsetClock { offset_ms, started: Instant::now() }),
                };
                return Ok(Some(self.ids.insert(builder.build()?).node()));
            }
            ["take", count] => {
                (0..count.parse().unwrap()).try_for_each(|_: u32| issue(self.ids()))?
            }
            ["flow"] => flow(self.ids().clone()),
            ["renew"] => self.ids().renew()?,
            ["release"] => self.ids().release()?,
            // Fails with the error of the latest renewal, if it had one.
            ["health"] => self.ids().lease_status().unwrap().last_error.map_or(Ok(()), Err)?,
            ["drop"] => (self.ids, self.lease) = (None, None),
            // The child takes the orders from here on, until it is told to exit.
            ["fork"] => fork(),
            ["exit"] => exit(),
            ["fill-disk"] => limit_file_size(Some(20)),
            ["clear-disk"] => limit_file_size(None),
            ["drop-privileges"] => drop_privileges(),
            ["ping"] => {}
            _ => panic!("unknown order {order:?}"),
        }
        Ok(None)
    }

    fn lease(&mut self, address: &str) -> Result<Lease, Error> {
        let lease = match self.lease.take() {
            Some(lease) => lease,
            None => Lease::new((self.connect)(address)?),
        };
        Ok(self.lease.insert(lease).clone())
    }
}

/// Issues through any error, as a busy server would.
fn flow(ids: Generator) {
    thread::spawn(move || {
        loop {
            let _ = issue(&ids);
            thread::sleep(Duration::from_millis(1));
        }
    });
}

/// The parent returns only when the child has ended.
fn fork() {
    // SAFETY: the child uses only the allocator, which survives a fork, and the code under test.
    let child = unsafe { libc::fork() };
    assert!(child >= 0);
    if child > 0 {
        let mut status = 0;
        // SAFETY: the pointer is valid.
        assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
    }
}

/// A write then stops short and fails, as on a full disk.
fn limit_file_size(bytes: Option<libc::rlim_t>) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointers are valid, and the signal has no handler to replace.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        assert_eq!(libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit), 0);
        limit.rlim_cur = bytes.unwrap_or(limit.rlim_max);
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &limit), 0);
    }
}

/// Root may write to a read-only directory.
fn drop_privileges() {
    // SAFETY: neither takes a pointer.
    assert!(unsafe { libc::geteuid() != 0 || libc::setuid(NOBODY) == 0 });
}
