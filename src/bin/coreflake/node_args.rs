//! The arguments that set a fixed node or lease one from a store.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};
use std::{env, thread};

use coreflake::lease::{self, Lease};
use coreflake::{Builder, Error, ErrorKind, Generator, Layout, PerCore};

use crate::failure::Failure;
use crate::store_args::StoreArgs;

const NODE_VARIABLE: &str = "COREFLAKE_NODE";
const DEFAULT_WAIT: Duration = Duration::from_secs(10);
const USUAL_LEASE_TIME: Duration = Duration::from_secs(60);
/// The library refuses a lease of fewer ticks.
const TICKS_PER_LEASE: u32 = 4;
const RELEASE_RETRY_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_secs(86_400);

/// These arguments start a new heading in the help, so flatten them after a command's own.
#[derive(clap::Args)]
#[command(next_help_heading = "Node")]
pub(crate) struct NodeArgs {
    /// A node that no other process is using, or with a store the one to lease
    /// [env: COREFLAKE_NODE]
    #[arg(long, value_name = "N", conflicts_with_all = ["datacenter", "worker"])]
    node: Option<u32>,

    /// With --worker, another way to give the node
    #[arg(long, value_name = "D", requires = "worker")]
    datacenter: Option<u32>,

    /// With --datacenter, another way to give the node
    #[arg(long, value_name = "W", requires = "datacenter")]
    worker: Option<u32>,

    /// Use this many nodes, for that many times the IDs a second: --node and the nodes after
    /// it, or any that the store has free. The IDs are then in order only by their tick
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    node_count: u32,

    #[command(flatten)]
    store: StoreArgs,

    /// Keep a new namespace to these nodes for good; in an older one, lease only among them
    #[arg(long, value_name = "A-B", value_parser = node_range)]
    nodes: Option<RangeInclusive<u32>>,

    /// How long to wait for the store or for a free node [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    wait: Option<Duration>,
}

impl NodeArgs {
    /// Runs `work` with the nodes, and then releases any leases, even if `work` failed.
    pub(crate) fn with_nodes(
        &self,
        layout: Layout,
        work: impl FnOnce(&PerCore) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let set = self.builder(layout)?.build_per_core(self.node_count)?;
        match (work(&set), self.release(&set)) {
            (Ok(()) | Err(Failure::ClosedPipe), Err(cause)) => {
                let node = match set.generators() {
                    [only] => format!("node {}", only.node()),
                    _ => "at least one node".into(),
                };
                Err(Failure::Environment(format!(
                    "the IDs are good, but {node} was not released and stays out of use until its mark: {cause}"
                )))
            }
            (outcome, _) => outcome,
        }
    }

    fn wait(&self) -> Duration {
        self.wait.unwrap_or(DEFAULT_WAIT)
    }

    /// Retries a store that is unavailable, for as long as a claim would.
    fn release(&self, set: &PerCore) -> Result<(), Error> {
        let started = Instant::now();
        loop {
            match set.release() {
                Err(error)
                    if error.kind() == ErrorKind::StoreUnavailable
                        && started.elapsed() + RELEASE_RETRY_PAUSE < self.wait() => {}
                result => return result,
            }
            thread::sleep(RELEASE_RETRY_PAUSE);
        }
    }

    fn builder(&self, layout: Layout) -> Result<Builder, Failure> {
        let builder = Generator::builder().layout(layout);
        match (self.node(layout)?, self.lease(layout)?) {
            (Some(node), Some(lease)) => Ok(builder.node(node).lease(lease)),
            (Some(node), None) => Ok(builder.node(node)),
            (None, Some(lease)) => Ok(builder.lease(lease)),
            // A layout without node bits has only node 0, so the user need not choose one.
            (None, None) if layout.max_node() == 0 => Ok(builder),
            (None, None) => Err(Failure::BadInput(format!(
                "node is not set: give --local to lease one on this host, --store DIR|URL to lease one from a shared store, or --node N (0 to {}) if no other process uses it",
                layout.max_node()
            ))),
        }
    }

    fn node(&self, layout: Layout) -> Result<Option<u32>, Failure> {
        if let Some((datacenter, worker)) = self.datacenter.zip(self.worker) {
            return Ok(Some(layout.node_of(datacenter, worker)?));
        }
        if self.node.is_some() || env::var_os(NODE_VARIABLE).is_none() {
            return Ok(self.node);
        }
        match (lease::node_from_env(NODE_VARIABLE)?, layout.max_node()) {
            (node, max) if node <= max => Ok(Some(node)),
            (_, max) => Err(Failure::BadInput(format!(
                "{NODE_VARIABLE} is out of range: the layout allows 0 to {max}"
            ))),
        }
    }

    fn lease(&self, layout: Layout) -> Result<Option<Lease>, Failure> {
        let Some(store) = self.store.store()? else {
            let flags = [
                ("--namespace", self.store.namespace.is_some()),
                ("--nodes", self.nodes.is_some()),
                ("--wait", self.wait.is_some()),
            ];
            return flags.iter().find(|(_, is_given)| *is_given).map_or(Ok(None), |(flag, _)| {
                Err(Failure::BadInput(format!("{flag} needs a store: give --local or --store")))
            });
        };
        let lease = Lease::new(store)
            .namespace(self.store.namespace())
            .time(USUAL_LEASE_TIME.max(TICKS_PER_LEASE * layout.tick()))
            .claim_wait(self.wait());
        Ok(Some(match self.nodes.clone() {
            Some(nodes) => lease.namespace_nodes(nodes),
            None => lease,
        }))
    }
}

fn node_range(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let ends = text.split_once('-');
    let range = ends.and_then(|(first, last)| Some(first.parse().ok()?..=last.parse().ok()?));
    range
        .filter(|range| !range.is_empty())
        .ok_or("give the first node and the last, as in 512-1023")
}

fn seconds(text: &str) -> Result<Duration, String> {
    let span = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    span.filter(|span| *span <= LONGEST_WAIT)
        .ok_or_else(|| format!("give 0 to {} seconds", LONGEST_WAIT.as_secs()))
}
