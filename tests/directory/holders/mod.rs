//! Real holder processes on any store, and a ledger of every ID that they issue.
//!
//! A holder is the test binary again, running the same test, which [`Fleet::new`] turns into a
//! servant of the orders on its standard input. Another test binary can include this module by
//! `#[path]`; it needs Unix and the `libc` crate.

// Each binary that includes it uses a part.
#![allow(dead_code)]

#[path = "../../support/offset_clock.rs"]
mod offset_clock;
mod process;

use std::collections::{HashMap, HashSet};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use coreflake::lease::Store;
use coreflake::{Error, Layout, Parts, Snowflake};

const ROLE_VARIABLE: &str = "COREFLAKE_TEST_HOLDER";
const PATIENCE: Duration = Duration::from_secs(60);

/// An error is its `Debug` text, such as `NoFreeNode: no node from 0 to 1 is free …`.
pub(crate) type Reply<T> = Result<T, String>;
type Ids = Arc<Mutex<Vec<Snowflake>>>;

#[track_caller]
pub(crate) fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < PATIENCE, "waited in vain until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// How a holder leases its node. The layout is Twitter's, and the namespace `default`.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub(crate) address: &'a str,
    /// It may take any node from 0 to this one.
    pub(crate) last_node: u32,
    pub(crate) lease_time: Duration,
    pub(crate) claim_wait: Duration,
    /// How far its clock is ahead. At zero it is the system's own.
    pub(crate) clock_offset_ms: i64,
}

impl<'a> Terms<'a> {
    pub(crate) fn new(address: &'a str) -> Self {
        let lease_time = Duration::from_secs(1);
        Self { address, last_node: 1023, lease_time, claim_wait: PATIENCE / 2, clock_offset_ms: 0 }
    }
}

pub(crate) struct Fleet {
    test: String,
    /// The IDs of each holder, the dead included.
    ledger: Mutex<Vec<Ids>>,
}

impl Fleet {
    /// Call it on a test's first line: in a holder it never returns.
    pub(crate) fn new<S: Store>(connect: impl Fn(&str) -> Result<S, Error>) -> Self {
        if std::env::var_os(ROLE_VARIABLE).is_some() {
            process::serve(connect);
        }
        Self { test: thread::current().name().unwrap().into(), ledger: Mutex::default() }
    }

    /// A process that holds no node yet.
    pub(crate) fn spawn(&self) -> Holder {
        let mut child = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", &self.test, "--include-ignored", "--nocapture", "--quiet"])
            .env(ROLE_VARIABLE, "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (ids, (reply, replies)) = (Ids::default(), mpsc::channel());
        self.ledger.lock().unwrap().push(ids.clone());

        let (lines, collected) =
            (BufReader::new(child.stdout.take().unwrap()).lines(), ids.clone());
        let reader = thread::spawn(move || {
            for line in lines.map(Result::unwrap) {
                match line.split_once(' ') {
                    Some(("@id", id)) => collected.lock().unwrap().push(id.parse().unwrap()),
                    Some(("@ok", value)) => reply.send(Ok(value.into())).unwrap(),
                    Some(("@error", error)) => reply.send(Err(error.into())).unwrap(),
                    _ => {} // The test harness's own words.
                }
            }
        });
        Holder { orders: child.stdin.take(), child, replies, ids, reader: Some(reader) }
    }

    /// A process that holds a node, has issued an ID, and issues about one more each millisecond.
    #[track_caller]
    pub(crate) fn start(&self, terms: Terms<'_>) -> Holder {
        let holder = self.spawn();
        holder.build(terms).unwrap();
        holder.order("flow").unwrap();
        holder.await_ids();
        holder
    }

    /// Finds a repeated ID, or two holders that used one tick of a node and so might have had one.
    pub(crate) fn clash(&self) -> Option<String> {
        let (mut seen, mut owners) = (HashSet::new(), HashMap::new());
        for (holder, ids) in self.ledger.lock().unwrap().iter().enumerate() {
            for &id in ids.lock().unwrap().iter() {
                let parts = Layout::TWITTER.decode(id);
                let owner = *owners.entry((parts.node(), parts.time())).or_insert(holder);
                if !seen.insert(id) || owner != holder {
                    return Some(format!("holders {owner} and {holder} clash at {parts:?}"));
                }
            }
        }
        assert!(!seen.is_empty(), "no holder issued an ID");
        None
    }

    #[track_caller]
    pub(crate) fn assert_no_duplicate(&self) {
        assert_eq!(self.clash(), None);
    }
}

/// One process. Dropping it is `kill -9`.
pub(crate) struct Holder {
    child: Child,
    orders: Option<ChildStdin>,
    replies: Receiver<Reply<String>>,
    ids: Ids,
    reader: Option<JoinHandle<()>>,
}

impl Holder {
    /// See `process::obey` for the orders.
    #[track_caller]
    pub(crate) fn order(&self, order: &str) -> Reply<String> {
        self.send(order);
        self.reply()
    }

    /// Gives an order without waiting, as to a holder that is paused.
    pub(crate) fn send(&self, order: &str) {
        self.orders.as_ref().unwrap().write_all(format!("{order}\n").as_bytes()).unwrap();
    }

    #[track_caller]
    pub(crate) fn reply(&self) -> Reply<String> {
        self.replies.recv_timeout(PATIENCE).expect("the holder hangs or has died")
    }

    /// Returns the node. All of a process's builds share the store value of its first.
    #[track_caller]
    pub(crate) fn build(&self, terms: Terms<'_>) -> Reply<u32> {
        let Terms { address, last_node, lease_time, claim_wait, clock_offset_ms } = terms;
        let (time, wait) = (lease_time.as_millis(), claim_wait.as_millis());
        let node =
            self.order(&format!("build {last_node} {time} {wait} {clock_offset_ms} {address}"));
        node.map(|node| node.parse().unwrap())
    }

    /// Issues `count` IDs, or fewer and an error.
    #[track_caller]
    pub(crate) fn take(&self, count: u32) -> Reply<()> {
        self.order(&format!("take {count}")).map(drop)
    }

    /// Waits until a holder in full flow has issued more IDs, and returns the latest.
    #[track_caller]
    pub(crate) fn await_ids(&self) -> Parts {
        // The reply comes behind all the IDs that are still in the pipe.
        self.order("ping").unwrap();
        let count = || self.ids.lock().unwrap().len();
        let before = count();
        eventually("IDs flow", || count() >= before + 20);
        self.last()
    }

    pub(crate) fn first(&self) -> Parts {
        Layout::TWITTER.decode(self.ids.lock().unwrap()[0])
    }

    pub(crate) fn last(&self) -> Parts {
        Layout::TWITTER.decode(*self.ids.lock().unwrap().last().unwrap())
    }

    /// Returns once the process has stopped.
    pub(crate) fn pause(&self) {
        self.signal(libc::SIGSTOP);
        // SAFETY: a null status is allowed.
        unsafe { libc::waitpid(self.child.id() as _, std::ptr::null_mut(), libc::WUNTRACED) };
    }

    pub(crate) fn resume(&self) {
        self.signal(libc::SIGCONT);
    }

    fn signal(&self, signal: libc::c_int) {
        // SAFETY: it takes no pointer.
        assert_eq!(unsafe { libc::kill(self.child.id() as _, signal) }, 0);
    }

    /// `kill -9`, which leaves a forked child running.
    pub(crate) fn kill_parent(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    /// `kill -9`. Afterwards the ledger has all its IDs.
    pub(crate) fn kill(&mut self) {
        self.kill_parent();
        // A forked child ends with its input.
        self.orders = None;
        if let Some(reader) = self.reader.take().filter(|_| !thread::panicking()) {
            reader.join().unwrap();
        }
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        self.kill();
    }
}
