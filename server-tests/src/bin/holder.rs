//! A process that leases a node, and logs every ID that it issues and every error that it gets.
//!
//! `holder LOG URL NAMESPACE LABEL LEASE_MS CLOCK_OFFSET_MS FIRST_NODE LAST_NODE`
//!
//! It obeys the lines `release` and `fork URL` on its input, and exits at the input's end.

#[path = "../../../tests/support/fleet/offset_clock.rs"]
mod offset_clock;

use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, panic, thread};

use coreflake::lease::{Lease, Store};
use coreflake::{Builder, Error, ErrorKind, Generator};
use coreflake_server_tests::{HOLDER_FORKS, HOLDER_LAYOUT, store_at};
use offset_clock::OffsetClock;

/// Shorter than a tick. Every tick's first ID is thus issued, and any overlap is a duplicate.
const PAUSE: Duration = Duration::from_millis(4);

struct Log(File);

impl Log {
    /// One write and no lock, so that neither a kill nor a fork tears a line.
    fn line(&self, line: String) {
        (&self.0).write_all((line + "\n").as_bytes()).unwrap();
    }

    fn outcome(&self, call: &str, outcome: Result<impl ToString, Error>) {
        self.line(match outcome {
            Ok(value) => format!("{call} {}", value.to_string()),
            Err(error) => format!("{call} failed: {error:?}"),
        });
    }

    fn issue(&self, ids: &Generator) {
        self.outcome("id", ids.next_id().map(u64::from));
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [log, url, namespace, label, lease_ms, offset_ms, first, last] = &arguments[..] else {
        return Err("wrong number of arguments".into());
    };
    let log = Log(File::options().append(true).open(log)?);
    let store = store_at(url)?;
    let lease = Lease::new(store.clone())
        .namespace(namespace)
        .holder(label)
        .within(first.parse()?..=last.parse()?)
        .time(Duration::from_millis(lease_ms.parse()?))
        .claim_wait(Duration::from_secs(120));
    let mut builder = Generator::builder().layout(HOLDER_LAYOUT.parse()?).lease(lease);
    let offset_ms = offset_ms.parse()?;
    if offset_ms != 0 {
        builder = builder.clock(OffsetClock { offset_ms, started: Instant::now() });
    }
    let ids = builder.clone().build()?;

    let (sender, orders) = mpsc::channel();
    thread::spawn(move || io::stdin().lines().try_for_each(|line| sender.send(line.unwrap())));
    loop {
        match orders.recv_timeout(PAUSE) {
            Err(RecvTimeoutError::Timeout) => log.issue(&ids),
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
            Ok(order) => match order.strip_prefix("fork ") {
                Some(url) => {
                    let forks = || fork_children(&ids, &builder, url, &log);
                    log.outcome("fork", while_using(&*store, forks).map(|()| "done"));
                }
                None => log.outcome("release", ids.release().map(|()| "done")),
            },
        }
    }
}

/// Runs `work` while another thread is in the middle of calls to the store.
fn while_using(store: &dyn Store, work: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        let user = scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                store.list(&"other".parse()?)?;
            }
            Ok(())
        });
        let outcome = work();
        is_done.store(true, Ordering::Relaxed);
        outcome.and(user.join().unwrap())
    })
}

/// Each child issues from the inherited generator and from its own. It also uses and drops a second
/// store, at `url`, which has an idle connection in the parent.
fn fork_children(ids: &Generator, builder: &Builder, url: &str, log: &Log) -> Result<(), Error> {
    let (second_store, name) = (store_at(url)?, "other".parse()?);
    second_store.list(&name)?;
    for _ in 0..HOLDER_FORKS {
        // SAFETY: the child takes no lock of this program's, and leaves by `_exit`.
        let child = unsafe { libc::fork() };
        if child == 0 {
            let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| {
                assert_eq!(ids.release().unwrap_err().kind(), ErrorKind::LeaseInherited);
                let own = builder.clone().build().unwrap();
                for _ in 0..100 {
                    log.issue(ids);
                    log.issue(&own);
                }
                second_store.list(&name).unwrap();
                drop(second_store);
            }));
            // SAFETY: it has no preconditions.
            unsafe { libc::_exit(outcome.is_err().into()) };
        }
        (0..100).for_each(|_| log.issue(ids));
        let mut status = 0;
        // SAFETY: `status` is valid for writing.
        if unsafe { libc::waitpid(child, &raw mut status, 0) } != child || status != 0 {
            return Err(Error::new(ErrorKind::Os, format!("a child ended with status {status}")));
        }
        second_store.list(&name)?;
    }
    Ok(())
}
