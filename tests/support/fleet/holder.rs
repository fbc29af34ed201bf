//! The test's handle on one holder process.

use std::cell::Cell;
use std::io::Write;
use std::process::{Child, ChildStdin, Stdio};
use std::thread;

use coreflake::{Parts, Snowflake};

use super::reports::{Reader, Reports};
use super::{Fleet, Reply, Terms, eventually, process};

/// One holder process. Dropping it kills the process, as `kill -9` does.
pub(crate) struct Holder<'fleet> {
    fleet: &'fleet Fleet,
    child: Child,
    input: Option<ChildStdin>,
    orders_sent: Cell<usize>,
    output: Reader,
}

impl<'fleet> Holder<'fleet> {
    pub(super) fn spawn(fleet: &'fleet Fleet) -> (Self, Reader) {
        let mut child =
            process::command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) = (child.stdin.take(), Reader::new(child.stdout.take().unwrap()));
        (Self { fleet, child, input, orders_sent: Cell::new(0), output: output.clone() }, output)
    }

    /// Sends an order and waits for the reply. `Process::obey` lists the orders.
    #[track_caller]
    pub(crate) fn order(&self, order: &str) -> Reply<String> {
        self.send(order);
        self.reply()
    }

    /// Sends an order without waiting, so it also works while the holder is paused.
    pub(crate) fn send(&self, order: &str) {
        self.input.as_ref().unwrap().write_all(format!("{order}\n").as_bytes()).unwrap();
        self.orders_sent.set(self.orders_sent.get() + 1);
    }

    /// Waits for the reply to the latest order.
    #[track_caller]
    pub(crate) fn reply(&self) -> Reply<String> {
        let index = self.orders_sent.get() - 1;
        self.wait_until("the holder replies", |reports| reports.replies.len() > index);
        self.output.read().replies[index].clone()
    }

    /// Builds a generator and returns its node. A process opens its store only once, so later
    /// builds ignore the address.
    #[track_caller]
    pub(crate) fn build(&self, terms: &Terms) -> Reply<u32> {
        self.send_build(terms);
        self.reply().map(|node| node.parse().unwrap())
    }

    pub(super) fn send_build(&self, terms: &Terms) {
        self.send(&format!("build {} {}", self.fleet.layout, terms.encode()));
    }

    /// Issues `count` IDs, and stops at the first error.
    #[track_caller]
    pub(crate) fn issue(&self, count: u32) -> Reply<()> {
        self.order(&format!("issue {count}")).map(drop)
    }

    /// Makes the holder issue IDs in the background until it is killed.
    pub(crate) fn keep_issuing(&self) {
        self.send(&format!("keep-issuing {}", self.fleet.id_interval.as_micros()));
    }

    /// Waits for 20 more IDs, and returns the parts of the latest.
    #[track_caller]
    pub(crate) fn wait_for_ids(&self) -> Parts {
        let enough = self.output.read().ids.len() + 20;
        self.wait_until("the holder issues IDs", |reports| reports.ids.len() >= enough);
        self.last()
    }

    /// Waits until another call fails because the lease has expired.
    #[track_caller]
    pub(crate) fn wait_for_expiry(&self) {
        let seen = self.output.read().errors.len();
        self.wait_until("the lease expires", |reports| {
            reports.errors[seen..].iter().any(|error| error.starts_with("LeaseExpired"))
        });
    }

    #[track_caller]
    fn wait_until(&self, what: &str, condition: impl Fn(&Reports) -> bool) {
        eventually(what, || {
            let reports = self.output.read();
            assert!(!reports.has_ended, "the holder has exited: {:?}", reports.errors.last());
            condition(&reports)
        });
    }

    /// Every ID so far, including those of its forked children.
    pub(crate) fn ids(&self) -> Vec<Snowflake> {
        self.output.read().ids.clone()
    }

    /// Every error so far, from orders and from issuing IDs.
    pub(crate) fn errors(&self) -> Vec<String> {
        self.output.read().errors.clone()
    }

    /// The parts of its first ID.
    pub(crate) fn first(&self) -> Parts {
        self.fleet.layout.decode(self.output.read().ids[0])
    }

    /// The parts of its latest ID.
    pub(crate) fn last(&self) -> Parts {
        self.fleet.layout.decode(*self.output.read().ids.last().unwrap())
    }

    /// Sends `SIGSTOP`, and returns once the process has stopped.
    pub(crate) fn pause(&self) {
        self.signal(libc::SIGSTOP);
        // SAFETY: a null status is allowed.
        unsafe { libc::waitpid(self.child.id() as _, std::ptr::null_mut(), libc::WUNTRACED) };
    }

    pub(crate) fn resume(&self) {
        self.signal(libc::SIGCONT);
    }

    fn signal(&self, signal: libc::c_int) {
        // SAFETY: the call takes no pointer.
        assert_eq!(unsafe { libc::kill(self.child.id() as _, signal) }, 0);
    }

    /// Kills the process, but leaves its forked child running to take further orders.
    pub(crate) fn kill_parent(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    /// Kills the process, and waits until its forked children have ended too.
    pub(crate) fn kill(&mut self) {
        self.kill_parent();
        // A forked child exits when its input is closed.
        self.input = None;
        if !thread::panicking() {
            eventually("the holder's children end", || self.output.read().has_ended);
        }
    }
}

impl Drop for Holder<'_> {
    fn drop(&mut self) {
        self.kill();
    }
}
