//! Real processes that lease nodes from any store, and a check that their IDs never clash.
//!
//! A *holder* is one such process: a second run of the test binary. It reads orders from its
//! standard input, and reports every ID and error on its standard output. A *fleet* is all the
//! holders of one test.
//!
//! A test binary includes this module by `#[path]`. It needs Unix, the `libc` crate, and this
//! function in the binary's root module:
//!
//! ```ignore
//! fn open_store(address: &str) -> Result<impl Store + use<>, Error>
//! ```
//!
//! To add an order, add a case to `Process::obey`. To add a setting, add a field to [`Terms`].

// Each test binary uses only a part of this module.
#![allow(dead_code)]

mod faults;
pub(crate) mod forks;
mod holder;
mod offset_clock;
mod process;
mod reports;
mod terms;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::thread;
use std::time::{Duration, Instant};

use coreflake::Layout;

pub(crate) use self::holder::Holder;
use self::reports::Reader;
pub(crate) use self::terms::Terms;

pub(crate) const MINUTE_MS: i64 = 60_000;

/// Only keeps a failing test from hanging, so it is long enough for a loaded machine.
const TIMEOUT: Duration = Duration::from_secs(120);

/// The outcome of an order. An error is its `Debug` text, such as `NoFreeNode: no node from …`.
pub(crate) type Reply<T> = Result<T, String>;

/// Polls until `condition` holds.
#[track_caller]
pub(crate) fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < TIMEOUT, "timed out waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// The holders of one test. Dropping it fails the test if their IDs clash, or if there are none.
pub(crate) struct Fleet {
    layout: Layout,
    id_interval: Duration,
    /// The output of every holder, including those that have ended.
    outputs: RefCell<Vec<Reader>>,
}

impl Fleet {
    /// Its holders use Twitter's layout, and issue about one ID each millisecond.
    pub(crate) fn new() -> Self {
        Self::with(Layout::TWITTER, Duration::from_millis(1))
    }

    /// Its holders use `layout`, and sleep for `id_interval` between IDs.
    pub(crate) fn with(layout: Layout, id_interval: Duration) -> Self {
        Self { layout, id_interval, outputs: RefCell::default() }
    }

    /// Starts a holder that has no node yet and waits for orders.
    pub(crate) fn spawn(&self) -> Holder<'_> {
        let (holder, output) = Holder::spawn(self);
        self.outputs.borrow_mut().push(output);
        holder
    }

    /// Starts a holder that issues IDs as soon as it gets a node, and does not wait for that.
    pub(crate) fn launch(&self, terms: &Terms) -> Holder<'_> {
        let holder = self.spawn();
        holder.send_build(terms);
        holder.keep_issuing();
        holder
    }

    /// Starts a holder that keeps issuing IDs, and waits for its first ones.
    #[track_caller]
    pub(crate) fn start(&self, terms: &Terms) -> Holder<'_> {
        let holder = self.launch(terms);
        holder.wait_for_ids();
        holder
    }

    /// Describes a repeated ID. If there is none, it looks for two holders that used the same node
    /// in the same tick, because only luck kept their IDs apart.
    pub(crate) fn clash(&self) -> Option<String> {
        let (mut seen, mut owners, mut shared_tick) = (HashSet::new(), HashMap::new(), None);
        for (holder, output) in self.outputs.borrow().iter().enumerate() {
            for &id in &output.read().ids {
                let parts = self.layout.decode(id);
                let owner = *owners.entry((parts.node(), parts.time())).or_insert(holder);
                let describe = |what| format!("{what} by holders {owner} and {holder}: {parts:?}");
                if !seen.insert(id) {
                    return Some(describe("IDs were issued twice"));
                }
                if owner != holder {
                    shared_tick.get_or_insert_with(|| describe("a tick was shared"));
                }
            }
        }
        assert!(!seen.is_empty(), "no holder issued an ID");
        shared_tick
    }
}

impl Drop for Fleet {
    // Holders borrow the fleet, so they have all ended by now and the check sees every ID.
    fn drop(&mut self) {
        if !thread::panicking()
            && let Some(clash) = self.clash()
        {
            panic!("the holders clash: {clash}");
        }
    }
}
