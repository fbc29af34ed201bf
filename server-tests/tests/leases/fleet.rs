//! Holder processes, and the ledger of all their IDs.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use coreflake::{Layout, Snowflake};
use coreflake_server_tests::{HOLDER_LAYOUT, wait_until};
use tempfile::TempDir;

pub const MINUTE_MS: i64 = 60_000;

#[derive(Clone)]
pub struct Plan {
    pub url: String,
    pub namespace: &'static str,
    pub lease_ms: i64,
    pub clock_offset_ms: i64,
    pub nodes: RangeInclusive<u32>,
}

impl Plan {
    /// A short lease on node 0, so that every holder is after the same IDs.
    pub fn new(url: String) -> Self {
        Self { url, namespace: "default", lease_ms: 1500, clock_offset_ms: 0, nodes: 0..=0 }
    }
}

/// A test that ends with a duplicate among its holders' IDs fails when this is dropped.
pub struct Fleet(TempDir);

impl Fleet {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn start(&self, label: &str, plan: &Plan) -> Holder<'_> {
        let log = self.0.path().join(label);
        fs::File::create_new(&log).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_holder"));
        command.arg(&log).args([&plan.url, plan.namespace, label]);
        command.args([plan.lease_ms, plan.clock_offset_ms].map(|ms| ms.to_string()));
        command.args([plan.nodes.start(), plan.nodes.end()].map(ToString::to_string));
        let child = RefCell::new(command.stdin(Stdio::piped()).spawn().unwrap());
        Holder { child, log, _fleet: self }
    }

    /// Starts one, and waits for its first IDs.
    pub fn start_issuing(&self, label: &str, plan: &Plan) -> Holder<'_> {
        let holder = self.start(label, plan);
        holder.wait_for_ids();
        holder
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        let logs = fs::read_dir(&self.0).unwrap().map(|log| log.unwrap().path());
        let all: Vec<_> = logs.flat_map(|log| ids_in(&log)).collect();
        assert!(!all.is_empty(), "no IDs were issued");
        assert_eq!(all.len() - HashSet::<_>::from_iter(&all).len(), 0, "IDs were issued twice");
    }
}

/// Dropping it is `kill -9`.
pub struct Holder<'a> {
    child: RefCell<Child>,
    log: PathBuf,
    _fleet: &'a Fleet,
}

impl Holder<'_> {
    pub fn ids(&self) -> Vec<Snowflake> {
        ids_in(&self.log)
    }

    /// The node of its latest ID.
    pub fn node(&self) -> u32 {
        node_of(*self.ids().last().unwrap())
    }

    pub fn errors(&self) -> Vec<String> {
        lines_of(&self.log).into_iter().filter(|line| line.contains(" failed: ")).collect()
    }

    /// Waits for 20 more.
    #[track_caller]
    pub fn wait_for_ids(&self) {
        let enough = self.ids().len() + 20;
        self.wait_until("a holder issues IDs", || self.ids().len() >= enough);
    }

    /// Waits until its calls fail because it has reached its mark.
    #[track_caller]
    pub fn wait_for_expiry(&self) {
        let seen = lines_of(&self.log).len();
        let is_expiry = |line: &String| line.starts_with("id failed: LeaseExpired");
        self.wait_until("a lease expires", || lines_of(&self.log)[seen..].iter().any(is_expiry));
    }

    #[track_caller]
    fn wait_until(&self, what: &str, condition: impl Fn() -> bool) {
        wait_until(what, || {
            assert_eq!(self.child.borrow_mut().try_wait().unwrap(), None, "the holder has exited");
            condition()
        });
    }

    pub fn order(&self, order: &str) {
        writeln!(self.child.borrow_mut().stdin.as_mut().unwrap(), "{order}").unwrap();
    }

    /// Waits for the outcome of an order.
    #[track_caller]
    pub fn answer(&self, order: &str) -> String {
        let find = || lines_of(&self.log).into_iter().find(|line| line.starts_with(order));
        self.wait_until("a holder answers", || find().is_some());
        find().unwrap()
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: it has no preconditions, and the ID is our running child's.
        assert_eq!(unsafe { libc::kill(self.child.borrow().id() as i32, signal) }, 0);
    }

    /// Returns all that it ever issued.
    pub fn kill(self) -> Vec<Snowflake> {
        let log = self.log.clone();
        drop(self);
        ids_in(&log)
    }
}

impl Drop for Holder<'_> {
    fn drop(&mut self) {
        let child = self.child.get_mut();
        let _ = child.kill().and_then(|()| child.wait());
    }
}

pub fn node_of(id: Snowflake) -> u32 {
    HOLDER_LAYOUT.parse::<Layout>().unwrap().decode(id).node()
}

fn lines_of(log: &Path) -> Vec<String> {
    let text = fs::read_to_string(log).unwrap();
    text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')).map(Into::into).collect()
}

fn ids_in(log: &Path) -> Vec<Snowflake> {
    let id = |line: &String| Snowflake::from_u64(line.strip_prefix("id ")?.parse().ok()?);
    lines_of(log).iter().filter_map(id).collect()
}
